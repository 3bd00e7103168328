package parquet

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/quern-mr/quern/internal/column"
	"github.com/quern-mr/quern/internal/column/field"
	"github.com/quern-mr/quern/internal/column/schema"
	"github.com/quern-mr/quern/internal/format/jsonscan"
	"github.com/quern-mr/quern/internal/storage/input"
	"github.com/quern-mr/quern/internal/testing/effort"
)

// leaves has, for each sort of leaf, JSON that it must keep.
var leaves = []struct {
	typ   schema.Type
	keeps string
}{
	{schema.Type{}, `null`},
	{schema.Type{Kind: schema.Bool}, `true false`},
	{schema.Type{Kind: schema.Int, Bits: 8}, `-128 127 0`},
	{schema.Type{Kind: schema.Int, Bits: 32, Unsigned: true}, `4294967295 0`},
	{schema.Type{Kind: schema.Int, Bits: 64}, `-9223372036854775808 9223372036854775807 9007199254740993`},
	{schema.Type{Kind: schema.Int, Bits: 64, Unsigned: true}, `18446744073709551615 7`},
	{schema.Type{Kind: schema.Float, Bits: 16}, `0.1 -65504 6e-08 "NaN" "Infinity"`},
	{schema.Type{Kind: schema.Float, Bits: 32}, `0.1 3.4028235e+38 -0 "-Infinity"`},
	{schema.Type{Kind: schema.Float, Bits: 64}, `0.30000000000000004 5e-324 1e+21 100000 "NaN"`},
	{schema.Type{Kind: schema.Decimal, Precision: 3, Scale: 1}, `12.5 -0.1 0.0 99.9`},
	{schema.Type{Kind: schema.Decimal, Precision: 18, Scale: 18}, `0.000000000000000001 -0.999999999999999999`},
	{schema.Type{Kind: schema.Decimal, Precision: 38, Scale: 2},
		`-999999999999999999999999999999999999.99 -1.28 92233720368547758.08 0.00`},
	{schema.Type{Kind: schema.Decimal, Precision: 76}, strings.Repeat("9", 76) + ` -1`},
	{schema.Type{Kind: schema.Date}, `"9999-12-31" "0001-01-01" "1969-12-31"`},
	{schema.Type{Kind: schema.Time, Scale: 3, UTC: true}, `"23:59:59.999Z" "00:00:00Z"`},
	{schema.Type{Kind: schema.Time, Scale: 9}, `"00:00:00.000000001"`},
	{schema.Type{Kind: schema.Timestamp, Scale: 3}, `"9999-12-31T23:59:59.999" "1969-12-31T23:59:59.5"`},
	{schema.Type{Kind: schema.Timestamp, Scale: 6, UTC: true}, `"0001-01-01T00:00:00Z" "2026-03-17T23:02:30.000001Z"`},
	{schema.Type{Kind: schema.Timestamp, Scale: 9}, `"1677-09-21T00:12:43.145224192" "2262-04-11T23:47:16.854775807"`},
	{schema.Type{Kind: schema.Timestamp, Scale: 9, Bits: 96}, `"9999-12-31T23:59:59.999999999" "1900-01-01T00:00:00"`},
	{schema.Type{Kind: schema.Interval}, `"P14M3DT0.500S"`},
	{schema.Type{Kind: schema.UUID}, `"00112233-4455-6677-8899-aabbccddeeff"`},
	{schema.Type{Kind: schema.String}, `"" "é水😀" "a\"b\\c\n\u0000" "12345678\"" "1234567\\" "\t2345678"`},
	{schema.Type{Kind: schema.Enum}, `"A" "B"`},
	{schema.Type{Kind: schema.Binary}, `"café" "" "\\xFF\u0000\\x80" "\\x5CxFF" "C:\\x41\\xff"`},
	{schema.Type{Kind: schema.Binary, Length: 2}, `"ab" "\\xC3\\xC3"`},
	{schema.Type{Kind: schema.JSON}, `{"a":[1,{"k0":2.50}]} [] "x\n" 1e5 true`},
}

