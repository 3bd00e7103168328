// Topk prints the most frequent words with their counts. Words that tie are in byte order.
//
//	topk -k 10 books
package main

import (
	"cmp"
	"flag"
	"slices"

	"github.com/quern-mr/quern"
)

var k = flag.Uint("k", 10, "print `N` words")

type entry struct {
	word  string
	count int
}

func main() {
	quern.Main(func(j *quern.Job) {
		counts := quern.Map(j.Lines(), words).Combine(func(a, b int) int { return a + b })
		// All go to one key, but each task sends on only its own best.
		leaders := quern.MapPairs(counts, enter).Combine(best)
		quern.MapPairs(leaders, list).Write()
	})
}

func words(_ *quern.Task, line string, emit func(string, int)) error {
	for word := range quern.Words(line) {
		emit(word, 1)
	}
	return nil
}

func enter(_ *quern.Task, word string, count int, emit func(quern.None, []entry)) error {
	if *k > 0 {
		emit(quern.None{}, []entry{{word, count}})
	}
	return nil
}

// best merges two rankings.
func best(a, b []entry) []entry {
	for _, e := range b {
		at, _ := slices.BinarySearchFunc(a, e, func(x, y entry) int {
			return cmp.Or(cmp.Compare(y.count, x.count), cmp.Compare(x.word, y.word))
		})
		a = slices.Insert(a, at, e)
	}
	return a[:min(uint(len(a)), *k)]
}

func list(_ *quern.Task, _ quern.None, leaders []entry, emit func(string, int)) error {
	for _, e := range leaders {
		emit(e.word, e.count)
	}
	return nil
}
