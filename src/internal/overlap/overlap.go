// Package overlap lets the timing plugins see how many workers are in one phase together.
package overlap

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Count stays in a phase for a second, with a mark in the current folder to say so.
// It returns the most workers that it saw there, this one included.
func Count(phase string) (most int, err error) {
	const looks = 10
	prefix := "mr-worker-" + phase + "-"
	mark := fmt.Sprint(prefix, os.Getpid())
	if err := os.WriteFile(mark, nil, 0o666); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.Remove(mark)) }()
	for range looks {
		time.Sleep(time.Second / looks)
		marks, err := filepath.Glob(prefix + "*")
		if err != nil {
			return 0, err
		}
		most = max(most, len(marks))
	}
	return most, nil
}
