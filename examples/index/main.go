// Index prints each word, in lower case and in order, with the files that hold it.
//
//	index -o out books
package main

import (
	"iter"
	"strings"

	"github.com/quern-mr/quern"
)

func main() {
	quern.Main(func(j *quern.Job) {
		mentions := quern.Map(j.Lines(), words)
		quern.Reduce(mentions.Sort(), distinct).Write()
	})
}

func words(t *quern.Task, line string, emit func(word, file string)) error {
	file, _ := t.Position()
	for word := range quern.Words(line) {
		emit(strings.ToLower(word), file)
	}
	return nil
}

// distinct relies on input order: all mentions from one file come together.
func distinct(_ *quern.Task, word string, mentions iter.Seq[string], emit func(string, []string)) error {
	var files []string
	for file := range mentions {
		if len(files) == 0 || files[len(files)-1] != file {
			files = append(files, file)
		}
	}
	emit(word, files)
	return nil
}
