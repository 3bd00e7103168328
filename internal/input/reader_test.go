package input

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"

	"github.com/quern-mr/quern/internal/doctest"
	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func save(t *testing.T, name string, data []byte) plan.File {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return must(Describe(store.Local{}, path, path))
}

func compress(extension string, data []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch strings.ToLower(extension) {
	case ".gz":
		w = gzip.NewWriter(&out)
	case ".zst":
		w = must(zstd.NewWriter(&out, zstd.WithZeroFrames(true), zstd.WithWindowSize(1<<16), zstd.WithEncoderConcurrency(1)))
	case ".xz":
		w = must(xz.WriterConfig{DictCap: 1 << 16}.NewWriter(&out))
	case ".bz2":
		cmd := exec.Command("bzip2")
		cmd.Stdin = bytes.NewReader(data)
		return must(cmd.Output())
	default:
		return data
	}
	must(0, errors.Join(func() error { _, err := w.Write(data); return err }(), w.Close()))
	return out.Bytes()
}

// readRecords cuts files into splits, and reads them all.
func readRecords(c Cutter, files ...plan.File) (records []string, splits []plan.Split, err error) {
	c.Store = store.Local{}
	splits, err = c.Cut(files)
	var buffer EndsBuffer
	for _, segment := range slices.Concat(splits...) {
		err = errors.Join(err, c.Read(segment, func(b Block) error {
			before := len(records)
			for start := 0; start < len(b.Text); {
				base := start
				for _, length := range b.Ends(start, &buffer) {
					records, start = append(records, TrimCR(b.Text[start:base+int(length)])), base+int(length)+1
				}
			}
			if b.Count() != int64(len(records)-before) {
				return errors.New("Count is wrong")
			}
			return nil
		}))
	}
	return records, splits, err
}

func randomField(r *rand.Rand, pieces ...string) string {
	var field strings.Builder
	for range r.IntN(5) {
		field.WriteString(pieces[r.IntN(len(pieces))])
	}
	if r.IntN(400) == 0 {
		field.WriteString(strings.Repeat("long", r.IntN(100_000)))
	}
	return field.String()
}

// asSaved writes lines in one of the ways that editors and compressors do.
func asSaved(t *testing.T, r *rand.Rand, text string) plan.File {
	if trimmed := strings.TrimRight(text, "\n"); r.IntN(2) == 0 && len(trimmed) == len(text)-1 && trimmed != "" {
		text = trimmed
	}
	text = strings.ReplaceAll(text, "\n", []string{"\n", "\n", "\r\n", "\r\n", "\r"}[r.IntN(5)])
	data := []byte(text)
	switch r.IntN(6) {
	case 0:
		data = []byte(utf8Mark + text)
	case 1:
		data = must(unicode.UTF16(r.IntN(2) == 0, unicode.UseBOM).NewEncoder().Bytes(data))
	}
	extension := []string{"", "", "", "", "", ".txt", ".gz", ".GZ", ".zst", ".xz", ".Bz2"}[r.IntN(11)]
	middle := r.IntN(len(data) + 1)
	return save(t, "file"+extension, append(bytes.Clone(compress(extension, data[:middle])), compress(extension, data[middle:])...))
}

func randomCutter(r *rand.Rand, source plan.Source, files []plan.File) Cutter {
	c := Cutter{Reader: Reader{Source: source}, SplitSize: 1 + Weight(files...)/200 + r.Int64N(1+r.Int64N(3000))}
	if r.IntN(4) == 0 {
		c.LinesPerTask = 5 + r.Int64N(20)
	}
	return c
}

func TestEveryLineArrivesOnceAtAnySplitSize(t *testing.T) {
	doctest.Need(t, "bzip2")
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		var want []string
		var files []plan.File
		for range 1 + r.IntN(3) {
			var text strings.Builder
			for range r.IntN(2) * r.IntN(100) {
				want = append(want, randomField(r, "a", "é", "\t", `"`, "\x00", "語"))
				text.WriteString(want[len(want)-1] + "\n")
			}
			files = append(files, asSaved(t, r, text.String()))
		}
		if got, _, err := readRecords(randomCutter(r, plan.Source{}, files), files...); err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %d lines, want %d; error %v", seed, len(got), len(want), err)
		}
	}
}

func TestEveryRowArrivesOnceAtAnySplitSize(t *testing.T) {
	doctest.Need(t, "bzip2")
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 2))
		delimiter := usualDelimiters[r.IntN(4)]
		var want [][]string
		var files []plan.File
		for range 1 + r.IntN(3) {
			var text strings.Builder
			w := csv.NewWriter(&text)
			w.Comma = rune(delimiter[0])
			rows := [][]string{{"id", "two\nlines", "note"}}
			for i := range r.IntN(60) {
				want = append(want, []string{fmt.Sprint(i), randomField(r, "a", "\n", `"`, ",", ";"), randomField(r, "\n", `"`, "\t", "|")})
				if rows = append(rows, want[len(want)-1]); r.IntN(10) == 0 {
					rows = append(rows, []string{"", "", ""}, nil)
				}
			}
			must(0, w.WriteAll(rows))
			files = append(files, asSaved(t, r, text.String()))
		}
		got, _, err := readRecords(randomCutter(r, plan.Source{Format: plan.CSV}, files), files...)
		if err != nil || !slices.EqualFunc(got, want, func(row string, fields []string) bool { return slices.Equal(Fields(nil, row, delimiter), fields) }) {
			t.Fatalf("seed %d: got %d rows, want %d; error %v", seed, len(got), len(want), err)
		}
	}
}

