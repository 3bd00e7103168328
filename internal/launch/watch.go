package launch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

// A watch paces the questions to a cluster, and reports what changes.
// Clusters are shared, so it asks less and less often while nothing does.
type watch struct {
	notice  func(string)
	longest time.Duration
	pause   time.Duration
	said    []string
}

// report tells the user the lines that the last report did not have.
func (w *watch) report(lines ...string) {
	for _, line := range lines {
		if !slices.Contains(w.said, line) {
			w.notice(line)
			w.pause = 0
		}
	}
	w.said = lines
}

// rest waits for the next round, or for wake. It returns false if ctx has ended.
func (w *watch) rest(ctx context.Context, wake <-chan struct{}) bool {
	w.pause = min(max(w.pause+w.pause/4, 500*time.Millisecond), w.longest)
	select {
	case <-ctx.Done():
	case <-wake:
		w.pause = 0
	case <-time.After(w.pause):
	}
	return ctx.Err() == nil
}

// describeWaiting has a line for each reason why nodes are waiting, given how many have it.
func describeWaiting(reasons map[string]int, nodes int) (lines []string) {
	for _, reason := range slices.Sorted(maps.Keys(reasons)) {
		which := fmt.Sprintf("%d of %d nodes", reasons[reason], nodes)
		if nodes == 1 {
			which = "the node"
		}
		lines = append(lines, fmt.Sprintf("waiting for %s: %s", which, reason))
	}
	return lines
}
