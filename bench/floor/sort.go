package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"slices"
	"sync/atomic"
)

const lineSize = 100

type ref struct {
	prefix uint64
	line   *[lineSize]byte
}

// sortLines sorts 100-byte lines whose leading bytes are evenly spread:
// scatter by the first byte, count-sort each bucket by the next two, finish by comparison.
func sortLines(files [][]byte, out string) {
	buckets := make([][256][]ref, threads)
	parallel(func(n int) {
		for i := n; i < len(files); i += threads {
			for data := files[i]; len(data) >= lineSize; data = data[lineSize:] {
				buckets[n][data[0]] = append(buckets[n][data[0]], ref{binary.BigEndian.Uint64(data), (*[lineSize]byte)(data)})
			}
		}
	})
	var next atomic.Int32
	parallel(func(int) {
		var sorted []ref
		for b := next.Add(1) - 1; b < 256; b = next.Add(1) - 1 {
			var ends [1<<16 + 1]int32
			for n := range buckets {
				for _, r := range buckets[n][b] {
					ends[int(uint16(r.prefix>>40))+1]++
				}
			}
			for i := 1; i < len(ends); i++ {
				ends[i] += ends[i-1]
			}
			total := int(ends[1<<16])
			if total == 0 {
				continue
			}
			sorted = slices.Grow(sorted[:0], total)[:total]
			for n := range buckets {
				for _, r := range buckets[n][b] {
					sorted[ends[uint16(r.prefix>>40)]] = r
					ends[uint16(r.prefix>>40)]++
				}
			}
			insertionSort(sorted)
			writePart(out, int(b), func(w *bufio.Writer) {
				for _, r := range sorted {
					_, err := w.Write(r.line[:])
					must(err)
				}
			})
		}
	})
}

func insertionSort(refs []ref) {
	for i := 1; i < len(refs); i++ {
		r, j := refs[i], i
		for ; j > 0 && (r.prefix < refs[j-1].prefix || r.prefix == refs[j-1].prefix && bytes.Compare(r.line[:], refs[j-1].line[:]) < 0); j-- {
			refs[j] = refs[j-1]
		}
		refs[j] = r
	}
}
