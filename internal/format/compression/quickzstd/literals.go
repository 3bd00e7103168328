package quickzstd

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/klauspost/compress/fse"
	"github.com/klauspost/compress/huff0"
)

// longestCode is the format's limit, in bits. Five codes fit between two flushes of a bitWriter.
const longestCode, codesPerFlush = 11, 5

// A literalsWriter writes the first section of a block. The library chooses a Huffman code and describes it. Counting
// and coding are done here, in two thirds of the library's time.
type literalsWriter struct {
	huffman huff0.Scratch
	weights fse.Scratch
	codes   [256]uint64
	widths  [256]uint8
}

// appendLiterals always uses the longest form of the section's header.
func (w *literalsWriter) appendLiterals(dst, literals []byte) ([]byte, error) {
	const longForm, headerSize = 3 << 2, 5
	header := uint64(len(literals))<<4 | longForm
	coded, err := w.appendCoded(append(dst, make([]byte, headerSize)...), literals)
	switch {
	case errors.Is(err, huff0.ErrIncompressible):
		return append(binary.LittleEndian.AppendUint64(dst, header|raw)[:len(dst)+3], literals...), nil
	case errors.Is(err, huff0.ErrUseRLE):
		return append(binary.LittleEndian.AppendUint64(dst, header|repeated)[:len(dst)+3], literals[0]), nil
	case err != nil:
		return dst, err
	}
	header |= uint64(len(coded)-len(dst)-headerSize)<<22 | compressed
	copy(coded[len(dst):][:headerSize], binary.LittleEndian.AppendUint64(nil, header))
	return coded, nil
}

// appendCoded appends the description of a code, the sizes of three streams, and four streams.
func (w *literalsWriter) appendCoded(dst, literals []byte) (_ []byte, err error) {
	const fewestCoded, overhead = 64, 12
	if len(literals) < fewestCoded {
		return nil, huff0.ErrIncompressible
	}
	counts, description := countBytes(literals), len(dst)
	if err = w.huffman.BuildCTable(&counts); err != nil {
		return nil, err
	} else if dst, err = w.huffman.AppendTable(dst); err != nil {
		return nil, err
	} else if len(dst)-description+w.huffman.EstimateSize(&counts)+overhead >= len(literals)-len(literals)/64 {
		return nil, huff0.ErrIncompressible
	} else if err = w.readCode(dst[description:]); err != nil {
		return nil, err
	}
	sizes, quarter := len(dst), (len(literals)+3)/4
	dst = append(dst, make([]byte, 3*2)...)
	for i := range 4 {
		start, stream := len(dst), literals[i*quarter:min((i+1)*quarter, len(literals))]
		out := newBitWriter(dst, len(stream)*longestCode/8+8)
		for len(stream)%codesPerFlush != 0 {
			out, stream = w.put(out, stream[len(stream)-1]), stream[:len(stream)-1]
		}
		out = out.flush()
		w.putLiterals(&out, stream)
		if dst = out.put(1, 1).end(); i < 3 {
			binary.LittleEndian.PutUint16(dst[sizes+2*i:], uint16(len(dst)-start))
		}
	}
	return dst, nil
}

// countBytes counts in four tables, so that a repeated byte does not wait for its own count.
func countBytes(data []byte) (counts [256]uint32) {
	var some [4][256]uint32
	for ; len(data) >= 8; data = data[8:] {
		some[0][data[0]]++
		some[1][data[1]]++
		some[2][data[2]]++
		some[3][data[3]]++
		some[0][data[4]]++
		some[1][data[5]]++
		some[2][data[6]]++
		some[3][data[7]]++
	}
	for _, b := range data {
		some[0][b]++
	}
	for b := range counts {
		counts[b] = some[0][b] + some[1][b] + some[2][b] + some[3][b]
	}
	return counts
}

// readCode sets the codes from their description, as a decoder does. That has the weight of each byte but the last,
// whose weight makes the total a power of two.
func (w *literalsWriter) readCode(description []byte) (err error) {
	const plain = 128
	var weights []byte
	if description[0] >= plain {
		for i := range int(description[0]) - plain + 1 {
			weights = append(weights, description[1+i/2]>>(4*(1-i%2))&15)
		}
	} else if weights, err = fse.Decompress(description[1:], &w.weights); err != nil {
		return err
	}
	var total uint
	for _, weight := range weights {
		total += 1 << weight >> 1
	}
	longest := bits.Len(total)
	weights = append(weights, uint8(bits.Len(1<<longest-total)))

	// The codes are in the order of their weights, and then of their bytes. next has them extended to the longest.
	var next [longestCode + 2]uint64
	for _, weight := range weights {
		next[weight+1] += 1 << weight >> 1
	}
	for weight := range longest {
		next[weight+1] += next[weight]
	}
	for b, weight := range weights {
		if weight > 0 {
			w.codes[b], w.widths[b] = next[weight]>>(weight-1), uint8(longest+1)-weight
			next[weight] += 1 << (weight - 1)
		}
	}
	return nil
}

func (w *literalsWriter) put(out bitWriter, b byte) bitWriter {
	return bitWriter{out.buffer, out.at, out.pending | w.codes[b]<<(out.count&63), out.count + w.widths[b]}
}

// putLiteralsPlain takes a multiple of codesPerFlush. It goes from the last to the first, since a decoder reads the
// bits backwards.
func (w *literalsWriter) putLiteralsPlain(to *bitWriter, literals []byte) {
	out := *to
	for end := len(literals); end >= codesPerFlush; end -= codesPerFlush {
		some := (*[codesPerFlush]byte)(literals[end-codesPerFlush:])
		out = w.put(w.put(w.put(w.put(w.put(out, some[4]), some[3]), some[2]), some[1]), some[0]).flush()
	}
	*to = out
}
