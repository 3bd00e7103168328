package quern

import (
	"fmt"

	"github.com/quern-mr/quern/internal/codec"
	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/shuffle"
	"github.com/quern-mr/quern/internal/simd"
	"github.com/quern-mr/quern/internal/task"
)

// A grouping says how a shuffle brings the values of each key together.
// Requests that follow one another share a shuffle where they can.
type grouping[K, V any] struct {
	combine   func(a, b V) V
	order     func(dst []byte, value V) []byte // appends what the value sorts by
	partition func(key K, n int) int
	ranged    bool

	result *flow[K, V] // the grouped records, once a step other than Reduce reads them
}

// Combine leaves one record for each key, by folding its values with f in input order. Most of the
// folding is done before the shuffle, in pieces, so f must be associative. It need not be commutative.
func (d Data[K, V]) Combine(f func(a, b V) V) Data[K, V] {
	return d.regroup(true, func(g *grouping[K, V]) { g.combine = f })
}

// Sort puts the keys in one order across all parts. Equal keys stay in input order.
// Without it, a shuffle orders the keys within each part.
func (d Data[K, V]) Sort() Data[K, V] {
	return d.regroup(false, func(g *grouping[K, V]) { g.ranged, g.partition = true, nil })
}

// PartitionBy sends each key to the part that f chooses, from 0 up to n.
func (d Data[K, V]) PartitionBy(f func(key K, n int) int) Data[K, V] {
	return d.regroup(false, func(g *grouping[K, V]) { g.ranged, g.partition = false, f })
}

// SortValues orders the values of each key by what f returns, which must be fit to be a key.
// Values that tie stay in input order.
func SortValues[K, V, O any](d Data[K, V], f func(V) O) Data[K, V] {
	orders := newCodec[O](d.flow.job, codec.KeyPart)
	return d.regroup(true, func(g *grouping[K, V]) {
		g.order = func(dst []byte, value V) []byte { return orders.Append(dst, f(value)) }
	})
}

func (d Data[K, V]) regroup(onValues bool, change func(*grouping[K, V])) Data[K, V] {
	newCodec[K](d.flow.job, codec.Key) // so that a mistake is shown at this line
	newCodec[V](d.flow.job, codec.Value)
	var g grouping[K, V]
	if old := d.grouping; old != nil {
		if g = *old; onValues && (g.combine != nil || g.order != nil) {
			d.flow, g.combine, g.order = d.settled(), nil, nil
		}
	}
	g.result = nil
	change(&g)
	return Data[K, V]{d.flow, &g}
}

// settled returns the flow of the data's records, behind the shuffle if one has been asked for.
func (d Data[K, V]) settled() *flow[K, V] {
	if d.grouping == nil {
		return d.flow
	}
	if d.grouping.result == nil {
		d.grouping.result = gather(d, passOn[K, V]).flow
	}
	return d.grouping.result
}

func newCodec[T any](j *Job, use codec.Use) *codec.Codec[T] {
	return checked(j, func() (*codec.Codec[T], error) { return codec.New[T](use) })
}

// An exchange is a grouping with the codecs for one edge into a shuffle, or for its reader.
type exchange[K, V any] struct {
	grouping[K, V]
	keys   *codec.Codec[K]
	values *codec.Codec[V]
}

func newExchange[K, V any](j *Job, g *grouping[K, V]) exchange[K, V] {
	var x exchange[K, V]
	if g != nil {
		x.grouping = *g
	}
	use := codec.Key
	if x.order != nil {
		use = codec.KeyPart
	}
	x.keys, x.values = newCodec[K](j, use), newCodec[V](j, codec.Value)
	return x
}

// send returns the function that puts records into the shuffle on an edge.
func (x exchange[K, V]) send(t *Task, e *edge) func(K, V) {
	slot, rules := t.stage.slots[e], x.rules()
	var key, encoded []byte
	if x.order != nil {
		w := t.attempt.Shuffle(slot, rules)
		return func(k K, value V) {
			key = x.keys.Append(key[:0], k)
			key = shuffle.EndGroupedKey(x.order(key, value), len(key))
			encoded = x.values.Append(encoded[:0], value)
			w.Add(simd.String(key), encoded)
		}
	}
	var add func(string, V)
	if x.combine != nil && x.values.Flat {
		add = task.Table(t.attempt, slot, rules, x.combine, x.values.AppendAt).Emitter()
	} else {
		w, values := t.attempt.Shuffle(slot, rules), x.values
		add = func(key string, value V) {
			encoded = values.Append(encoded[:0], value)
			w.Add(key, encoded)
		}
	}
	if direct, ok := any(add).(func(K, V)); ok { // a string is its own encoding
		return direct
	}
	return func(k K, value V) {
		key = x.keys.Append(key[:0], k)
		add(simd.String(key), value)
	}
}

func (x exchange[K, V]) rules() shuffle.Rules {
	rules := shuffle.Rules{Grouped: x.order != nil}
	if x.combine != nil {
		rules.Folder = &folder[V]{values: x.values, combine: x.combine}
	}
	if x.partition != nil {
		rules.Partition = func(encoded []byte, n int) int {
			key := x.keys.Decode(encoded)
			p := x.partition(key, n)
			if p < 0 || p >= n {
				panic(&plan.Failure{Blame: plan.UserCode, Message: fmt.Sprintf("PartitionBy chose part %d for key %v; the parts are 0 to %d", p, key, n-1)})
			}
			return p
		}
	}
	return rules
}

// A folder is a combiner as a shuffle.Folder.
type folder[V any] struct {
	values  *codec.Codec[V]
	combine func(a, b V) V
	total   V
}

func (f *folder[V]) Start(value []byte)       { f.total = f.values.Decode(value) }
func (f *folder[V]) Add(value []byte)         { f.total = f.combine(f.total, f.values.Decode(value)) }
func (f *folder[V]) Append(dst []byte) []byte { return f.values.AppendAt(dst, &f.total) }
