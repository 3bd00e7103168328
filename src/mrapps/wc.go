//go:build ignore

// Wc counts words. A word is a run of Unicode letters.
package main

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/quern-mr/quern/src/mr"
)

// Map emits each word.
func Map(_, contents string) []mr.KeyValue {
	words := strings.FieldsFunc(contents, func(r rune) bool { return !unicode.IsLetter(r) })
	pairs := make([]mr.KeyValue, len(words))
	for i, word := range words {
		pairs[i] = mr.KeyValue{Key: word, Value: "1"}
	}
	return pairs
}

// Reduce counts how often a word was emitted.
func Reduce(_ string, ones []string) string { return strconv.Itoa(len(ones)) }
