// Sum totals the last tab-separated column, an integer, by the first. It passes over blank lines.
//
//	sum -o out sales.tsv
package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/quern-mr/quern"
)

func main() {
	quern.Main(func(j *quern.Job) {
		quern.Map(j.Lines(), amounts).Combine(add).Write()
	})
}

func amounts(_ *quern.Task, line string, emit func(string, int64)) error {
	first, last := strings.IndexByte(line, '\t'), strings.LastIndexByte(line, '\t')
	amount, err := strconv.ParseInt(line[last+1:], 10, 64)
	switch {
	case err == nil && first >= 0:
		emit(line[:first], amount)
	case strings.TrimSpace(line) == "":
	case first < 0:
		return errors.New("the line has no tab between its columns")
	default:
		return err
	}
	return nil
}

func add(a, b int64) int64 {
	sum := a + b
	if (sum > a) != (b > 0) {
		panic("a total does not fit in 64 bits")
	}
	return sum
}
