package cli

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/quern-mr/quern/internal/exec/lazy"
)

// Count returns a flag's value that takes whole numbers from 1 to most.
func Count[T int | int64](target *T, most T) pflag.Value { return &counted[T]{target, most} }

type counted[T int | int64] struct {
	target *T
	most   T
}

func (c *counted[T]) Type() string   { return "N" }
func (c *counted[T]) String() string { return strconv.FormatInt(int64(*c.target), 10) }

func (c *counted[T]) Set(text string) error {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 {
		return errors.New("want a whole number, 1 or more")
	} else if n > int64(c.most) {
		return errors.New("the limit is " + strconv.FormatInt(int64(c.most), 10))
	}
	*c.target = T(n)
	return nil
}

// workerCount is a Count that also takes 0.
type workerCount struct {
	pflag.Value
	none *bool
}

func (w workerCount) Set(text string) error {
	if *w.none = text == "0"; *w.none {
		return nil
	}
	return w.Value.Set(text)
}

// A size is a number of bytes. K, M, G and T count in 1024s, as do KiB and so on; KB and so on count in 1000s.
type size struct {
	target *int64
	least  int64
}

var sizeSyntax = lazy.Regexp(`^(?i)([0-9]+(?:\.[0-9]+)?) ?(?:([kmgt])(ib?|b)?|b?)$`)

func (s *size) Type() string   { return "SIZE" }
func (s *size) String() string { return strconv.FormatInt(*s.target, 10) }

func (s *size) Set(text string) error {
	parts := sizeSyntax().FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return errors.New("want a size such as 256MiB or 2G")
	}
	bytes, err := strconv.ParseFloat(parts[1], 64)
	if unit := parts[2]; unit != "" {
		base := 1024.0
		if parts[3] == "b" {
			base = 1000
		}
		bytes *= math.Pow(base, float64(strings.Index("kmgt", unit)+1))
	}
	if err != nil || bytes > 1<<50 {
		return errors.New("too large")
	} else if int64(bytes) < s.least {
		return errors.New("too small; give a unit, as in 256MiB")
	}
	*s.target = int64(bytes)
	return nil
}

func seedInto(target **uint64) func(string) error {
	return func(text string) error {
		seed, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return errors.New("want a seed, which is any whole number such as 42")
		}
		*target = &seed
		return nil
	}
}
