package arrow

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/quern-mr/quern/internal/column"
	"github.com/quern-mr/quern/internal/column/schema"
	"github.com/quern-mr/quern/internal/column/unsafecast"
)

// A Writer gathers rows of vectors into record batches.
type Writer struct {
	schema  []byte
	names   []string
	columns []*array
	rows    int
	// These describe the batch that is being flushed. nodes has each array's counts of rows and nulls, and spans has each
	// buffer's offset and size.
	nodes, spans []int
	buffers      [][]byte
	bodySize     int
}

// NewWriter returns a writer with a column for each field of a struct. The columns get the types that Carried gives.
func NewWriter(rows *schema.Type) *Writer {
	rows = Carried(rows)
	w := &Writer{schema: EncodeSchema(rows)}
	for _, f := range rows.Fields {
		w.names, w.columns = append(w.names, f.Name), append(w.columns, newArray(f.Type))
	}
	return w
}

// Rows returns how many rows have been added since the last Flush.
func (w *Writer) Rows() int { return w.rows }

// Size returns about how many bytes those rows take.
func (w *Writer) Size() (size int) {
	for _, a := range w.columns {
		size += a.size()
	}
	return size
}

// Add copies some rows. On a value that Arrow cannot hold it fails with a *column.RowError, and drops the whole batch.
func (w *Writer) Add(columns []*column.Vector, from, to int) error {
	for i, a := range w.columns {
		if fault := a.add(columns[i], from, to); fault != nil {
			w.reset()
			fault.Err = fmt.Errorf("%s: %w", w.names[i], fault.Err)
			return fault
		}
	}
	w.rows += to - from
	return nil
}

// Flush returns a stream that has the schema and one batch of the rows, and starts the next batch. The stream is in
// parts, so that no column is copied. They are valid until the next call of Add or Flush.
func (w *Writer) Flush() (stream [][]byte) {
	w.nodes, w.spans, w.buffers, w.bodySize = w.nodes[:0], w.spans[:0], w.buffers[:0], 0
	for _, a := range w.columns {
		w.addArray(a)
	}
	header := tableOf(number(w.rows), structs(w.nodes), structs(w.spans))
	stream = [][]byte{w.schema, appendHeader(nil, headerBatch, header, number(w.bodySize))}
	padding := make([]byte, 7)
	for _, buffer := range w.buffers {
		stream = append(stream, buffer, padding[:-len(buffer)&7])
	}
	w.reset()
	return stream
}

func (w *Writer) reset() {
	w.rows = 0
	for _, a := range w.columns {
		a.reset()
	}
}

// addArray notes the node and the buffers of an array and of its children, in the order that Arrow prescribes.
func (w *Writer) addArray(a *array) {
	w.nodes = append(w.nodes, a.rows, len(a.nulls))
	switch a.typ.Kind {
	case schema.Null:
	case schema.Bool:
		w.addBuffers(a.validity(), packBits(a.data))
	case schema.Map: // Arrow puts a map's keys and values in a struct
		w.addBuffers(a.validity(), a.offsets, nil)
		w.nodes = append(w.nodes, a.children[0].rows, 0)
	default:
		if w.addBuffers(a.validity()); a.offsets != nil {
			w.addBuffers(a.offsets)
		}
		if a.children == nil {
			w.addBuffers(a.data)
		}
	}
	for _, child := range a.children {
		w.addArray(child)
	}
}

func (w *Writer) addBuffers(buffers ...[]byte) {
	for _, buffer := range buffers {
		w.spans, w.buffers = append(w.spans, w.bodySize, len(buffer)), append(w.buffers, buffer)
		w.bodySize += (len(buffer) + 7) &^ 7
	}
}

// An array is the values of one column in Arrow's layout, except that its bitmaps are not packed until Flush.
type array struct {
	typ           *schema.Type
	width         int
	rows          int
	nulls         []uint32
	offsets, data []byte // offsets is nil if the type has none
	children      []*array
	flat          column.Vector
}

func newArray(t *schema.Type) *array {
	a := &array{typ: t, width: widthOf(t)}
	storage := column.StorageOf(t)
	if storage == column.InTexts && a.width == 0 || storage == column.InLists && t.Length == 0 {
		a.offsets = make([]byte, 4)
	}
	for _, child := range column.ChildTypes(t) {
		a.children = append(a.children, newArray(child))
	}
	return a
}

func (a *array) reset() {
	a.rows, a.nulls, a.data, a.offsets = 0, a.nulls[:0], a.data[:0], a.offsets[:min(len(a.offsets), 4)]
	for _, child := range a.children {
		child.reset()
	}
}

func (a *array) size() int {
	size := len(a.offsets) + len(a.data)
	for _, child := range a.children {
		size += child.size()
	}
	return size
}

