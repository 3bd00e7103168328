// Wordcount prints each word of its input, a tab, and how often it occurs.
//
//	wordcount -o out books
package main

import "github.com/quern-mr/quern"

func main() {
	quern.Main(func(j *quern.Job) {
		ones := quern.Map(j.Lines(), words)
		ones.Combine(func(a, b int) int { return a + b }).Write()
	})
}

func words(_ *quern.Task, line string, emit func(string, int)) error {
	for word := range quern.Words(line) {
		emit(word, 1)
	}
	return nil
}
