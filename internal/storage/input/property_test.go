package input

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/format"
	"github.com/quern-mr/quern/internal/testing/awkward"
	"github.com/quern-mr/quern/internal/testing/effort"
)

var extensions = []string{"", ".gz", ".ZST", ".xz", ".Bz2", ".lz4", ".sz", ".deflate"}

// A generator makes one file's text, with the given line end, and the records that it holds.
type generator func(r *rand.Rand, newline string) (text string, records []string)

func generateLines(r *rand.Rand, newline string) (text string, records []string) {
	for range r.IntN(2) * r.IntN(100) {
		records = append(records, awkward.Field(r, "a", "é", "\t", `"`, "\x00", "語"))
		text += records[len(records)-1] + newline
	}
	return text, records
}

func generateCSV(r *rand.Rand, newline string) (text string, records []string) {
	delimiter := []string{",", ";", "\t", "|"}[r.IntN(4)]
	row := func(fields ...string) string {
		var line strings.Builder
		w := csv.NewWriter(&line)
		w.Comma = rune(delimiter[0])
		must(0, w.WriteAll([][]string{fields}))
		text += strings.TrimSuffix(line.String(), "\n") + newline
		return strings.TrimSuffix(line.String(), "\n")
	}
	row("id", "two\nlines", "note")
	for i := range r.IntN(60) {
		records = append(records, row(fmt.Sprint(i), awkward.Field(r, "a", "\n", "\r\n", `"`, ",", ";"), awkward.Field(r, "\n", "\r", `"`, "\t", "|")))
		switch r.IntN(20) {
		case 0:
			row("", "", "")
			row()
		case 1:
			row("ID", "two\nlines", "note")
		}
	}
	return text, records
}

func generateTSV(r *rand.Rand, newline string) (text string, records []string) {
	text = "id\tnote" + newline
	for i := range r.IntN(60) {
		records = append(records, fmt.Sprintf("%d\t%s", i, awkward.Field(r, "a", `"`, ",")))
		text += records[i] + newline + strings.Repeat(newline, r.IntN(10)/9)
	}
	return text, records
}

