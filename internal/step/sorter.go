package step

import (
	"cmp"
	"slices"

	"github.com/quern-mr/quern/internal/column"
	"github.com/quern-mr/quern/internal/column/codec"
	"github.com/quern-mr/quern/internal/column/order"
	"github.com/quern-mr/quern/internal/column/unsafecast"
	"github.com/quern-mr/quern/internal/exec/large"
	"github.com/quern-mr/quern/internal/exec/shuffle"
	"github.com/quern-mr/quern/internal/exec/task"
	"github.com/quern-mr/quern/internal/step/key"
)

// If an arrangement keeps only some records, each value ends in one of these bytes.
const (
	mustKeep byte = iota
	mayDrop
)

// A sorter sends the records of an arrangement. The key of each is its group, and then the keys of the fields that
// it is sorted by. Its value is a row of the other wanted columns, and then any text.
type sorter struct {
	*Planner
	arrangement
	kept     narrower
	grouper  *key.Encoder
	encoders []*order.Encoder
	absent   nullCounter

	// These are for the current batch. parts has the sort keys of all rows for one field, and then for the next.
	fields []*column.Vector
	groups []string
	parts  order.Keys

	others     []*column.Vector
	key, value []byte
}

func (p *Planner) newSorter(how arrangement, w want) *sorter {
	s := &sorter{Planner: p, arrangement: how, kept: narrower{want: w}, absent: nullCounter{paths: slices.Clone(how.Keys)}}
	for _, by := range how.By {
		s.encoders, s.absent.paths = append(s.encoders, p.orderEncoder(by)), append(s.absent.paths, by.Path)
	}
	return s
}

func (s *sorter) send(a *task.Attempt, in batches, out *shuffle.Writer) error {
	defer s.absent.report(a.NewTally(), "")
	return in(func(b *batch) error { return cmp.Or(s.add(b, out), a.Check()) })
}

func (s *sorter) add(b *batch, out *shuffle.Writer) error {
	s.fields = b.Columns[len(s.kept.fields):len(b.fields)]
	s.absent.count(s.fields)
	if err := s.makeKeys(b.form); err != nil {
		return err
	}
	kept := s.kept.view(b)
	s.others = kept.withoutText(s.others[:0])
	for row := range b.Len {
		key, value := s.keyOf(row, b.Len), s.valueOf(kept, row)
		if len(key) >= hugeKey {
			value = s.longestText(row, b.Len).cutFrom(value)
		}
		out.Add(key, value)
	}
	return nil
}

// makeKeys encodes the groups and the sort keys of the current batch, a column at a time.
func (s *sorter) makeKeys(f form) (err error) {
	if len(s.Keys) > 0 {
		if s.grouper == nil {
			s.grouper = key.NewEncoder(s.keyFields(s.Keys, f))
		}
		if s.groups, err = s.grouper.Encode(s.fields[:len(s.Keys)]); err != nil {
			return err
		}
	}
	return s.makeParts()
}

func (s *sorter) makeParts() error {
	s.parts.Reset()
	for i, e := range s.encoders {
		if fault := e.Append(&s.parts, s.fields[len(s.Keys)+i]); fault != nil {
			return fault
		}
	}
	return nil
}

// keyOf returns the shuffle key of a row, given the number of rows in the batch.
func (s *sorter) keyOf(row, rows int) string {
	switch {
	case len(s.By) == 0 && len(s.Keys) == 0:
		return ""
	case len(s.By) == 0:
		return s.groups[row]
	case len(s.Keys) == 0 && (len(s.By) == 1 || rows == 1): // its parts are together already
		return unsafecast.String(s.parts.Span(row, row+len(s.By)))
	}
	if s.key = s.key[:0]; len(s.Keys) > 0 {
		s.key = codec.AppendText(s.key, s.groups[row])
	}
	groupEnd := len(s.key)
	for i := range s.By {
		part := s.parts.At(i*rows + row)
		s.key = append(large.Grow(s.key, len(part)+keySlack), part...)
	}
	if groupEnd > 0 {
		s.key = shuffle.EndGroupedKey(s.key, groupEnd)
	}
	return unsafecast.String(s.key)
}

// keySlack is room for what may follow a huge part of a key, which would otherwise be copied again.
const keySlack = 64

func (s *sorter) valueOf(b *batch, row int) []byte {
	if b.hasText && len(s.others) == 0 && s.Most == 0 {
		return unsafecast.Bytes(b.texts()[row])
	}
	value := column.AppendRow(s.value[:0], s.others, row)
	if b.hasText {
		value = append(large.Grow(value, len(b.texts()[row])+1), b.texts()[row]...)
	}
	lacks := func(v *column.Vector) bool { return v.None(row) }
	switch {
	case s.Most == 0:
	case s.KeepsKeyless && slices.ContainsFunc(s.fields[:len(s.Keys)], lacks):
		value = append(value, mustKeep)
	default:
		value = append(value, mayDrop)
	}
	s.value = value
	return value
}

// longestText finds the longest part of the row's key that is a field's text, unchanged.
func (s *sorter) longestText(row, rows int) (longest hugeField) {
	start := 0
	if s.grouped() {
		start = len(shuffle.Group(s.key))
	}
	for i, by := range s.By {
		v, part := s.fields[len(s.Keys)+i], s.parts.At(i*rows+row)
		if len(part) > max(hugeKey/len(s.By)/2, len(longest.text)) { // so long a key is never a typed number's
			if text := v.Value(row).Text; s.encoders[i].Holds(part, text) {
				longest = hugeField{text, start + 1, by.Reverse}
			}
		}
		start += len(part)
	}
	return longest
}
