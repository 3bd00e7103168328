//go:build ignore

// Nocrash gives the result that crash must give in spite of its faults.
package main

import (
	"strconv"
	"strings"

	"github.com/quern-mr/quern/src/mr"
)

// Map emits the file's name and size.
func Map(filename, contents string) []mr.KeyValue {
	return []mr.KeyValue{{Key: "names", Value: filename}, {Key: "sizes", Value: strconv.Itoa(len(contents))}}
}

// Reduce lists a key's values, so that one that is lost, doubled or out of order shows.
func Reduce(_ string, values []string) string { return strings.Join(values, " ") }
