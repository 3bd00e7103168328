package quickzstd

import (
	"encoding/binary"
	"math/bits"
)

const (
	// shortestMatch is the length that gave the smallest pages of text. On floats, 4 gives pages that are 5% smaller.
	shortestMatch = 6

	tableLog = 16
	tagBits  = 32 - segmentLog
	tagShift = 32 - tableLog - tagBits
	// A src of more than largePage gets only largeSlots, since both must share the processor's cache. That takes a tenth
	// off the time for prose, and adds 2% to its size.
	largePage, largeSlots = 512 << 10, 44 << 10
	// A span is the positions that are looked up together, and a stretch those of them that have their bits in one word.
	span, stretch = 256, 64
	// margin is how far past a span there must be bytes, for loads of several at once.
	margin = 32
)

// A sequence is some literals, and then a match.
type sequence struct {
	literals uint32
	length   uint32 // less 3, as it is coded
	offset   uint32 // plus 3, or 1 for that of the sequence before
}

// A matcher finds the sequences of a segment's blocks, greedily.
type matcher struct {
	src []byte
	// table has the latest position of each hash, above a tag with more bits of that hash. A small src uses only a part of
	// it, so that there is less to clear.
	table *[1 << tableLog]uint32
	slots uint16

	candidates

	// These are the block's so far. next is the first byte that no sequence has.
	literals           []byte
	sequences          []sequence
	next, lastDistance int
}

func (m *matcher) restart(src []byte) {
	if m.table == nil {
		m.table, m.literals = new([1 << tableLog]uint32), make([]byte, 0, blockSize+margin)
		m.sequences = make([]sequence, 0, blockSize/shortestMatch)
	}
	if m.src, m.slots = src, uint16(min(2*len(src), len(m.table)-1)); len(src) > largePage {
		m.slots = largeSlots
	}
	clear(m.table[:m.slots])
}

func load(src []byte, at int) uint64 { return binary.LittleEndian.Uint64(src[at : at+8 : at+8]) }

// A position's hash is the first four bytes of its shortest match times one factor, plus the last four times another.
const firstFactor, lastFactor = 0x9e3779b1, 0x85ebca77

// candidates are where matches are likely to start in a span.
type candidates struct {
	// found has a bit for each position. If that is set, the match's distance is in distances, above the tag's bits.
	found     [span / stretch]uint64
	distances [span + 1]uint32 // lookUp may read one more
}

// lookUpPlain enters the positions of a span in the table, and finds its candidates.
func (m *matcher) lookUpPlain(at int) {
	table, slots, position := m.table[:], uint32(m.slots), uint32(at)<<tagBits
	for s := range m.found {
		here, out := (*[stretch + 8]byte)(m.src[at+s*stretch:]), (*[stretch]uint32)(m.distances[s*stretch:])
		var found uint64
		for i := range stretch {
			word := binary.LittleEndian.Uint64(here[i:])
			hash := uint32(word)*firstFactor + uint32(word>>(8*(shortestMatch-4)))*lastFactor
			slot, entry := uint16(hash>>tableLog*slots>>tableLog), position|hash>>tagShift&(1<<tagBits-1)
			distance := entry - table[slot]
			table[slot], out[i], position = entry, distance, position+1<<tagBits
			_, sameTag := bits.Sub64(uint64(distance<<segmentLog), 1, 0)
			found, _ = bits.Add64(found, found, sameTag)
		}
		m.found[s] = bits.Reverse64(found)
	}
}

// choosePlain adds a sequence for each candidate of a span that is a match, and that no earlier one covers. No match
// goes past the end of src.
func (m *matcher) choosePlain(at int, src []byte) {
	for s, found := range m.found {
		first := at + s*stretch
		for found &= ^uint64(0) << max(m.next-first, 0); found != 0; {
			i := bits.TrailingZeros64(found)
			start, distance := first+i, int(m.distances[s*stretch+i]>>tagBits)
			length := commonPrefix(src[start:], src[start-distance:])
			if length < shortestMatch {
				found &= found - 1
				continue
			}
			// The table keeps only the latest position of a hash, so the match may have begun earlier.
			before := 0
			if start-distance >= 8 {
				before = min(bits.LeadingZeros64(load(src, start-8)^load(src, start-distance-8))/8, start-m.next)
			}
			count, coded := start-before-m.next, distance+3
			if distance == m.lastDistance && count > 0 {
				coded = 1
			}
			m.literals = append(m.literals, src[m.next:][:count]...)
			m.sequences = append(m.sequences, sequence{uint32(count), uint32(before + length - 3), uint32(coded)})
			m.next, m.lastDistance = start+length, distance
			found &= ^uint64(0) << (m.next - first)
		}
	}
}

// match returns the sequences of a block, and all its literals. They are valid until the next call.
func (m *matcher) match(from, to int) (literals []byte, sequences []sequence) {
	m.literals, m.sequences, m.next, m.lastDistance = m.literals[:0], m.sequences[:0], from, 0
	for at, misses := max(from, 1), 0; at+span+margin <= to; {
		if m.lookUp(at); m.found == [len(m.found)]uint64{} { // after a long run without a match, skip ahead faster
			misses++
			at += span * (1 + misses/2)
			continue
		}
		m.choose(at, m.src[:to])
		at, misses = max(at+span, m.next), 0
	}
	if len(m.sequences) == 0 {
		return m.src[from:to], nil
	}
	return append(m.literals, m.src[m.next:to]...), m.sequences
}

// commonPrefix returns the length of the common prefix. b must be at least as long as a.
func commonPrefix(a, b []byte) (n int) {
	for ; n+8 <= len(a); n += 8 {
		if differing := load(a, n) ^ load(b, n); differing != 0 {
			return n + bits.TrailingZeros64(differing)/8
		}
	}
	for n < len(a) && a[n] == b[n] {
		n++
	}
	return n
}