func randomType(r *rand.Rand, depth int) (*schema.Type, func() string) {
	var t schema.Type
	var value func() string
	several := func(brackets string, part func(int) string) string {
		parts := make([]string, r.IntN(4))
		for i := range parts {
			parts[i] = part(i)
		}
		return brackets[:1] + strings.Join(parts, ",") + brackets[1:]
	}
	switch n := r.IntN(6); {
	case depth > 0 && n == 0:
		elem, element := randomType(r, depth-1)
		t, value = schema.Type{Kind: schema.List, Elem: elem}, func() string {
			return several("[]", func(int) string { return element() })
		}
	case depth > 0 && n == 1:
		elem, element := randomType(r, depth-1)
		t = schema.Type{Kind: schema.Map, Key: &schema.Type{Kind: schema.String}, Elem: elem}
		value = func() string {
			return several("{}", func(i int) string { return fmt.Sprintf(`"k%d":%s`, i, element()) })
		}
	case depth > 0 && n <= 3:
		t.Kind = schema.Struct
		t.Fields, value = randomColumns(r, depth-1)
	default:
		leaf := leaves[r.IntN(len(leaves))]
		choices := strings.Fields(leaf.keeps)
		t, value = leaf.typ, func() string { return choices[r.IntN(len(choices))] }
	}
	nulls := r.IntN(3)
	return &t, func() string {
		if r.IntN(5) < nulls {
			return "null"
		}
		return value()
	}
}

