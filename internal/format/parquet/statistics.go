package parquet

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/quern-mr/quern/internal/column"
	"github.com/quern-mr/quern/internal/column/field"
	"github.com/quern-mr/quern/internal/column/schema"
	"github.com/quern-mr/quern/internal/exec/lazy"
)

// signedWriters matches the writers that compared all values as signed, and bytes wrongly, whatever order their files
// claim.
var signedWriters = lazy.Regexp(`^parquet-cpp version|^parquet-mr($| \(| version 1\.[0-9]\.)`)

// Bounds returns what the footer says of a path in a row group. It reads nothing more of the file.
func (f *File) Bounds(group int, path field.Path) (column.Bounds, bool) {
	leaf, steps := f.root.locate(path)
	// The statistics do not count JSON's own nulls.
	if leaf == nil || len(steps) > 0 || !leaf.isLeaf() || leaf.typ.Kind == schema.JSON {
		return column.Bounds{}, false
	}
	b := column.Bounds{Rows: f.groups[group].Rows, Nulls: -1}
	var signed, typed [2][]byte // the older pair, and the newer
	r := &thriftReader{data: f.chunks[group][leaf.index].statistics}
	r.fields(func(id int) {
		switch id {
		case 1, 2:
			signed[2-id] = r.bytes()
		case 3:
			if nulls := r.number(); nulls >= 0 && nulls <= b.Rows {
				b.Nulls = nulls
			}
		case 5, 6:
			typed[6-id] = r.bytes()
		}
	})
	isSigned := leaf.isStoredAsWords() && !leaf.typ.Unsigned
	switch {
	case r.err != nil || leaf.typ.Kind == schema.Null:
		return column.Bounds{}, false
	// These types have no order.
	case leaf.physical == format.Int96 || leaf.typ.Kind == schema.Interval || leaf.typ.Annotation != nil:
	case typed[0] != nil && leaf.index < len(f.ordered) && f.ordered[leaf.index] && (isSigned || !f.onlySigned):
		b.Range = rangeOf(leaf, typed)
	case isSigned:
		b.Range = rangeOf(leaf, signed)
	}
	if b.Range != nil && b.Nulls == b.Rows { // the two contradict each other
		return column.Bounds{}, false
	}
	return b, true
}

// rangeOf decodes a least and a greatest value. It returns nil unless they make sense.
func rangeOf(leaf *node, pair [2][]byte) *column.Vector {
	var plain []byte
	for _, stored := range pair {
		if stored == nil || leaf.physical != format.ByteArray && len(stored) != max(leaf.width, 1) {
			return nil
		} else if leaf.physical == format.ByteArray {
			plain = binary.LittleEndian.AppendUint32(plain, uint32(len(stored)))
		}
		plain = append(plain, stored...)
	}
	if leaf.physical == format.Boolean {
		plain = []byte{plain[0]&1 | plain[1]<<1}
	}
	d, v := decoder{leaf: leaf}, &column.Vector{}
	if d.start(format.Plain, &stream{data: plain}, 2) != nil || d.decode(v, 2) != nil || !isInOrder(v) {
		return nil
	}
	for i, x := range v.Floats {
		if x == 0 { // a bound of zero covers both -0 and +0
			v.Floats[i] = math.Copysign(0, float64(2*i-1))
		}
	}
	return v
}

func isInOrder(v *column.Vector) bool {
	switch {
	case len(v.Floats) > 0:
		return v.Floats[0] <= v.Floats[1] // and neither is NaN
	case len(v.Ints) > 0 && v.Type.Unsigned:
		return uint64(v.Ints[0]) <= uint64(v.Ints[1])
	case len(v.Ints) > 0:
		return v.Ints[0] <= v.Ints[1]
	case v.Type.Kind == schema.Decimal && v.Texts[0][0] != v.Texts[1][0]:
		return int8(v.Texts[0][0]) < int8(v.Texts[1][0])
	}
	return v.Texts[0] <= v.Texts[1]
}
