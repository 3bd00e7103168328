package input

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/format"
	"github.com/quern-mr/quern/internal/storage/store"
	"github.com/quern-mr/quern/internal/testing/effort"
)

// placedRecords returns each record of some segments with the length of its file's header and its true offset.
func placedRecords(source plan.Source, segments ...plan.Segment) (records []string, err error) {
	reader, ruler := Reader{Store: store.Local{}, Libraries: onlyLZ4{}, Source: source}, Ruler{}
	err = readSegments(&reader, segments, func(b format.Block) error {
		for start := 0; start < len(b.Text); start = b.End(start) + 1 {
			offset := b.OffsetAt(start)
			if relative, ok := format.FromEntry(offset); ok {
				offset = relative + must(ruler.Offset(reader.Store, b.From.Segment, func() error { return nil }))
			}
			records = append(records, fmt.Sprint(len(b.From.Header.Text), " ", offset, " ", b.Text[start:b.End(start)]))
		}
		return nil
	})
	return records, err
}

func TestARecordAtAnEntryBelongsToOnePiece(t *testing.T) {
	for _, kind := range []plan.Format{plan.Lines, plan.TSV, plan.JSON, plan.MarkedLines, plan.FASTQ, plan.FASTA, plan.VCF} {
		source := generators[kind].source
		source.Format = kind
		for seed := range effort.Cases[uint64](20) {
			r := rand.New(rand.NewPCG(seed, 2))
			text, _ := generators[kind].generate(r, []string{"\n", "\r\n", "\r"}[r.IntN(3)])
			text = strings.Repeat("\ufeff", r.IntN(2)) + text[:len(text)-min(len(text), r.IntN(2))]
			plain := plan.Whole(save(t, "plain", []byte(text)))
			want, wantErr := placedRecords(source, plain)
			first := int64(-1)
			if err := (&Reader{Store: store.Local{}, Source: source}).Read(plain, func(b format.Block) error {
				if !b.From.Spans {
					first = b.Offset
				}
				return errNextFile
			}); err != nil || wantErr != nil || first < 0 {
				continue
			}
			// Members end anywhere past the header, and some are empty.
			extension, data, entries := []string{".gz", ".zst"}[seed%2], []byte(nil), []plan.Entry(nil)
			for from, to := 0, int(first)+1; from < len(text); from, to = to, min(to+r.IntN(1+r.IntN(1+len(text)/4))+r.IntN(2), len(text)) {
				if from > 0 {
					entries = append(entries, plan.Entry{Bit: 8 * int64(len(data))})
				}
				data = append(data, compress(extension, []byte(text[from:to]))...)
			}
			got, err := placedRecords(source, cutAtEntries(save(t, "f", data), entries, false)...)
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("format %d, seed %d: got %d records, want %d; error %v", kind, seed, len(got), len(want), err)
			}
		}
	}
}

// noisyRows hardly compress, so that a small text makes several pieces.
func noisyRows(n int, layout string) (text []byte) {
	r := rand.New(rand.NewPCG(3, 4))
	for i := range n {
		text = fmt.Appendf(text, layout, i, r.Uint64(), r.Uint64(), r.Uint64())
	}
	return text
}

func inMembers(extension string, text []byte, size int) (data []byte) {
	for member := range slices.Chunk(text, size) {
		data = append(data, compress(extension, member)...)
	}
	return data
}

