//go:build ignore

// Indexer lists the files that each word occurs in.
package main

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/quern-mr/quern/src/mr"
)

// Map emits each distinct word with the file's name.
func Map(filename, contents string) (pairs []mr.KeyValue) {
	seen := map[string]bool{}
	for word := range strings.FieldsFuncSeq(contents, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if !seen[word] {
			seen[word] = true
			pairs = append(pairs, mr.KeyValue{Key: word, Value: filename})
		}
	}
	return pairs
}

// Reduce counts and lists a word's files, each once.
func Reduce(_ string, files []string) string {
	slices.Sort(files)
	files = slices.Compact(files)
	return fmt.Sprint(len(files), " ", strings.Join(files, ","))
}
