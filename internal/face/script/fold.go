package script

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"strconv"
	"unicode/utf8"

	"github.com/quern-mr/quern/internal/column/unsafecast"
	"github.com/quern-mr/quern/internal/exec/shuffle"
	"github.com/quern-mr/quern/internal/exec/task"
	"github.com/quern-mr/quern/internal/step/key"
)

// A fold combines two integers as the script would, but much faster. It returns false if the result needs more than
// 64 bits.
type fold func(a, b int64) (int64, bool)

var folds = map[string]fold{
	"add": func(a, b int64) (int64, bool) { return a + b, (a+b < a) == (b < 0) },
	"min": func(a, b int64) (int64, bool) { return min(a, b), true },
	"max": func(a, b int64) (int64, bool) { return max(a, b), true },
}

// A totalsSender folds the integers of each key in a table, in front of a shuffle. It stops at the first frame that has
// other values, since those must not overtake the integers before them.
type totalsSender struct {
	pairSender
	table *key.Fold[int64] // nil once it has stopped
	add   func(key string, n int64)
	cell  []byte
}

func newTotalsSender(a *task.Attempt, slot int, combine fold) *totalsSender {
	out, memory := a.ShuffleBehindTable(slot, shuffle.Rules{})
	s := &totalsSender{pairSender: pairSender{out: out}}
	s.table = key.NewFold(memory, func(total, n int64) int64 {
		both, fits := combine(total, n)
		if !fits { // the script adds those up, behind the shuffle
			current, _ := s.table.CurrentKey()
			s.send(current, &total)
			return n
		}
		return both
	}, s.send)
	s.add, out.BeforeFinish = s.table.Adder(), s.stop
	return s
}

func (s *totalsSender) send(key string, total *int64) {
	s.cell = appendInteger(s.cell[:0], *total)
	s.out.Add(key, s.cell)
}

func (s *totalsSender) stop() {
	if s.table != nil {
		s.table.Flush()
		s.table = nil
	}
}

func (s *totalsSender) take(k kind, records int, batch []byte) error {
	if s.table == nil {
		return s.pairSender.take(k, records, batch)
	}
	values, err := s.keys.decode(batch, records)
	if err != nil {
		return err
	} else if len(values) != 1+8*records || values[0] != integers {
		s.stop()
		return s.pairSender.take(k, records, batch)
	}
	for i := range records {
		s.add(unsafecast.String(s.keys.at(i)), int64(binary.LittleEndian.Uint64(values[1+8*i:])))
	}
	return nil
}

// An integerCombiner folds the integers that follow each other under one key, behind a shuffle. It passes all other
// values on to the script.
type integerCombiner struct {
	batcher   *batcher
	fold      fold // nil if nothing is to be combined
	key, cell []byte
	total     int64
	hasTotal  bool

	// prints is true while the totals go straight to the output, as lines. It ends with the first pair that the script
	// must see, since later lines would overtake that.
	prints bool
	lines  []byte
	count  int
}

func (f *integerCombiner) add(key, value []byte) {
	if f.fold == nil {
		f.batcher.add(key, value)
		return
	}
	n, rest, isInteger := readInteger(value)
	isInteger = isInteger && len(rest) == 0
	sameKey := f.hasTotal && bytes.Equal(key, f.key)
	if isInteger && sameKey {
		if total, fits := f.fold(f.total, n); fits {
			f.total = total
			return
		}
	}
	if f.endTotal(!sameKey); isInteger {
		f.key, f.total, f.hasTotal = append(f.key[:0], key...), n, true
	} else {
		f.pass(key, value)
	}
}

// finish follows the last pair.
func (f *integerCombiner) finish() {
	f.endTotal(true)
	f.writeLines()
}

// endTotal passes the current total on. It is final if its key has no more values.
func (f *integerCombiner) endTotal(final bool) {
	if f.hasTotal && (!final || !f.prints || !f.print()) {
		f.cell = appendInteger(f.cell[:0], f.total)
		f.pass(f.key, f.cell)
	}
	f.hasTotal = false
}

func (f *integerCombiner) pass(key, value []byte) {
	f.writeLines()
	f.prints = false
	f.batcher.add(key, value)
}

// print adds the current total's line. It returns false unless the key is an integer or text that fits a field.
func (f *integerCombiner) print() bool {
	if n, _, isInteger := readInteger(f.key); isInteger {
		f.lines = strconv.AppendInt(f.lines, n, 10)
	} else if text := f.key[1:]; f.key[0] == textCell && fitsField(text) {
		f.lines = append(f.lines, text...)
	} else {
		return false
	}
	f.lines = append(strconv.AppendInt(append(f.lines, '\t'), f.total, 10), '\n')
	if f.count++; len(f.lines) >= batchBytes {
		f.writeLines()
	}
	return true
}

func fitsField(text []byte) bool {
	return bytes.IndexByte(text, '\t') < 0 && bytes.IndexByte(text, '\n') < 0 && utf8.Valid(text)
}

func (f *integerCombiner) writeLines() {
	if b := f.batcher; f.count > 0 && b.err == nil {
		b.err = cmp.Or(b.sinks[0].take(outputFrame, f.count, f.lines), b.attempt.Check())
	}
	f.lines, f.count = f.lines[:0], 0
}
