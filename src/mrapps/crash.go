//go:build ignore

// Crash is nocrash with faults: a third of its calls exit, and a third stall for up to 10 s.
package main

import (
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/quern-mr/quern/src/mr"
)

func misbehave() {
	switch rand.N(3) {
	case 0:
		os.Exit(1)
	case 1:
		time.Sleep(rand.N(10 * time.Second))
	}
}

// Map emits the file's name and size, if it survives.
func Map(filename, contents string) []mr.KeyValue {
	misbehave()
	return []mr.KeyValue{{Key: "names", Value: filename}, {Key: "sizes", Value: strconv.Itoa(len(contents))}}
}

// Reduce lists a key's values, if it survives.
func Reduce(_ string, values []string) string {
	misbehave()
	return strings.Join(values, " ")
}