func TestLargeCompressedFilesAreCutAndGiveThePlainFilesRecords(t *testing.T) {
	lines := noisyRows(30_000, "%d %x %x %x\n")
	rows := append([]byte("id,note\n"), noisyRows(30_000, "%d,\"%x\n%x\n%x\"\n")...)
	array := slices.Concat([]byte("[\n"), noisyRows(30_000, "{\"%d\":\n\"%x%x%x\"},\n"), []byte("1]"))
	header := append(noisyRows(20_000, "#%d %x %x %x\n"), noisyRows(40_000, ">%d %x\n%x\n%x\n")...)
	const whole, entered, streamed = "whole", "entered", "streamed"
	for _, c := range []struct {
		name       string
		source     plan.Source
		text, data []byte
		want       string
	}{
		{"members.gz", plan.Source{}, lines, inMembers(".gz", lines, 60_000), entered},
		{"frames.zst", plan.Source{}, lines, inMembers(".zst", lines, 60_000), entered},
		{"blocks.bz2", plan.Source{}, lines, compress(".bz2", lines), entered},
		{"streams.xz", plan.Source{}, lines, inMembers(".xz", lines, 200_000), entered},
		{"header.gz", plan.Source{Format: plan.MarkedLines, RecordStart: "^>"}, header, inMembers(".gz", header, 60_000), entered},
		{"one.gz", plan.Source{}, lines, compress(".gz", lines), streamed},
		{"one.zst", plan.Source{}, lines, compress(".zst", lines), streamed},
		{"unnamed", plan.Source{}, lines, compress(".lz4", lines), streamed},
		{"twice.gz", plan.Source{}, lines, inMembers(".gz", inMembers(".gz", lines, 60_000), 60_000), streamed},
		{"a.tar.gz", plan.Source{}, packTar([]packed{{"a", string(lines)}, {"b", "x"}, {"c", string(lines)}}), nil, streamed},
		{"rows.gz", plan.Source{Format: plan.CSV}, rows, inMembers(".gz", rows, 60_000), streamed},
		{"array.gz", plan.Source{Format: plan.JSON}, array, inMembers(".gz", array, 60_000), streamed},
		{"reads.gz", plan.Source{Format: plan.FASTQ}, noisyRows(30_000, "@%d %x %x %x\nA\n+\n@\n"), nil, entered},
		{"crawl.wet.gz", plan.Source{Format: plan.WARC}, noisyRows(30_000, "WARC/1.0\r\nID: %d %x %x %x\r\nContent-Length: 1\r\n\r\nx\r\n\r\n"), nil, entered},
		{"crawl.gz", plan.Source{}, append([]byte("WARC/1.0\r\n"), lines...), nil, whole},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if c.data == nil {
				c.data = inMembers(".gz", c.text, 60_000)
			}
			cutter := Cutter{Reader: Reader{Store: store.Local{}, Libraries: onlyLZ4{}, Source: c.source}, SplitSize: 256 << 10}
			pieces := slices.Concat(must(cutter.Cut([]plan.File{save(t, c.name, c.data)}))...)
			how := whole
			if pieces[0].Entered() {
				how = entered
			} else if pieces[0].Stored.Streamed {
				how = streamed
			}
			got, err := placedRecords(c.source, pieces...)
			if want := must(placedRecords(c.source, plan.Whole(save(t, "plain", c.text)))); how != c.want || err != nil || !slices.Equal(got, want) {
				t.Errorf("it is %s in %d pieces, with %d records of %d; error %v", how, len(pieces), len(got), len(want), err)
			}
		})
	}
}

func TestAStreamAmongManyIsOneTask(t *testing.T) {
	file := save(t, "a.gz", compress(".gz", noisyRows(30_000, "%d %x %x %x\n")))
	for total, wantCut := range map[int64]bool{32 * Weight(file): true, 33 * Weight(file): false} {
		cutter := Cutter{Reader: Reader{Store: store.Local{}}, SplitSize: 1 << 10, Total: total}
		if splits := must(cutter.Cut([]plan.File{file})); len(splits) > 1 != wantCut {
			t.Errorf("of an input of %d bytes, it makes %d tasks", total, len(splits))
		}
	}
}

func TestAFalseEntryIsCaught(t *testing.T) {
	text := slices.Concat(noisyRows(5_000, "%d %x %x %x\n"), compress(".gz", []byte("inner\n")), []byte("\nlast\n"))
	var data bytes.Buffer
	w := must(gzip.NewWriterLevel(&data, gzip.NoCompression))
	must(w.Write(text))
	must(0, w.Close())
	file := save(t, "f", data.Bytes())
	inner := plan.Entry{Bit: 8 * int64(bytes.LastIndex(data.Bytes(), []byte("\x1f\x8b\x08")))}
	_, err := placedRecords(plan.Source{}, cutAtEntries(file, []plan.Entry{inner}, false)[0])
	if failure, ok := errors.AsType[*plan.Failure](err); !ok || !failure.IsOf(file) || !strings.Contains(failure.Hint, "--split-size") {
		t.Errorf("got %v", err)
	}
}

func TestADamagedSpoolIsNotRead(t *testing.T) {
	var data bytes.Buffer
	w, segment := NewSpoolWriter(&data, false), plan.Segment{Stored: plan.Stored{Streamed: true}}
	must(0, errors.Join(w.Write(format.Block{Text: "rye\n", From: &format.Origin{Name: "f"}}), w.Finish(plan.Tally{})))
	spool := plan.Spool{Path: save(t, "spool", nil).Path, Size: w.Size()}
	read := func(data []byte) error {
		must(0, os.WriteFile(spool.Path, data, 0o600))
		return (&Reader{Store: store.Local{}, Spool: &spool}).Read(segment, func(format.Block) error { return nil })
	}
	must(0, read(data.Bytes()))
	for i := 0; i < data.Len(); i += effort.Stride(3) {
		flipped := bytes.Clone(data.Bytes())
		flipped[i] ^= 1
		if read(flipped) == nil || read(data.Bytes()[:i]) == nil {
			t.Fatalf("damage at byte %d went unnoticed", i)
		}
	}
}
