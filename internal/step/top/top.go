// Package top keeps the first few records of each group in an order, as they pass, so that the rest need never be
// sorted. It works in memory that it is given, and knows nothing of vectors, tasks or files.
package top

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"runtime"
	"slices"

	"github.com/quern-mr/quern/internal/column/unsafecast"
)

// A slot stands for a record in its group's heap. Its rank decides most comparisons, so the record is seldom read.
type slot struct {
	rank     uint64
	at, room uint32 // the record's place, and the most that its key and value may take there
}

// A header comes before a record's key and value.
type header struct {
	arrival       uint32 // breaks ties
	keySize, size uint32
}

const (
	slotSize, barSize, countSize, headerSize = 16, 8, 4, 12
	// Up to cachedSlots slots fit the processor's L2 cache with their records.
	cachedSlots = 1 << 13
)

// GroupSize returns the memory that a group takes without its records.
func GroupSize(most int) int { return barSize + countSize + min(most, math.MaxInt32)*slotSize }

// Heaps hold the first records of some groups, which are numbered from 0. No key may be a prefix of another. Each group
// has a binary heap of slots, whose root is the record that comes last.
type Heaps struct {
	most   uint32
	stride uint32 // slots for each group: most, if there is room
	slots  []slot
	// bars has the greatest rank that each group may take: its root's, once it is full. They are apart from the slots so
	// that more of them fit the cache.
	bars     []uint64
	counts   []uint32
	records  []byte
	arrivals uint32

	rows, offsets []uint32
}

// New returns a heap of up to most records for each of some groups. The memory must be under 2 GiB, and aligned to 8
// bytes.
func New(memory []byte, groups int, most int) *Heaps {
	stride := max(min(most, len(memory)/2/slotSize/groups), 1)
	bars, fixed := groups*stride*slotSize, groups*GroupSize(stride)
	counts := bars + groups*barSize
	return &Heaps{
		most: uint32(min(uint64(most), math.MaxUint32)), stride: uint32(stride),
		slots:   unsafecast.Slice[slot](memory[:bars]),
		bars:    unsafecast.Slice[uint64](memory[bars:counts]),
		counts:  unsafecast.Slice[uint32](memory[counts:fixed])[:0],
		records: memory[fixed:fixed:len(memory)],
	}
}

// Grow adds empty groups, up to n in all.
func (h *Heaps) Grow(n int) {
	for g := len(h.counts); g < n; g++ {
		h.counts, h.bars[g] = append(h.counts, 0), math.MaxUint64
	}
}

// Rank returns the start of a key as a number. Of two keys, one with a greater rank comes later.
func Rank(key []byte) uint64 {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key)
	}
	var rank uint64
	for i, b := range key {
		rank |= uint64(b) << (56 - 8*i)
	}
	return rank
}

// Candidates returns the rows that may be among the first of their groups, going by their ranks alone. The result is
// valid until the next call. It also brings into the cache what adding them will need.
func (h *Heaps) Candidates(groups []uint32, ranks []uint64) []uint32 {
	h.rows, h.offsets = slices.Grow(h.rows[:0], len(groups)), slices.Grow(h.offsets[:0], len(groups))
	rows, ranks, bars, n := h.rows[:len(groups)], ranks[:len(groups)], h.bars, uint32(0)
	for row, g := range groups { // this has no branch and no moving store, so its cache misses overlap
		_, late := bits.Sub64(bars[g], ranks[row], 0)
		rows[row] = uint32(late ^ 1)
	}
	for row, wanted := range rows {
		rows[n] = uint32(row)
		n += wanted
	}
	if h.isLarge() {
		offsets, slots, counts, stride, most := h.offsets[:n], h.slots, h.counts, h.stride, uint64(h.most)
		for i, row := range rows[:n] {
			g := groups[row]
			hasRoom := (uint64(counts[g]) - most) >> 63
			offsets[i] = slots[g*stride].at & uint32(hasRoom-1)
		}
		touch(h.records[:cap(h.records)], offsets)
	}
	return rows[:n]
}

func (h *Heaps) isLarge() bool { return len(h.counts)*int(h.stride) > cachedSlots }

// touch loads the start of some records into the cache. A processor may drop most of so many prefetches in a row, but
// it cannot drop a load.
func touch(records []byte, offsets []uint32) {
	const shortRecord = 36
	var sum byte
	for _, at := range offsets {
		sum += records[at] + records[min(int(at)+shortRecord, len(records))-1]
	}
	runtime.KeepAlive(sum) // or the compiler would drop the loads
}

