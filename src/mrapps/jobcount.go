//go:build ignore

// Jobcount counts how often Map is called, in attempts that lose as well.
package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/quern-mr/quern/src/mr"
)

const markPrefix = "mr-worker-jobcount-"

// Map leaves a mark in the current folder, and takes 2 to 5 s.
func Map(_, _ string) []mr.KeyValue {
	if err := os.WriteFile(fmt.Sprint(markPrefix, rand.Uint64()), nil, 0o666); err != nil {
		panic(err)
	}
	time.Sleep(2*time.Second + rand.N(3*time.Second))
	return []mr.KeyValue{{Key: "a"}}
}

// Reduce counts the marks.
func Reduce(string, []string) string {
	marks, err := filepath.Glob(markPrefix + "*")
	if err != nil {
		panic(err)
	}
	return strconv.Itoa(len(marks))
}
