package script

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/quern-mr/quern/internal/column"
	"github.com/quern-mr/quern/internal/column/codec"
	"github.com/quern-mr/quern/internal/column/schema"
	"github.com/quern-mr/quern/internal/column/unsafecast"
	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/shuffle"
	"github.com/quern-mr/quern/internal/exec/task"
	"github.com/quern-mr/quern/internal/format"
	"github.com/quern-mr/quern/internal/format/arrow"
	"github.com/quern-mr/quern/internal/step"
)

// A frame of records from a shuffle ends when it reaches either of these limits.
const batchRecords, batchBytes = 4096, 256 << 10

// maxBatch is the most bytes that an Arrow batch may have.
const maxBatch = 1 << 30

// openInput reserves the memory that a stage's input needs, and returns a function that sends all that input to the
// script.
func (t *session) openInput(s stage) (feed func() error, err error) {
	switch s.Source {
	case "lines":
		return t.feedLines, nil
	case "records":
		return func() error { return t.feedRecords(s.columns()) }, nil
	case "batches":
		return func() error { return t.feedBatches(s.Size) }, nil
	case "files":
		return t.feedFiles, nil
	case "values": // the script has the records, and only needs a frame to start on
		return func() error { return t.sendInput(cellsFrame) }, nil
	}
	return t.openShuffle(s)
}

func (t *session) feedLines() error {
	reader := t.attempt.NewReader()
	return reader.Read(t.attempt.Split, func(b format.Block) (int64, error) {
		return b.Count(), t.sendBlock(reader, b, nil, linesFrame, unsafecast.Bytes(b.Clean()))
	})
}

func (t *session) feedRecords(wanted []step.Column) error {
	var encoder rowsEncoder
	var extractor textExtractor
	return step.ReadObjects(t.attempt, wanted, func(reader *task.Reader, b format.Block, o step.Objects) error {
		if t.lines = o.Lines; o.Lines != nil {
			k, parts := extractor.frame(o.Lines)
			return t.sendBlock(reader, b, o.Places, k, parts...)
		}
		parts, err := encoder.encode(o.Names, o.Columns, len(o.Places))
		if err != nil {
			return err
		}
		return t.sendBlock(reader, b, o.Places, rowsFrame, parts...)
	})
}

// feedBatches sends Arrow batches of exactly size rows. Only the last may be shorter.
func (t *session) feedBatches(size int) error {
	if t.attempt.Sweep != nil {
		size = 1
	}
	var w *arrow.Writer
	flush := func() error { return t.sendInput(batchFrame, w.Flush()...) }
	last := int64(-1) // the position of the last row that has been taken
	err := t.typed(t.attempt, func(rows *schema.Type) step.TypedReader {
		w = arrow.NewWriter(rows)
		return func(columns []*column.Vector, positions []int64) error {
			for from, _ := slices.BinarySearch(positions, last+1); from < len(positions); {
				to := min(from+size-w.Rows(), len(positions))
				if err := w.Add(columns, from, to); err != nil {
					return err
				} else if from, last = to, positions[to-1]; w.Size() > maxBatch {
					return &plan.Failure{
						Blame: plan.Permanent, Message: "a batch has more than the limit of 1 GiB",
						Hint: "give batches a smaller size",
					}
				} else if w.Rows() < size {
					continue
				}
				err := flush()
				if f, raised := errors.AsType[*fault](err); raised && f.Tried == "" {
					return step.Blame(f.failure(), last)
				} else if err != nil {
					return err
				}
			}
			return nil
		}
	})
	if err != nil || w.Rows() == 0 {
		return err
	}
	err = flush()
	if f, raised := errors.AsType[*fault](err); raised { // the reader has ended, so no single record can be blamed
		f.Batch = true
	}
	return err
}

// sendBlock sends a frame with the records of a block. If places is not nil, the frame has only the records at those
// indexes. An exception becomes a failure that names its record's file and line.
func (t *session) sendBlock(reader *task.Reader, b format.Block, places []int, k kind, parts ...[]byte) error {
	starts := func() (all []int) {
		for start := 0; start < len(b.Text); start = b.End(start) + 1 {
			all = append(all, start)
		}
		return all
	}
	t.locate = func() (string, []int64) {
		var offsets []int64
		all := starts()
		for _, start := range all {
			offsets = append(offsets, b.OffsetAt(start))
		}
		for i, place := range places {
			offsets[i] = offsets[place]
		}
		return b.From.Name, offsets
	}
	err := t.sendInput(k, parts...)
	f, raised := errors.AsType[*fault](err)
	if !raised || f.Record == nil || f.Tried != "" {
		return asFailure(err)
	}
	place := *f.Record
	if places != nil {
		place = places[place]
	}
	return reader.Blame(f.failure(), b, starts()[place], reader.Next()+int64(place))
}

