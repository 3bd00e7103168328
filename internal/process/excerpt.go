package process

import "strings"

const (
	excerptBytes = 64 << 10 // enough to reach back over a Go program's dying stack dump
	tailLines    = 10
	tailBytes    = 2 << 10
)

// An Excerpt keeps the end of what is written to it.
type Excerpt struct{ kept []byte }

func (e *Excerpt) Write(p []byte) (int, error) {
	if e.kept = append(e.kept, p[max(len(p)-excerptBytes, 0):]...); len(e.kept) > 2*excerptBytes {
		e.kept = append(e.kept[:0], e.kept[len(e.kept)-excerptBytes:]...)
	}
	return len(p), nil
}

func (e *Excerpt) String() string { return string(e.kept) }

// Tail returns the last few lines, short enough for a message.
func (e *Excerpt) Tail() string {
	lines := strings.Split(strings.TrimRight(string(e.kept[max(len(e.kept)-tailBytes, 0):]), "\r\n"), "\n")
	return strings.Join(lines[max(len(lines)-tailLines, 0):], "\n")
}
