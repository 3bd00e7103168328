// Grep prints the lines that hold some text, in input order. It is a job with no shuffle.
//
//	grep --pattern Holmes books
package main

import (
	"flag"
	"strings"

	"github.com/quern-mr/quern"
)

func main() {
	pattern := flag.String("pattern", "", "print the lines that hold `TEXT`")
	quern.Main(func(j *quern.Job) {
		quern.Map(j.Lines(), func(_ *quern.Task, line string, emit func(string, quern.None)) error {
			if strings.Contains(line, *pattern) {
				emit(line, quern.None{})
			}
			return nil
		}).Write()
	})
}
