// Package quickzstd writes Zstandard frames (RFC 8878) of data that is whole in memory, as a page of Parquet is.
//
// The library's fastest level spends most of its time on branches that a processor cannot predict, and does not
// compress floats. This encoder looks up every position without a branch. On prose it is much faster, and its output
// is smaller. The output is the same on every machine.
package quickzstd

import "encoding/binary"

const (
	magic     = 0xfd2fb528
	blockSize = 128 << 10
	// No match crosses the start of a segment, so a decoder needs to hold only one.
	segmentLog  = 22
	segmentSize = 1 << segmentLog
)

// The types of a block, and of its literals.
const (
	raw        = 0
	repeated   = 1
	compressed = 2
)

// An Encoder is not safe for concurrent use. Its zero value is ready to use.
type Encoder struct {
	matcher
	sequenceWriter
	literalsWriter
}

// Append appends a frame with src, which must be under 4 GiB.
func (e *Encoder) Append(dst, src []byte) ([]byte, error) {
	const hasSize, singleSegment = 2 << 6, 1 << 5
	if dst = binary.LittleEndian.AppendUint32(dst, magic); len(src) <= segmentSize {
		dst = append(dst, hasSize|singleSegment)
	} else {
		dst = append(dst, hasSize, (segmentLog-10)<<3)
	}
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(src)))
	for at := 0; at == 0 || at < len(src); at += blockSize {
		start := at &^ (segmentSize - 1)
		if at == start {
			e.restart(src[start:min(start+segmentSize, len(src))])
		}
		var err error
		if dst, err = e.appendBlock(dst, at-start, min(at+blockSize, len(src))-start, at+blockSize >= len(src)); err != nil {
			return dst, err
		}
	}
	return dst, nil
}

func (e *Encoder) appendBlock(dst []byte, from, to int, last bool) ([]byte, error) {
	literals, sequences := e.match(from, to)
	body, kind := len(dst)+3, compressed
	dst, err := e.appendLiterals(append(dst, 0, 0, 0), literals)
	if dst = e.appendSequences(dst, sequences); len(dst)-body >= to-from {
		dst, kind = append(dst[:body], e.src[from:to]...), raw
	}
	header := (len(dst)-body)<<3 | kind<<1
	if last {
		header |= 1
	}
	dst[body-3], dst[body-2], dst[body-1] = byte(header), byte(header>>8), byte(header>>16)
	return dst, err
}