func (t *session) feedFiles() error {
	a := t.attempt
	a.Uses(plan.UsesNames)
	return a.Files(func(f plan.File) error {
		return a.ReadFile(f, func(r io.Reader) error {
			contents, err := io.ReadAll(io.LimitReader(r, plan.MaxRecord+1))
			if err != nil {
				return err
			} else if len(contents) > plan.MaxRecord {
				return &plan.Failure{Blame: plan.UserCode, Message: f.Name + " is longer than the limit of 64 MiB for a record"}
			}
			t.locate = func() (string, []int64) { return f.Name, []int64{0} }
			a.Consumed(0)
			name := []byte(f.Name)
			return asFailure(t.sendInput(fileFrame, sizeOf(name), name, contents))
		})
	})
}

// A batcher gathers the records of a shuffle, and sends them to the script as columns of cells.
type batcher struct {
	*session
	columns []cells
	encoded []byte
	bytes   int
	err     error
	// given counts the records that have been sent to the script, and taken those that it has finished.
	given, taken atomic.Int64
}

func (b *batcher) backlog() (task.Backlog, error) {
	return task.Backlog{Taken: float64(b.taken.Load()) / float64(max(b.given.Load(), 1))}, nil
}

func (b *batcher) add(row ...[]byte) {
	for i, cell := range row {
		b.columns[i].add(cell)
		b.bytes += len(cell)
	}
	if b.columns[0].len() == batchRecords || b.bytes >= batchBytes {
		b.flush()
	}
}

func (b *batcher) flush() {
	records := b.columns[0].len()
	b.encoded, b.bytes = binary.LittleEndian.AppendUint32(b.encoded[:0], uint32(records)), 0
	for i := range b.columns {
		b.encoded = b.columns[i].encode(b.encoded)
		b.columns[i].reset()
	}
	if records > 0 && b.err == nil {
		given := b.given.Add(int64(records))
		b.err = b.sendInput(cellsFrame, b.encoded)
		b.taken.Store(given)
	}
}

func (t *session) openShuffle(s stage) (feed func() error, err error) {
	a, grouped := t.attempt, s.Ordered || s.Join != ""
	keyOf := func(stored []byte) []byte { return stored }
	if grouped {
		keyOf = func(stored []byte) []byte { key, _ := codec.ReadText(stored); return key }
	}
	var join *shuffle.Join
	if s.Join != "" {
		join = shuffle.NewJoin(a.Share(4), noneCell) // only a right value has none for its sort key
		join.KeepsLeft, join.KeepsRight = s.Join == "left" || s.Join == "outer", s.Join == "outer"
		if a.Defer(join); !join.KeepsLeft && s.Join != "inner" {
			return nil, fmt.Errorf("there is no join %q", s.Join)
		}
	}
	a.Keys = shuffle.Keys{Grouped: grouped, Name: func(key, _ []byte) string { return describeKey(keyOf(key)) }}
	m, err := a.Merge()
	return func() error {
		b := &batcher{session: t, columns: make([]cells, 2)}
		a.SetBacklog(b.backlog)
		if join != nil {
			b.columns = make([]cells, 3)
			if err := join.Run(m, &pairer{batcher: b}); err != nil {
				return err
			}
		}
		totals := integerCombiner{batcher: b, fold: folds[s.Fold], prints: s.OnlyWrites}
		for join == nil && b.err == nil && m.Next() {
			totals.add(keyOf(m.Key()), m.Value())
		}
		totals.finish()
		// A read error must come first, or the script would take a cut group for a whole one.
		if err := m.Close(); err != nil {
			return err
		}
		b.flush()
		return b.err
	}, err
}

// A pairer adds a row for each pair of a join. A key that is or contains none matches nothing.
type pairer struct {
	*batcher
	key, left []byte
}

var absentSide = []byte{noneCell}

func orAbsent(value []byte) []byte {
	if value == nil {
		return absentSide
	}
	return value
}

func (p *pairer) StartGroup(group []byte) bool {
	p.key, _ = codec.ReadText(group)
	return !hasNone(p.key)
}

func (p *pairer) SetLeft(value []byte) { p.left = orAbsent(value) }
func (p *pairer) Pair(right []byte)    { p.add(p.key, p.left, orAbsent(right)) }
func (p *pairer) Check() error         { return cmp.Or(p.err, p.attempt.Check()) }