func TestEverySplitSizeOfSmallAwkwardFiles(t *testing.T) {
	for text, want := range map[string][]string{
		utf8Mark:                      nil,
		utf8Mark + "\n\na\r\n":        {"", "", "a"},
		utf8Mark + "a\xff\n\rb\r\r\n": {"a\xff", "\rb\r"},
		"a\n" + utf8Mark + "b":        {"a", utf8Mark + "b"},
	} {
		for size := range int64(len(text)) {
			if got, _, err := readRecords(Cutter{SplitSize: size + 1}, save(t, "f", []byte(text))); err != nil || !slices.Equal(got, want) {
				t.Errorf("%q in splits of %d: got %q, %v", text, size+1, got, err)
			}
		}
	}
}

func TestACutOrDamagedArchiveFailsByName(t *testing.T) {
	doctest.Need(t, "bzip2")
	text := []byte(strings.Repeat("a line of text\n", 20))
	for extension := range decompressors {
		member := compress(extension, text)
		whole := slices.Concat(member, member)
		check := func(what string, data []byte) {
			got, _, err := readRecords(Cutter{SplitSize: 1}, save(t, "f"+extension, data))
			if failure, ok := errors.AsType[*plan.Failure](err); !ok && (len(got) != 40 || what == "cut") || ok && !strings.Contains(failure.Message, "f"+extension) {
				t.Errorf("%s, %s at byte %d of %d: got %d lines and error %v", extension, what, len(data), len(whole), len(got), err)
			}
		}
		for i := 1; i < len(whole); i++ {
			if i != len(member) { // nothing can tell that from a whole file
				check("cut", whole[:i])
			}
			damaged := slices.Clone(whole)
			damaged[i] ^= 1
			check("damaged", damaged)
		}
	}
}

func TestARecordMayHave64MiBAndNoMore(t *testing.T) {
	line := strings.Repeat("x", plan.MaxRecord)
	got, _, err := readRecords(Cutter{SplitSize: 40 << 20}, save(t, "f", []byte("first\n"+line+"\r\nlast\n")))
	if err != nil || !slices.Equal(got, []string{"first", line, "last"}) {
		t.Errorf("got %d records, %v", len(got), err)
	}
	_, _, err = readRecords(Cutter{SplitSize: 40 << 20}, save(t, "f", []byte("first\n"+line+"x\n")))
	if err == nil || !strings.Contains(err.Error(), "f: the record at byte 6 is longer than the limit") {
		t.Errorf("got %v", err)
	}
}

func TestWhatCannotBeReadRightIsRefused(t *testing.T) {
	if _, _, err := readRecords(Cutter{SplitSize: 1 << 30}, save(t, "f", []byte(strings.Repeat(strings.Repeat("x", 1<<20)+"\r", 65)+"\n"))); err == nil || !strings.Contains(err.Error(), "end in CR") {
		t.Errorf("lines that end in CR, then in LF: got %v", err)
	}
	file := save(t, "f", []byte("one\n"))
	must(0, os.WriteFile(file.Path, []byte("one\ntwo\n"), 0o600))
	if _, _, err := readRecords(Cutter{SplitSize: 100}, file); err == nil || !strings.Contains(err.Error(), "f: it changed") {
		t.Errorf("a changed file: got %v", err)
	}
}

func TestSmallFilesArePackedAndLinesCounted(t *testing.T) {
	files := slices.Repeat([]plan.File{save(t, "f", []byte("1\n2\n3\n4\n5\n"))}, 1000)
	if got, splits, err := readRecords(Cutter{SplitSize: DefaultSplitSize(files)}, files...); err != nil || len(got) != 5000 || len(splits) != 2 {
		t.Errorf("%d records in %d splits, %v", len(got), len(splits), err)
	}
	if _, splits, err := readRecords(Cutter{LinesPerTask: 2}, files[:2]...); err != nil || len(splits) != 6 {
		t.Errorf("%d splits, %v", len(splits), err)
	}
}

func TestHeaderIsFoundOrTheDoubtIsNamed(t *testing.T) {
	for _, c := range []struct {
		text  string
		table plan.Table
		want  string
	}{
		{"\n,,\na,b\n1,2\n", plan.Table{}, "a,b"},
		{"a;b\n1,5;2,5\n", plan.Table{}, "a;b"},
		{",value\n0,1\n", plan.Table{}, ",value"},
		{"only\n1\n", plan.Table{}, "only"},
		{"sep=;\na,b;c\n1;2\n", plan.Table{}, "a,b;c"},
		{"a,b;c\n1;2\n", plan.Table{}, "could be"},
		{"Sales, March\na,b,c\n1,2,3\n", plan.Table{}, "may be a title"},
		{"Sales\n\na;b\n1;2\n", plan.Table{}, "may be a title"},
		{"Sales\n\na;b\n1;2\n", plan.Table{HeaderRow: 3}, "a;b"},
		{"a,b\n1,2\n", plan.Table{HeaderRow: 9}, "no whole row"},
		{"Price\nitem|Unit Price|price\n1|2|3\n", plan.Table{Columns: []string{"Price"}}, "item|Unit Price|price"},
		{"a,A \n1,2\n", plan.Table{Columns: []string{"_a"}}, "both called"},
	} {
		r := Reader{Store: store.Local{}, Source: plan.Source{Format: plan.CSV, Table: c.table}}
		header, err := r.CommonHeader([]plan.File{save(t, "f", []byte(c.text))})
		if header.Text != c.want && (err == nil || !strings.Contains(c.want, " ") || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%q: got %q, %v; want %q", c.text, header.Text, err, c.want)
		}
	}
}
