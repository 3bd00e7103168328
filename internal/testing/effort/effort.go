// Package effort says how many cases a random or exhaustive test tries. Only tests use it.
package effort

import (
	"os"
	"testing"
)

// Soak is true under make soak.
var Soak = os.Getenv("QUERN_SOAK") != ""

// Cases returns a quarter of the usual number with -short, and eight times as many in a soak.
func Cases[N int | uint64](usual N) N {
	switch {
	case testing.Short():
		return max(usual/4, 1)
	case Soak:
		return 8 * usual
	}
	return usual
}

// Stride is for a test that goes through every place where a fault can be. A soak leaves none out, and -short most.
func Stride[N int | int64](usual N) N {
	switch {
	case testing.Short():
		return 4*usual + 1
	case Soak:
		return 1
	}
	return usual
}
