//go:build ignore

// Rtiming shows whether reduce tasks run side by side.
package main

import (
	"strconv"

	"github.com/quern-mr/quern/src/internal/overlap"
	"github.com/quern-mr/quern/src/mr"
)

// Map emits enough keys to keep several reduce tasks busy.
func Map(_, _ string) (pairs []mr.KeyValue) {
	for _, letter := range "abcdefghij" {
		pairs = append(pairs, mr.KeyValue{Key: string(letter)})
	}
	return pairs
}

// Reduce returns how many workers were in Reduce together.
func Reduce(string, []string) string {
	together, err := overlap.Count("reduce")
	if err != nil {
		panic(err)
	}
	return strconv.Itoa(together)
}
