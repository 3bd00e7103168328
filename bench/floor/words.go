package main

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// letterMask has a bit for each ASCII letter among the first 64 bytes of b.
func letterMask(b []byte) (mask uint64) {
	b = b[:64]
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for i := 0; i < 64; i += 8 {
		x := (binary.LittleEndian.Uint64(b[i:]) | 0x20*ones) &^ highs
		in := (x + (0x80-'a')*ones) &^ (x + (0x7f-'z')*ones) & highs
		mask |= (in >> 7 * 0x0102040810204080 >> 56) << i
	}
	return mask
}

// countWords keeps frequent words in a small table that stays in cache. Each word
// goes there or to the big table's queue without a branch on which.
func countWords(data []byte, t *table) {
	const hotBits = 13
	hot := (*[1 << hotBits]slot)(hugeSlots(1 << 17))
	var edges [4096 + 64]int32
	for len(data) > 0 {
		size := len(data)
		if size > 4096 {
			size = bytes.LastIndexByte(data[:4096], '\n') + 1
		}
		chunk := data
		if len(chunk) < size+80 {
			chunk = append(bytes.Clone(chunk), make([]byte, 80)...)
		}
		n, carry := 0, uint64(0)
		for base := 0; base < size; base += 64 {
			m := letterMask(chunk[base:])
			if size-base < 64 {
				m &= 1<<(size-base) - 1
			}
			for e := m ^ (m<<1 | carry); e != 0; e &= e - 1 {
				edges[n] = int32(base + bits.TrailingZeros64(e))
				n++
			}
			carry = m >> 63
		}
		for i := 0; i+1 < n; i += 2 {
			at, length := int(edges[i]), int(edges[i+1]-edges[i])
			if length > 16 {
				t.long[string(chunk[at:at+length])]++
				continue
			}
			key := (*[16]byte)(chunk[at:])
			lo := binary.LittleEndian.Uint64(key[:]) & masks[length][0]
			hi := binary.LittleEndian.Uint64(key[8:]) & masks[length][1]
			p := &hot[hash(lo, hi)>>(44-hotBits)&(1<<hotBits-1)]
			miss := 0
			if (p.lo^lo)|(p.hi^hi) != 0 {
				miss = 1
			}
			if p.lo == 0 {
				p.lo, p.hi, miss = lo, hi, 0
			}
			p.sum += int64(1 - miss)
			t.queue[t.queued&(batch-1)] = slot{lo, hi, 1}
			if t.queued += miss; t.queued == batch {
				t.flush()
			}
		}
		data = data[size:]
	}
	for _, s := range hot {
		if s.lo != 0 {
			t.push(s)
		}
	}
}
