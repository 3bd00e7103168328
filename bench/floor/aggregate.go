package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"math/bits"
	"strconv"
)

// sumAmounts sums the last tab-separated column by the first.
func sumAmounts(data []byte, t *table) {
	for at := 0; at < len(data); {
		line, _, _ := bytes.Cut(data[at:], []byte{'\n'})
		var amount int64
		for i, scale := len(line)-1, int64(1); line[i] != '\t'; i, scale = i-1, scale*10 {
			amount += int64(line[i]-'0') * scale
		}
		t.add(data, at, bytes.IndexByte(line, '\t'), amount)
		at += len(line) + 1
	}
}

// aggregate fills one table a thread, then merges and writes one hash range a thread.
func aggregate(files [][]byte, out string, scan func([]byte, *table)) {
	tables := make([]*table, threads)
	parallel(func(n int) {
		tables[n] = newTable()
		for i := n; i < len(files); i += threads {
			scan(files[i], tables[n])
		}
		tables[n].flush()
	})
	parallel(func(n int) {
		merged := &table{slots: hugeSlots(len(tables[0].slots)), long: map[string]int64{}}
		for _, t := range tables {
			for _, s := range t.slots {
				if s.lo != 0 && int(hash(s.lo, s.hi)>>36)%threads == n {
					merged.push(s)
				}
			}
			if n == 0 {
				for k, v := range t.long {
					merged.long[k] += v
				}
			}
		}
		merged.flush()
		writePart(out, n, merged.writeTo)
	})
}

func (t *table) writeTo(w *bufio.Writer) {
	line := make([]byte, 0, 64)
	finish := func(key []byte, sum int64) {
		_, err := w.Write(append(strconv.AppendInt(append(key, '\t'), sum, 10), '\n'))
		must(err)
	}
	for _, s := range t.slots {
		if s.lo != 0 {
			key := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(line, s.lo), s.hi)
			finish(key[:(bits.Len64(s.lo)+7)/8+(bits.Len64(s.hi)+7)/8], s.sum)
		}
	}
	for k, v := range t.long {
		finish([]byte(k), v)
	}
}
