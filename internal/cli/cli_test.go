package cli

import "testing"

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{
		"100": 100, "100B": 100, "4k": 4096, "256MiB": 256 << 20, "1.5G": 3 << 29, "2 Gi": 2 << 30, "10MB": 1e7,
		"": 0, "0": 0, "-1M": 0, "1X": 0, "M": 0, "9999999T": 0,
	} {
		var got int64
		if err := (&size{&got, 1}).Set(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestWording(t *testing.T) {
	for _, c := range [][2]string{
		{printable("é\t\x1b[0m\r\xff\u202e\n"), "é\t\\x1b[0m\\r\\xff\\u202e\n"},
		{shellWord("out/a-1"), "out/a-1"},
		{shellWord("it's $x"), `'it'\''s $x'`},
		{grouped(-123456), "-123,456"},
		{count(1, "task") + ", " + count(1000, "task"), "1 task, 1,000 tasks"},
		{byteSize(999) + ", " + byteSize(999_960), "999 bytes, 1.0 MB"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
