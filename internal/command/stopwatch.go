package command

import (
	"sync/atomic"
	"time"
)

// A stopwatch tells how long the engine only waited for a command: all of the time, less
// what went into making the command's input and handling its output. It looks at the clock once a block.
type stopwatch struct {
	start  time.Time
	engine atomic.Int64
}

func (s *stopwatch) input(in blockSource) blockSource {
	return func(each func(string) error) error {
		resumed := time.Now()
		defer func() { s.engineSince(resumed) }()
		return in(func(text string) error {
			s.engineSince(resumed)
			defer func() { resumed = time.Now() }()
			return each(text)
		})
	}
}

func (s *stopwatch) output(out func(string) error) func(string) error {
	return func(text string) error {
		defer s.engineSince(time.Now())
		return out(text)
	}
}

func (s *stopwatch) engineSince(start time.Time) { s.engine.Add(int64(time.Since(start))) }

func (s *stopwatch) waited() time.Duration {
	return max(time.Since(s.start)-time.Duration(s.engine.Load()), 0)
}
