package mrtest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Socket returns an unused path that is short enough for a socket, as one in t.TempDir may not be.
func Socket(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "mr-")
	Must(t, err)
	t.Cleanup(func() { Must(t, os.RemoveAll(dir)) })
	return filepath.Join(dir, "socket")
}

// Names returns the names in a folder that match a pattern, in order.
func Names(t *testing.T, dir, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	Must(t, err)
	for i, path := range paths {
		paths[i] = filepath.Base(path)
	}
	return paths
}

// Result is `cat mr-out-* | sort`, without line ends.
func Result(t *testing.T, dir string) (lines []string) {
	t.Helper()
	for _, name := range Names(t, dir, "mr-out*") {
		text, err := os.ReadFile(filepath.Join(dir, name))
		Must(t, err)
		for line := range strings.Lines(string(text)) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	slices.Sort(lines)
	return lines
}

// WantResult fails the test unless the folder's Result is as given.
func WantResult(t *testing.T, dir string, want ...string) {
	t.Helper()
	got := Result(t, dir)
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	if same < max(len(got), len(want)) {
		t.Errorf("got %d lines, want %d; from line %d, got %q, want %q", len(got), len(want), same+1,
			got[same:min(same+3, len(got))], want[same:min(same+3, len(want))])
	}
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