func (a *array) validity() []byte {
	if len(a.nulls) == 0 {
		return nil
	}
	bits := make([]byte, (a.rows+7)/8)
	for i := range bits {
		bits[i] = 0xff
	}
	for _, row := range a.nulls {
		bits[row/8] &^= 1 << (row % 8)
	}
	return bits
}

func packBits(bools []byte) []byte {
	bits := make([]byte, (len(bools)+7)/8)
	for i, set := range bools {
		bits[i/8] |= set << (i % 8)
	}
	return bits
}

// extend makes room for n more values of a fixed width, and returns that room.
func (a *array) extend(n, width int) []byte {
	start := len(a.data)
	a.data = column.Resize(a.data, start+n*width)
	return a.data[start:]
}

func (a *array) add(v *column.Vector, from, to int) *column.RowError {
	v = v.Flat(&a.flat)
	for row := from; row < to && !v.Full(); row++ {
		if v.None(row) {
			a.nulls = append(a.nulls, uint32(a.rows+row-from))
		}
	}
	a.rows += to - from
	switch column.StorageOf(v.Type) {
	case column.InInts:
		width := max(a.width, 1)
		putInts(a.extend(to-from, width), v.Ints[from:to], width)
	case column.InFloats:
		putFloats(a.extend(to-from, a.width), v.Floats[from:to], a.width)
	case column.InTexts:
		return a.addTexts(v, from, to)
	case column.InLists:
		return a.addLists(v, from, to)
	case column.InStructs:
		for i, child := range a.children {
			if fault := child.add(v.Children[i], from, to); fault != nil {
				return fault
			}
		}
	}
	return nil
}

func (a *array) addTexts(v *column.Vector, from, to int) *column.RowError {
	if a.width == 0 {
		for _, text := range v.Texts[from:to] {
			if len(text) > cap(a.data)-len(a.data) { // append's smaller steps would copy a large batch five times
				a.data = slices.Grow(a.data, len(text)+min(len(a.data), 16<<20))
			}
			a.data = append(a.data, text...)
			a.offsets = binary.LittleEndian.AppendUint32(a.offsets, uint32(len(a.data)))
		}
		return nil
	}
	for row := from; row < to; row++ {
		switch dst, text := a.extend(1, a.width), v.Texts[row]; {
		case v.None(row):
			clear(dst)
		case a.typ.Kind == schema.Decimal:
			reverse(dst, unsafecast.Bytes(text), text[0])
		case a.typ.Kind == schema.Timestamp:
			seconds, nanos := column.Int96Moment(text)
			if limit := int64(math.MaxInt64) / 1e9; seconds < -limit || seconds >= limit {
				return &column.RowError{Row: row, Err: errors.New("nanoseconds in Arrow hold only the years 1678 to 2261")}
			}
			binary.LittleEndian.PutUint64(dst, uint64(seconds*1e9+nanos))
		default:
			copy(dst, text)
		}
	}
	return nil
}

// reverse turns a big-endian number into a little-endian one of another width. It extends the sign bit of top.
func reverse(dst, src []byte, top byte) {
	for i := range dst {
		if dst[i] = byte(int8(top) >> 7); i < len(src) {
			dst[i] = src[len(src)-1-i]
		}
	}
}

func (a *array) addLists(v *column.Vector, from, to int) *column.RowError {
	if a.typ.Length == 0 {
		base := uint32(a.children[0].rows) - v.Offsets[from]
		for _, end := range v.Offsets[from+1 : to+1] {
			a.offsets = binary.LittleEndian.AppendUint32(a.offsets, base+end)
		}
		return a.addElements(v, from, to)
	}
	for row := from; row < to; row++ {
		n := int(v.Offsets[row+1] - v.Offsets[row])
		if n == a.typ.Length {
			continue
		} else if !v.None(row) {
			err := fmt.Errorf("a list has %d values, and its type says %d", n, a.typ.Length)
			return &column.RowError{Row: row, Err: err}
		} else if fault := a.addElements(v, from, row); fault != nil {
			return fault
		}
		a.children[0].addNulls(a.typ.Length) // in a list of fixed size, a null has its elements too
		from = row + 1
	}
	return a.addElements(v, from, to)
}

func (a *array) addElements(v *column.Vector, from, to int) *column.RowError {
	for i, child := range a.children {
		if fault := child.add(v.Children[i], int(v.Offsets[from]), int(v.Offsets[to])); fault != nil {
			for int(v.Offsets[from+1]) <= fault.Row {
				from++
			}
			fault.Row = from
			return fault
		}
	}
	return nil
}

func (a *array) addNulls(n int) {
	var nulls column.Vector
	nulls.Reset(a.typ)
	for range n {
		nulls.AddNull()
	}
	_ = a.add(&nulls, 0, n) // nulls cannot fail
}