func randomColumns(r *rand.Rand, depth int) (columns []schema.Column, row func() string) {
	var values []func() string
	for i := range 1 + r.IntN(4) {
		t, value := randomType(r, depth)
		columns, values = append(columns, schema.Column{Name: []string{"a", "odd.\"name", "", "水 b"}[i], Type: t}),
			append(values, value)
	}
	return columns, func() string {
		parts := make([]string, len(columns))
		for i, c := range columns {
			parts[i] = strconv.Quote(c.Name) + ":" + values[i]()
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
}

func randomPath(r *rand.Rand, t *schema.Type) (path field.Path) {
	for path.Text = "no column's name"; len(path.Steps) == 0 || t.Elem != nil && r.IntN(5) > 0 ||
		t.Fields != nil && r.IntN(5) > 0; {
		step := field.Step{Name: "k" + strconv.Itoa(r.IntN(3)), Index: -1}
		switch t.Kind {
		case schema.List:
			step = field.Step{Index: r.IntN(3)}
		case schema.Struct:
			step.Name = t.Fields[r.IntN(len(t.Fields))].Name
		}
		path.Steps, t = append(path.Steps, step), t.At([]field.Step{step})
	}
	if r.IntN(8) == 0 || t.Kind == schema.JSON && r.IntN(2) == 0 {
		path.Steps = append(path.Steps, field.ParsePath("a[1].k0").Steps...)
	}
	return path
}

func TestRandomFilesRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range effort.Cases(60) {
		columns, row := randomColumns(r, 4)
		var text strings.Builder
		for range []int{0, 1, 9, 100, 100, 1500}[r.IntN(6)] {
			text.WriteString(row() + "\n")
		}
		compression := []string{"", "gzip", "zstd"}[r.IntN(3)]
		file := write(t, columns, compression, valuesOf(t, columns, text.String()))
		f := open(t, file)
		if got, want := describe(f.Type().Fields), describe(columns); got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
		values, lines := read(t, f, wantAll(columns))
		sameLines(t, lines, text.String())
		if !bytes.Equal(write(t, f.Type().Fields, compression, values), file) {
			t.Fatalf("%s: what was read gives another file", describe(columns))
		}

		paths := make([]field.Path, 1+r.IntN(4))
		for i := range paths {
			paths[i] = randomPath(r, &schema.Type{Kind: schema.Struct, Fields: columns})
		}
		values, _ = read(t, f, input.Request{Paths: paths})
		scanner, found := jsonscan.New(paths), make([]field.Value, len(paths))
		for line := range strings.Lines(lines) {
			check(t, scanner.Find(line, found))
			for i, want := range found {
				got, err := values[i].AppendJSON(nil)
				if wanted, _ := want.AppendJSON(nil); err != nil || !bytes.Equal(got, wanted) {
					t.Fatalf("%v of %s: got %s, want %s", paths[i].Steps, line, got, wanted)
				}
			}
			values = values[len(paths):]
		}
	}
}

func TestPaths(t *testing.T) {
	f := open(t, inferAndWrite(t, `{"a.b":1,"a":{"b":2,"c":[{"d":3}]}}`+"\n"+`{"a":{"c":[]}}`+"\n{}\n"))
	got, _ := read(t, f, input.Request{Paths: pathsOf("a.b", ".a.b", "a.c[0].d", "a.x")})
	null, missing := field.Value{Kind: field.Null}, field.Value{}
	number := func(text string) field.Value { return field.Value{Text: text, Kind: field.Number} }
	want := []field.Value{
		number("1"), number("2"), number("3"), missing, null, null, missing, missing, null, null, null, missing,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEveryHalfAndAnyBytesSurviveAsText(t *testing.T) {
	halves := column.NewPrinter(&schema.Type{Kind: schema.Float, Bits: 16})
	for half := range uint16(math.MaxUint16) {
		text, _, err := halves.AppendText(nil, &column.Vector{Kind: field.Typed, Floats: []float64{column.FromHalf(half)}}, 0)
		check(t, err)
		if x, err := strconv.ParseFloat(string(text), 64); err != nil || column.ToHalf(x) != half && !math.IsNaN(x) {
			t.Fatalf("%#x became %s", half, text)
		}
	}
	r := rand.New(rand.NewPCG(5, 6))
	for range 20000 {
		stored := ""
		for range r.IntN(8) {
			stored += []string{`\`, `\x`, "x", "5C", "F", "\xff", "\xc3", "\xa9", "\ufffd"}[r.IntN(9)]
		}
		text := column.EscapeBinary(nil, stored)
		back := column.UnescapeBinary(nil, string(text))
		if _, err := field.AppendQuoted(nil, string(text)); err != nil || string(back) != stored {
			t.Fatalf("%q became %q, and then %q", stored, text, back)
		}
	}
}

// countingReader also tells the largest read.
type countingReader struct {
	io.ReaderAt
	calls, bytes, largest int
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	c.calls, c.bytes, c.largest = c.calls+1, c.bytes+len(p), max(c.largest, len(p))
	return c.ReaderAt.ReadAt(p, offset)
}

func TestLargeFilesAreReadALittleAtATime(t *testing.T) {
	const rows = 3000
	random := rand.NewChaCha8([32]byte{})
	columns := []schema.Column{
		{Name: "id", Type: &schema.Type{Kind: schema.Int, Bits: 64}},
		{Name: "noise", Type: &schema.Type{Kind: schema.String}},
		{Name: "list", Type: &schema.Type{Kind: schema.List, Elem: &schema.Type{Kind: schema.String}}},
	}
	var text strings.Builder
	for i, noise := 0, make([]byte, 4000); i < rows; i++ {
		_, err := random.Read(noise)
		check(t, err)
		repeats := map[int]int{7: 400000, 8: 5000}[i] // a row that is larger than a page may be
		fmt.Fprintf(&text, `{"id":%d,"noise":"%x","list":[%s"%d"]}`+"\n", i, noise, strings.Repeat(`"x",`, repeats), i)
	}
	file := write(t, columns, "", valuesOf(t, columns, text.String()))
	sameLines(t, linesOf(t, file), text.String())

	counter := &countingReader{ReaderAt: bytes.NewReader(file)}
	f, err := Open(counter, int64(len(file)))
	check(t, err)
	groups := f.RowGroups()
	if counter.calls != 1 || len(groups) != 2 || groups[1].FirstRow+groups[1].Rows != rows ||
		groups[1].Offset != groups[0].Offset+groups[0].Bytes {
		t.Fatalf("%d reads gave %v", counter.calls, groups)
	}
	*counter = countingReader{ReaderAt: counter.ReaderAt}
	read(t, f, input.Request{Paths: pathsOf("id")})
	if counter.calls != len(groups) || counter.bytes > 8*rows {
		t.Errorf("a small column took %d reads of %d bytes", counter.calls, counter.bytes)
	}
	check(t, readText(f, spanOf(f, 1), input.Request{Whole: true}, func(b textBatch) error {
		if len(b.lines) > 2*column.MaxBytes || counter.largest > readAhead {
			t.Fatalf("a batch has %d bytes, and a read %d", len(b.lines), counter.largest)
		}
		return nil
	}))
}
