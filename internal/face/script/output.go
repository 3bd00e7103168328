package script

import (
	"bytes"
	"encoding/binary"

	"github.com/quern-mr/quern/internal/column"
	"github.com/quern-mr/quern/internal/column/codec"
	"github.com/quern-mr/quern/internal/column/unsafecast"
	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/shuffle"
	"github.com/quern-mr/quern/internal/exec/task"
	"github.com/quern-mr/quern/internal/format/arrow"
	"github.com/quern-mr/quern/internal/step"
	"github.com/quern-mr/quern/internal/storage/output"
)

// A sink takes the frames of records that leave a stage by one exit. If finish is set, it must be called after the
// last.
type sink struct {
	take   func(k kind, records int, batch []byte) error
	finish func() error
}

type opener func(*task.Attempt) (sink, error)

// emit passes a frame of output to its sink. For a frame that only lists unchanged lines, it passes those lines.
func (t *session) emit(k kind, payload []byte) error {
	if len(payload) < 8 || int(binary.LittleEndian.Uint32(payload)) >= len(t.sinks) {
		return errMalformed
	}
	to, records := t.sinks[binary.LittleEndian.Uint32(payload)], int(binary.LittleEndian.Uint32(payload[4:]))
	batch := payload[8:]
	if k != unchangedFrame {
		return to.take(k, records, batch)
	}
	t.kept = t.kept[:0]
	next := uint32(0)
	for line := range bytes.Lines(t.lines) {
		if len(batch) >= 4 && binary.LittleEndian.Uint32(batch) == next {
			t.kept, batch = append(t.kept, line...), batch[4:]
		}
		next++
	}
	if len(batch) > 0 {
		return errMalformed
	}
	return to.take(outputFrame, records, t.kept)
}

func toOutput(slot int, form output.Form, collected bool) opener {
	return func(a *task.Attempt) (sink, error) {
		w := a.OutputAs(slot, form)
		var printer batchPrinter
		return sink{take: func(k kind, records int, batch []byte) (err error) {
			if k == outputBatchFrame {
				if batch, err = printer.print(batch); err != nil {
					return &plan.Failure{Blame: plan.UserCode, Message: err.Error()}
				}
			}
			if collected {
				w.Text(unsafecast.String(sizeOf(batch)), 0)
			}
			w.Text(unsafecast.String(batch), int64(records))
			return nil
		}}, nil
	}
}

// A batchPrinter turns Arrow batches into JSON Lines.
type batchPrinter struct {
	reader arrow.Reader
	lines  []byte
}

func (p *batchPrinter) print(stream []byte) ([]byte, error) {
	rows, b, err := p.reader.Read(stream)
	if err != nil {
		return nil, err
	}
	printer := column.NewPrinter(rows)
	p.lines = p.lines[:0]
	for row := 0; row < b.Len && err == nil; row++ {
		p.lines, err = printer.AppendObject(p.lines, b.Columns, row)
		p.lines = append(p.lines, '\n')
	}
	return p.lines, err
}

// toFamily passes on each frame for a table as it came. Its kind is the piece's encoding.
func toFamily(open func(*task.Attempt) (step.PieceSink, error)) opener {
	return func(a *task.Attempt) (sink, error) {
		pieces, err := open(a)
		return sink{func(k kind, _ int, batch []byte) error { return pieces.Take(byte(k), batch) }, pieces.Finish}, err
	}
}

func toShuffle(slot int, reader stage) opener {
	grouped := reader.Ordered || reader.Join != ""
	return func(a *task.Attempt) (sink, error) {
		if combine := folds[reader.Fold]; combine != nil {
			return sink{take: newTotalsSender(a, slot, combine).take}, nil
		}
		return sink{take: (&pairSender{out: a.Shuffle(slot, shuffle.Rules{Grouped: grouped}), grouped: grouped}).take}, nil
	}
}

// A pairSender adds the pairs of each frame to a shuffle.
type pairSender struct {
	out *shuffle.Writer
	// grouped is true if a third column has what the values of a key are sorted by.
	grouped              bool
	keys, values, orders cells
	key                  []byte
}

func (s *pairSender) take(_ kind, records int, batch []byte) (err error) {
	columns := []*cells{&s.keys, &s.values}
	if s.grouped {
		columns = append(columns, &s.orders)
	}
	for _, column := range columns {
		if batch, err = column.decode(batch, records); err != nil {
			return err
		}
	}
	for i := range records {
		key := s.keys.at(i)
		if s.grouped {
			s.key = codec.AppendText(s.key[:0], unsafecast.String(key))
			s.key = shuffle.EndGroupedKey(codec.AppendText(s.key, unsafecast.String(s.orders.at(i))), len(s.key))
			key = s.key
		}
		s.out.Add(unsafecast.String(key), s.values.at(i))
	}
	return nil
}