// Wants is true if a record would be among the first of its group so far.
func (h *Heaps) Wants(g uint32, key []byte) bool {
	rank, bar := Rank(key), h.bars[g]
	return rank < bar || rank == bar && (h.counts[g] < h.most || bytes.Compare(key, h.key(h.slots[g*h.stride])) < 0)
}

// Add copies in a record that Wants has accepted. In a full group it replaces the last record. It is false if there is
// no memory left.
func (h *Heaps) Add(g uint32, key, value []byte) bool {
	heap, count, size := h.slots[g*h.stride:][:h.stride], h.counts[g], len(key)+len(value)
	full, next := count == h.most, heap[0]
	if h.arrivals == math.MaxUint32 || !full && count == h.stride {
		return false
	} else if !full || int(next.room) < size {
		// The spare room lets most of the records that replace this one reuse its memory.
		at, room := len(h.records), (size+size/8+3)&^3
		if at+headerSize+room > cap(h.records) {
			return false
		}
		next.at, next.room, h.records = uint32(at), uint32(room), h.records[:at+headerSize+room]
	}
	next.rank, *h.header(next) = Rank(key), header{h.arrivals, uint32(len(key)), uint32(size)}
	record := h.records[next.at+headerSize:]
	copy(record[copy(record, key):], value)
	if h.arrivals++; full {
		h.replaceRoot(heap, next)
	} else {
		h.push(heap[:count+1], next)
		h.counts[g]++
	}
	if count+1 >= h.most {
		h.bars[g] = heap[0].rank
	}
	return true
}

func (h *Heaps) header(s slot) *header {
	return &unsafecast.Slice[header](h.records[s.at:][:headerSize])[0]
}

func (h *Heaps) key(s slot) []byte { return h.records[s.at+headerSize:][:h.header(s).keySize] }

func (h *Heaps) before(a, b slot) bool {
	if a.rank != b.rank {
		return a.rank < b.rank
	}
	return h.breakTie(a, b)
}

func (h *Heaps) breakTie(a, b slot) (before bool) {
	c := bytes.Compare(h.key(a), h.key(b))
	return c < 0 || c == 0 && h.header(a).arrival < h.header(b).arrival
}

// push adds a slot to a heap whose last place is free.
func (h *Heaps) push(heap []slot, s slot) {
	at := len(heap) - 1
	for ; at > 0 && h.before(heap[(at-1)/2], s); at = (at - 1) / 2 {
		heap[at] = heap[(at-1)/2]
	}
	heap[at] = s
}

func (h *Heaps) replaceRoot(heap []slot, s slot) {
	at := 0
	for child := 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && h.before(heap[child], heap[child+1]) {
			child++
		}
		if !h.before(s, heap[child]) {
			break
		}
		heap[at] = heap[child]
	}
	heap[at] = s
}

// Drain calls visit with the records of each group in their order, and leaves the groups empty.
func (h *Heaps) Drain(visit func(g uint32, key, value []byte)) {
	const ahead = 32
	for g := range uint32(len(h.counts)) {
		if g%ahead == 0 && h.isLarge() {
			h.prefetch(g+ahead, ahead)
		}
		heap := h.heap(g)
		for last := len(heap) - 1; last > 0; last-- {
			root := heap[0]
			h.replaceRoot(heap[:last], heap[last])
			heap[last] = root
		}
		for _, s := range heap {
			record, sizes := h.records[s.at+headerSize:], h.header(s)
			visit(g, record[:sizes.keySize], record[sizes.keySize:sizes.size])
		}
	}
	groups := len(h.counts)
	h.counts, h.records, h.arrivals = h.counts[:0], h.records[:0], 0
	h.Grow(groups)
}

func (h *Heaps) heap(g uint32) []slot { return h.slots[g*h.stride:][:h.counts[g]] }

// prefetch loads the records of some groups into the cache.
func (h *Heaps) prefetch(first, groups uint32) {
	h.offsets = h.offsets[:0]
	for g := first; g < min(first+groups, uint32(len(h.counts))); g++ {
		for _, s := range h.heap(g) {
			h.offsets = append(h.offsets, s.at)
		}
	}
	touch(h.records, h.offsets)
}

// Reset removes all groups. Call it only after Drain.
func (h *Heaps) Reset() { h.counts = h.counts[:0] }
