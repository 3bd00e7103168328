package shuffle

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/quern-mr/quern/internal/simd"
)

const (
	partitionBytes = 2
	entryBytes     = 16
	// overhead is the most that a record needs beyond its key and value: its partition,
	// its header, its entry, and the spare entry that sorting moves it through.
	overhead = partitionBytes + maxRecordHeader + 2*entryBytes
)

// A buffer holds records in the order they came, each behind its partition's number.
// Entries are made only when it is sorted, and lie right behind the records, so that a
// small task touches little memory.
type buffer struct {
	memory []byte
	used   int
	room   int
	counts []int // records in each partition

	entries []entry
	ends    []int
	sorter  sorter
}

func newBuffer(memory []byte, partitions int) *buffer {
	b := &buffer{memory: memory[:min(len(memory), math.MaxUint32)], counts: make([]int, partitions)}
	b.reset()
	return b
}

func (b *buffer) reset() {
	b.used, b.room = 0, len(b.memory)-alignment-slack
	clear(b.counts)
}

// add returns false if the record does not fit.
func (b *buffer) add(partition int, key string, value []byte) bool {
	if overhead+len(key)+len(value) > b.room {
		return false
	}
	free := binary.LittleEndian.AppendUint16(b.memory[b.used:b.used], uint16(partition))
	size := len(appendRecord(free, key, value))
	b.used += size
	b.room -= size + 2*entryBytes
	b.counts[partition]++
	return true
}

// index makes the entries, grouped by partition.
func (b *buffer) index() {
	b.ends = slices.Grow(b.ends[:0], len(b.counts))
	total := 0
	for _, count := range b.counts {
		b.ends = append(b.ends, total)
		total += count
	}
	data := b.memory[:b.used]
	all := simd.View[entry](b.memory[(b.used+slack+alignment-1)&^(alignment-1):])
	b.entries, b.sorter.spare, b.sorter.data = all[:total], all[total:], data
	for at := 0; at < len(data); {
		place := &b.ends[binary.LittleEndian.Uint16(data[at:])]
		key, value, end := parseRecord(data, at+partitionBytes)
		all[*place] = newEntry(data, key, value, uint32(at+partitionBytes))
		*place++
		at = end
	}
}

// writeSorted sorts one partition of an indexed buffer into out.
func (b *buffer) writeSorted(partition int, out *fileWriter) error {
	entries := b.entries[b.ends[partition]-b.counts[partition] : b.ends[partition]]
	b.sorter.sort(entries, 0, 0)

	// The records are scattered over memory: ask for one batch while copying the one before.
	const batch, cacheLine = 32, 64
	var ahead [2 * batch]uint32
	data := b.memory[:b.used]
	reach := uint32(min(b.used/max(len(b.entries), 1), cacheLine))
	for len(entries) > 0 && out.err == nil {
		now := entries[:min(batch, len(entries))]
		entries = entries[len(now):]
		next := entries[:min(batch, len(entries))]
		for i, e := range next {
			ahead[2*i], ahead[2*i+1] = e.tag(), e.tag()+reach
		}
		simd.Prefetch(data, ahead[:2*len(next)])
		for _, e := range now {
			key, value, end := parseRecord(data, int(e.tag()))
			out.add(data, int(e.tag()), key, value, end)
		}
	}
	return out.err
}
