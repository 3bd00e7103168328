package quickzstd

import (
	"math/bits"
	"slices"
)

// A lengthCode turns a length into a symbol, which some of its low bits follow.
type lengthCode struct {
	short [128]uint8
	// long is added to the bit length of a length that is past short, to give its symbol.
	long  int
	extra [maxSymbols]uint8
}

// newLengthCode takes how many symbols have no extra bits, and the extra bits of the others.
func newLengthCode(plain int, extra ...uint8) (c lengthCode) {
	copy(c.extra[plain:], extra)
	symbol := 0
	for length := 0; length < len(c.short); symbol++ {
		for range 1 << c.extra[symbol] {
			c.short[length], length = uint8(symbol), length+1
		}
	}
	c.long = symbol - bits.Len(uint(len(c.short)))
	return c
}

func (c *lengthCode) symbol(length uint32) uint8 {
	if length < uint32(len(c.short)) {
		return c.short[length]
	}
	return uint8(bits.Len32(length) + c.long)
}

var (
	literalsCode = newLengthCode(16, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)
	matchCode    = newLengthCode(32, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)
)

// A sequenceWriter writes the last section of a block.
type sequenceWriter struct {
	literalsTable, offsetTable, matchTable fseTable
	symbols                                []symbols
}

type symbols struct{ literals, offset, match, _ uint8 }

func (w *sequenceWriter) appendSequences(dst []byte, sequences []sequence) []byte {
	const twoBytes = 0x80
	switch n := len(sequences); {
	case n == 0:
		return append(dst, 0)
	case n < twoBytes:
		dst = append(dst, byte(n))
	default: // a block never has enough matches to need the form with three bytes
		dst = append(dst, byte(n>>8)+twoBytes, byte(n))
	}
	var literals, offsets, matches histogram
	w.symbols = slices.Grow(w.symbols[:0], len(sequences))[:len(sequences)]
	for i, s := range sequences {
		l, o, m := literalsCode.symbol(s.literals), uint8(bits.Len32(s.offset)-1), matchCode.symbol(s.length)
		w.symbols[i] = symbols{literals: l, offset: o, match: m}
		literals[l%maxSymbols]++
		offsets[o%maxSymbols]++
		matches[m%maxSymbols]++
	}
	modes := len(dst)
	dst = w.literalsTable.build(append(dst, 0), &literals, len(sequences), 9)
	dst = w.offsetTable.build(dst, &offsets, len(sequences), 8)
	dst = w.matchTable.build(dst, &matches, len(sequences), 9)
	dst[modes] = w.literalsTable.mode()<<6 | w.offsetTable.mode()<<4 | w.matchTable.mode()<<2
	return w.appendStream(dst, sequences)
}

// appendStream goes from the last sequence to the first, since a decoder reads the bits backwards.
func (w *sequenceWriter) appendStream(dst []byte, sequences []sequence) []byte {
	const mostBytes = 11 // of a sequence
	out, last := newBitWriter(dst, mostBytes*len(sequences)+8), w.symbols[len(sequences)-1]
	s := states{
		literals: w.literalsTable.start(last.literals), offset: w.offsetTable.start(last.offset),
		match: w.matchTable.start(last.match),
	}
	w.putAll(&out, &s, sequences)
	out = out.put(s.match, w.matchTable.log).put(s.offset, w.offsetTable.log).put(s.literals, w.literalsTable.log)
	return out.put(1, 1).end()
}

// states are those of the three tables.
type states struct{ literals, offset, match uint32 }

// putAllPlain writes at least one sequence, and leaves the states that a decoder begins with.
func (w *sequenceWriter) putAllPlain(to *bitWriter, st *states, sequences []sequence) {
	out, all, literals, offset, match := *to, w.symbols[:len(sequences)], st.literals, st.offset, st.match
	for i := len(sequences) - 1; ; {
		s, symbols := &sequences[i], all[i]
		out = out.put(s.literals, literalsCode.extra[symbols.literals%maxSymbols])
		out = out.put(s.length, matchCode.extra[symbols.match%maxSymbols]).put(s.offset, symbols.offset).flush()
		if i--; i < 0 {
			break
		}
		symbols = all[i]
		offsetBits, nextOffset := w.offsetTable.step(offset, symbols.offset)
		matchBits, nextMatch := w.matchTable.step(match, symbols.match)
		literalsBits, nextLiterals := w.literalsTable.step(literals, symbols.literals)
		out = out.put(offset, offsetBits).put(match, matchBits).put(literals, literalsBits).flush()
		literals, offset, match = nextLiterals, nextOffset, nextMatch
	}
	*to, *st = out, states{literals, offset, match}
}
