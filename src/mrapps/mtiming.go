//go:build ignore

// Mtiming shows whether map tasks run side by side.
package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/quern-mr/quern/src/internal/overlap"
	"github.com/quern-mr/quern/src/mr"
)

// Map notes, under this worker's process id, when it began and how many workers were in Map together.
func Map(_, _ string) []mr.KeyValue {
	began := time.Now()
	together, err := overlap.Count("map")
	if err != nil {
		panic(err)
	}
	return []mr.KeyValue{
		{Key: fmt.Sprint("times-", os.Getpid()), Value: began.Format("15:04:05.0")},
		{Key: fmt.Sprint("parallel-", os.Getpid()), Value: strconv.Itoa(together)},
	}
}

// Reduce lists a worker's notes.
func Reduce(_ string, notes []string) string { return strings.Join(notes, " ") }