// generateJSON makes JSON Lines, one array, or values that span lines.
func generateJSON(r *rand.Rand, newline string) (text string, records []string) {
	layout := r.IntN(3)
	var written []string
	for i := range 1 + r.IntN(60) {
		value := map[string][]string{fmt.Sprint(i): {awkward.Field(r, "a", "\n", `"`, `\`, "]", "}", ",", " "), "é"}}
		records = append(records, string(must(json.Marshal(value))))
		written = append(written, records[i])
		if layout > 0 {
			written[i] = strings.ReplaceAll(string(must(json.MarshalIndent(value, "", " "))), "\n", newline)
		}
	}
	if layout == 1 {
		return "[" + strings.Join(written, ","+strings.Repeat(newline, r.IntN(2))) + "]" + newline, records
	}
	return strings.Join(written, newline) + newline, records
}

func generateCounted(r *rand.Rand, newline string) (text string, records []string) {
	for range r.IntN(40) {
		records = append(records, "@"+awkward.Field(r, "a")+"\n"+awkward.Field(r, "@", "b")+"\n"+awkward.Field(r, "@", "c")+"!")
		text += records[len(records)-1] + "\n"
	}
	return strings.ReplaceAll(text+strings.Repeat("\n", r.IntN(3)), "\n", newline), records
}

func generateMarked(r *rand.Rand, newline string) (text string, records []string) {
	if text = strings.Repeat("the end of an earlier record\n", r.IntN(3)); text != "" {
		records = append(records, strings.TrimSuffix(text, "\n"))
	}
	for range r.IntN(40) {
		records = append(records, ">"+awkward.Field(r, "a", ">")+awkward.Field(r, "\nb", "\n", "\nc>")+"!")
		text += records[len(records)-1] + "\n"
	}
	return strings.ReplaceAll(text, "\n", newline), records
}

// asSaved makes a file in one of the ways that editors do, and compresses it in two members.
func asSaved(r *rand.Rand, generate generator, extension string) (data []byte, records []string) {
	newline := []string{"\n", "\n", "\r\n", "\r\n", "\r"}[r.IntN(5)]
	text, records := generate(r, newline)
	if trimmed := strings.TrimSuffix(text, newline); r.IntN(2) == 0 && trimmed != "" && !strings.HasSuffix(trimmed, newline) {
		text = trimmed
	}
	data = []byte(text)
	switch r.IntN(6) {
	case 0:
		data = []byte(format.UTF8Mark + text)
	case 1:
		data = must(unicode.UTF16(r.IntN(2) == 0, unicode.UseBOM).NewEncoder().Bytes(data))
	}
	middle := r.IntN(len(data) + 1)
	return slices.Concat(compress(extension, data[:middle]), compress(extension, data[middle:])), records
}

// randomInput is a few files, alone or in an archive. Only zlib needs its name.
func randomInput(t *testing.T, r *rand.Rand, generate generator, extension string) (files []plan.File, want []string) {
	var members []packed
	for i := range 1 + r.IntN(3) {
		data, records := asSaved(r, generate, extension)
		name := fmt.Sprint("file", i)
		if extension == ".deflate" || r.IntN(2) == 0 {
			name += extension
		}
		members, want = append(members, packed{name, string(data)}), append(want, records...)
	}
	switch r.IntN(5) {
	case 0:
		return []plan.File{save(t, "zip", packZip(members))}, want
	case 1:
		return []plan.File{save(t, "tar", packTar(members))}, want
	case 2:
		return []plan.File{save(t, "tar", compress(extensions[1+r.IntN(6)], packTar(members)))}, want
	}
	for _, m := range members {
		files = append(files, save(t, m.name, []byte(m.text)))
	}
	return files, want
}

var generators = map[plan.Format]struct {
	generate generator
	source   plan.Source
}{
	plan.Lines:        {generate: generateLines},
	plan.CSV:          {generate: generateCSV},
	plan.TSV:          {generateTSV, plan.Source{Rows: plan.RowRules{Wanted: []string{"id"}}}},
	plan.JSON:         {generate: generateJSON},
	plan.CountedLines: {generateCounted, plan.Source{RecordLines: 3}},
	plan.FASTQ:        {generate: generateFASTQ},
	plan.FASTA:        {generate: generateMarked},
	plan.VCF:          {generate: generateVCF},
	plan.MarkedLines:  {generateMarked, plan.Source{RecordStart: "^>"}},
}

func TestEveryRecordArrivesOnceInAnyFormatAndCompressionAtAnySplitSize(t *testing.T) {
	for kind, c := range generators {
		t.Run(fmt.Sprint("format ", kind), func(t *testing.T) {
			t.Parallel()
			c.source.Format = kind
			for seed := range effort.Cases[uint64](40) {
				r := rand.New(rand.NewPCG(seed, 1))
				extension := extensions[int(seed%2*seed/2)%len(extensions)] // half are plain, since only those are cut by size when they are so small
				files, want := randomInput(t, r, c.generate, extension)
				for _, cutter := range []Cutter{
					{SplitSize: 1 << 30}, {SplitSize: 1 + Weight(files...)/200 + r.Int64N(1+r.Int64N(3000))}, {LinesPerTask: 10 + r.Int64N(20)},
				} {
					cutter.Source, cutter.Libraries = c.source, onlyLZ4{}
					got, _, err := readRecords(cutter, files...)
					for i := 0; i < len(got) && kind != plan.CSV; i++ {
						got[i] = format.Clean(got[i])
					}
					if err != nil || !slices.Equal(got, want) {
						t.Fatalf("seed %d, splits of %d bytes or %d records: got %d records, want %d; error %v",
							seed, cutter.SplitSize, cutter.LinesPerTask, len(got), len(want), err)
					}
				}
			}
		})
	}
}

// fuzzCuts demands of any bytes that they give the same records however they are cut, or else fail however they are cut.
func fuzzCuts(f *testing.F, source plan.Source, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed), uint8(3))
	}
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		file := save(t, "f", data)
		want, _, wantErr := readRecords(Cutter{Reader: Reader{Source: source}, SplitSize: 1 << 30}, file)
		for _, c := range []Cutter{{SplitSize: 1 + int64(size) + file.Size/64}, {LinesPerTask: 1 + int64(size) + int64(len(want)/64)}} {
			c.Source = source
			if got, _, err := readRecords(c, file); (err == nil) != (wantErr == nil) || err == nil && !slices.Equal(got, want) {
				t.Fatalf("in splits of %d bytes or %d records: got %q, %v\nwhole: %q, %v", c.SplitSize, c.LinesPerTask, got, err, want, wantErr)
			}
		}
	})
}

func FuzzLines(f *testing.F) {
	fuzzCuts(f, plan.Source{}, "a\nb\r\n\nc", "a\rb\rc\r", format.UTF8Mark+"a\nb", "\xff\xfea\x00\n\x00b\x00")
}

func FuzzCSV(f *testing.F) {
	fuzzCuts(f, plan.Source{Format: plan.CSV, Rows: plan.RowRules{HeaderRow: 1}},
		"a,b\n\"1\n2\",\"x\"\"\"\r\n\n3,4,5\na,b\n", "a;b\r1;\"2\n\"\r3;4", "k,i\nA,\"x\nB,\"y\"\nC,z\n", format.UTF8Mark+"sep=|\na|b\n1|2")
}

func FuzzTSV(f *testing.F) {
	fuzzCuts(f, plan.Source{Format: plan.TSV, Rows: plan.RowRules{HeaderRow: 1}}, "a\tb\n\"1\t2\r\n\n3\t4\t5\na\tb\n", format.UTF8Mark+"a\tb\r1\t2\r3\t4")
}

func FuzzJSON(f *testing.F) {
	fuzzCuts(f, plan.Source{Format: plan.JSON}, "{\"a\":1}\r\n\n[2]\n", "[\n{\"a\": \"]\"},\n 2 , [1 2]]\n", format.UTF8Mark+"{\n\"a\":1\n}{\"b\":\n2} 3")
}

func FuzzCountedLines(f *testing.F) {
	fuzzCuts(f, plan.Source{Format: plan.CountedLines, RecordLines: 2}, "a\nb\r\nc\n\n\n", format.UTF8Mark+"a\rb\rc\rd")
}

func FuzzMarkedLines(f *testing.F) {
	fuzzCuts(f, plan.Source{Format: plan.MarkedLines, RecordStart: "^>"}, "#\n>a\nb\r\n>c\n>\n\n", format.UTF8Mark+">a\rb\r>c")
}

func FuzzArchives(f *testing.F) {
	members := []packed{{"a", "1\n2\n"}, {"d/.b", "3\n"}, {"c.gz", string(compress(".gz", []byte("4\n5")))}}
	fuzzCuts(f, plan.Source{}, string(packZip(members)), string(packTar(members)))
}
