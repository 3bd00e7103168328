package quickzstd

import (
	"math/bits"
	"slices"
)

const (
	maxSymbols = 64
	maxStates  = 512
)

type histogram [maxSymbols]uint32

// An fseTable encodes symbols by finite state entropy. Each symbol has a share of the states in proportion to its
// count. A step moves to one of those, and emits the low bits of the previous state. States are numbered from the size
// of the table.
type fseTable struct {
	log uint8 // log2 of the table's size, or 0 if there is only one symbol
	// states lists the states, grouped by symbol.
	states  [maxStates]uint16
	symbols [maxSymbols]fseSymbol
}

type fseSymbol struct {
	widthBias uint32 // added to a state, gives the bits of a step above the lowest 16
	placeBias uint16 // added to what is left of the state, gives the next one's place in states
	first     uint16
}

func (t *fseTable) mode() byte {
	if t.log == 0 {
		return repeated
	}
	return compressed
}

func (t *fseTable) start(symbol uint8) uint32 { return uint32(t.states[t.symbols[symbol].first]) }

func (t *fseTable) step(state uint32, symbol uint8) (width uint8, next uint32) {
	s := &t.symbols[symbol%maxSymbols]
	width = uint8((state + s.widthBias) >> 16)
	return width, uint32(t.states[(uint16(state>>(width&31))+s.placeBias)%maxStates])
}

// build makes the table for some counts, and appends its description.
func (t *fseTable) build(dst []byte, counts *histogram, total, maxLog int) []byte {
	if only := slices.Index(counts[:], uint32(total)); only >= 0 {
		*t = fseTable{}
		return append(dst, byte(only))
	}
	t.log = uint8(min(max(bits.Len(uint(total))-2, bits.Len(maxSymbols-1)), maxLog))
	size := 1 << t.log
	shares := sharesOf(counts, total, size)

	var owners [maxStates]uint8
	var places [maxSymbols]int
	state, place := 0, 0
	for symbol, share := range shares {
		for range share {
			owners[state], state = uint8(symbol), (state+size/2+size/8+3)%size
		}
		if s := &t.symbols[symbol]; share > 0 {
			most := int(t.log) + 1 - bits.Len(uint(share-1))
			s.widthBias, s.placeBias, s.first = uint32(most<<16-share<<most), uint16(place-share), uint16(place)
		}
		places[symbol], place = place, place+share
	}
	for state, symbol := range owners[:size] {
		t.states[places[symbol]] = uint16(size + state)
		places[symbol]++
	}
	return appendShares(dst, shares[:], t.log)
}

// sharesOf divides the states so that each symbol which occurs has one at least.
func sharesOf(counts *histogram, total, size int) (shares [maxSymbols]int) {
	spare := size
	for symbol, count := range counts {
		if count > 0 {
			shares[symbol] = max((int(count)*size+total/2)/total, 1)
			spare -= shares[symbol]
		}
	}
	for spare != 0 {
		largest := &shares[slices.Index(shares[:], slices.Max(shares[:]))]
		change := max(spare, -*largest/2)
		*largest, spare = *largest+change, spare-change
	}
	return shares
}

// appendShares appends the description of a table. Each share takes only as many bits as the remaining states require,
// and runs of zeros are counted.
func appendShares(dst []byte, shares []int, log uint8) []byte {
	const leastLog = 5
	out := newBitWriter(dst, 2*maxSymbols).put(uint32(log-leastLog), 4)
	for left := 1<<log + 1; left > 1; shares = shares[1:] {
		share, width := shares[0], bits.Len(uint(left))
		value, short := share+1, 1<<width-1-left
		if value < short {
			width--
		} else if value >= 1<<(width-1) {
			value += short
		}
		if out, left = out.put(uint32(value), uint8(width)).flush(), left-share; share > 0 {
			continue
		}
		zeros := slices.IndexFunc(shares[1:], func(share int) bool { return share > 0 })
		for shares = shares[zeros:]; zeros >= 0; zeros -= 3 {
			out = out.put(uint32(min(zeros, 3)), 2).flush()
		}
	}
	return out.end()
}
