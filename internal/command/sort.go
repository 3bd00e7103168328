package command

import (
	"fmt"

	"github.com/quern-mr/quern/internal/large"
	"github.com/quern-mr/quern/internal/shuffle"
	"github.com/quern-mr/quern/internal/simd"
	"github.com/quern-mr/quern/internal/task"
)

// sortPhase orders records by some fields, or else whole, and may drop those that repeat.
func sortPhase(f fields, by []Field, ranged, unique bool) phase {
	p := phase{name: "sort", ranged: ranged, options: fmt.Sprint(f, by, unique)}
	if unique {
		p.name = "unique"
	}
	p.send = func(a *task.Attempt, in stream) error {
		var rules shuffle.Rules
		if unique {
			rules.Folder = &keepFirst{}
		}
		w, s := a.Shuffle(0, rules), f.newSplitter(a)
		if len(by) == 0 {
			return in.records(func(record string, _ struct{}) { w.Add(record, nil) })
		}
		order, err := s.newOrdering(by)
		if err != nil {
			return err
		}
		var key []byte
		return s.sendAll(a, in, func(record string, _ struct{}) {
			s.load(record)
			if key, err = order.appendKey(key[:0], s); err != nil {
				a.Fail(err)
			} else if unique { // so that equal records meet
				key = append(key, record...)
			}
			w.Add(simd.String(key), simd.Bytes(record))
		})
	}
	p.receive = func(a *task.Attempt) (stream, error) {
		m, err := a.Merge()
		return fromRecords(a, merged(m, len(by) == 0, unique)), err
	}
	return p
}

// merged reads records that are a shuffle's values, with their keys in front if withKey is set.
func merged(m *shuffle.Merger, withKey, unique bool) recordSource {
	return recordSource{close: m.Close, next: func(dst []byte) ([]byte, bool) {
		for m.Next() {
			if unique && m.Repeats() {
				continue
			}
			if dst = large.Grow(dst, len(m.Key())+len(m.Value())+1); withKey {
				dst = append(dst, m.Key()...)
			}
			return append(dst, m.Value()...), true
		}
		return dst, false
	}}
}

// keepFirst drops repeats before the shuffle.
type keepFirst struct{ value []byte }

func (k *keepFirst) Start(value []byte)       { k.value = append(k.value[:0], value...) }
func (*keepFirst) Add([]byte)                 {}
func (k *keepFirst) Append(dst []byte) []byte { return append(dst, k.value...) }
