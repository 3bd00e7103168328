//go:build ignore

// Early_exit leaves most workers idle while the last reduce tasks run.
package main

import (
	"strconv"
	"strings"
	"time"

	"github.com/quern-mr/quern/src/mr"
)

// Map emits the file's name, and two keys that are slow to reduce.
func Map(filename, _ string) []mr.KeyValue {
	return []mr.KeyValue{{Key: filename}, {Key: "slow-1"}, {Key: "slow-2"}}
}

// Reduce counts a key's values.
func Reduce(key string, values []string) string {
	if strings.HasPrefix(key, "slow-") {
		time.Sleep(3 * time.Second)
	}
	return strconv.Itoa(len(values))
}
