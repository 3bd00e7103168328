package quickzstd

import (
	"encoding/binary"
	"slices"
)

// A bitWriter is a value, so that it stays in registers. It holds 56 bits between flushes.
type bitWriter struct {
	buffer  *[]byte
	at      int
	pending uint64
	count   uint8
}

func newBitWriter(dst []byte, most int) bitWriter {
	return bitWriter{buffer: new(slices.Grow(dst, most+8)[:len(dst)+most+8]), at: len(dst)}
}

var lowBits = func() (masks [256]uint32) {
	for width := range 32 {
		masks[width] = 1<<width - 1
	}
	return masks
}()

// put adds the low bits of a value.
func (w bitWriter) put(value uint32, width uint8) bitWriter {
	return bitWriter{w.buffer, w.at, w.pending | uint64(value&lowBits[width])<<(w.count&63), w.count + width}
}

func (w bitWriter) flush() bitWriter {
	binary.LittleEndian.PutUint64((*w.buffer)[w.at:w.at+8:w.at+8], w.pending)
	return bitWriter{w.buffer, w.at + int(w.count/8), w.pending >> (w.count & 56), w.count & 7}
}

// end pads the last byte.
func (w bitWriter) end() []byte {
	w = w.flush()
	return (*w.buffer)[:w.at+int(min(w.count, 1))]
}
