package main

import (
	"testing"
	"time"

	"github.com/quern-mr/quern/bench/measure"
)

func lasting(seconds ...time.Duration) runs {
	var r runs
	for _, s := range seconds {
		r = append(r, measure.Usage{Wall: s * time.Second})
	}
	return r
}

func peaking(mebibytes ...int64) runs {
	var r runs
	for _, m := range mebibytes {
		r = append(r, measure.Usage{LargestProcess: m * mebibyte, AllProcesses: 2 * m * mebibyte})
	}
	return r
}

func TestMedian(t *testing.T) {
	for want, values := range map[float64][]float64{7: {7}, 2: {9, 1, 2}, 2.5: {9, 2, 1, 3}} {
		if got := median(values); got != want {
			t.Errorf("median(%v) = %v, want %v", values, got, want)
		}
	}
}

func TestRatioIsTakenWithinRounds(t *testing.T) {
	// The ratio of the medians would be 1.5.
	if got := lasting(2, 3, 20).timesAsLongAs(lasting(1, 2, 10)); got != 2 {
		t.Errorf("got %v, want 2", got)
	}
}

func TestGoals(t *testing.T) {
	twiceAsFast := standing{quern: lasting(2), row: lasting(4), all: results{"two": lasting(2), "one": lasting(3)}}
	tests := []struct {
		name     string
		goal     goal
		standing standing
		want     string
	}{
		{"speedup reached", speedup(2), twiceAsFast, "yes (2.00)"},
		{"speedup missed", speedup(3), twiceAsFast, "**no** (2.00)"},
		{"limit lowered", speedupOrAsGoodAs(3, "two", "one"), twiceAsFast, "yes (2.00)"},
		{"limit kept", speedupOrAsGoodAs(3, "absent", "one"), twiceAsFast, "**no** (2.00)"},
		{"slowdown", slowdownAtMost(5), standing{quern: lasting(6), row: lasting(1)}, "**no** (6.00)"},
		{"worst round counts", noProcessAbove(130), standing{row: peaking(90, 131, 90)}, "**no** (131)"},
		{"all processes", allProcessesUnder(200), standing{row: peaking(90)}, "yes (180)"},
		{"no sample", noProcessAbove(130), standing{row: peaking(0)}, "not measured"},
		{"growth", memoryGrowthAtMost(1.1), standing{quern: peaking(120), row: peaking(100)}, "**no** (1.20)"},
		{"rate", tasksPerSecond(20_000, 5000), standing{row: lasting(2)}, "yes (10000)"},
	}
	for _, test := range tests {
		if got := test.goal(test.standing).outcome(); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}
