package main

import (
	"slices"

	"github.com/quern-mr/quern/bench/measure"
)

// results holds the runs of each contender of a case.
type results map[string]runs

// runs is one contender's usage, a round each. There is at least one.
type runs []measure.Usage

const mebibyte = 1 << 20

func (r runs) each(figure func(measure.Usage) float64) []float64 {
	figures := make([]float64, len(r))
	for i, usage := range r {
		figures[i] = figure(usage)
	}
	return figures
}

func (r runs) seconds() float64 {
	return median(r.each(func(u measure.Usage) float64 { return u.Wall.Seconds() }))
}

func (r runs) cpuSeconds() float64 {
	return median(r.each(func(u measure.Usage) float64 { return u.CPU.Seconds() }))
}

// largestMiB is the worst round's, like togetherMiB: a limit must hold every time.
func (r runs) largestMiB() float64 {
	return slices.Max(r.each(func(u measure.Usage) float64 { return float64(u.LargestProcess) / mebibyte }))
}

func (r runs) togetherMiB() float64 {
	return slices.Max(r.each(func(u measure.Usage) float64 { return float64(u.AllProcesses) / mebibyte }))
}

// timesAsLongAs takes the ratio within each round, where the machine's speed was about the same.
func (r runs) timesAsLongAs(other runs) float64 {
	ratios := make([]float64, len(r))
	for i := range r {
		ratios[i] = r[i].Wall.Seconds() / other[i].Wall.Seconds()
	}
	return median(ratios)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
