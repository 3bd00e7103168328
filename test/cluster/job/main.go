//go:build cluster

// Job is the program of the cluster tests: three jobs, whose tasks can be held at a gate.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/quern-mr/quern"
)

var (
	name = flag.String("job", "", "run `wordcount|sort|twostage|failing`")
	gate = flag.String("gate", "", "hold the tasks that match the pattern in `DIR`/hold")
)

func main() {
	quern.Main(func(j *quern.Job) {
		switch *name {
		case "wordcount":
			countWords(j).Write()
		case "sort":
			quern.MapPairs(quern.MapPairs(j.Lines(), pass).Sort(), pass).Write()
		case "twostage":
			quern.Reduce(quern.MapPairs(countWords(j), swap), listWords).Write()
		case "failing":
			quern.Map(j.Lines(), fail).Write()
		}
	})
}

func countWords(j *quern.Job) quern.Data[string, int] {
	return quern.MapPairs(quern.Map(j.Lines(), words).Combine(func(a, b int) int { return a + b }), pass)
}

func words(t *quern.Task, line string, emit func(string, int)) error {
	for word := range quern.Words(line) {
		emit(word, 1)
	}
	return passGate(t)
}

func pass[K, V any](t *quern.Task, key K, value V, emit func(K, V)) error {
	emit(key, value)
	return passGate(t)
}

func swap(_ *quern.Task, word string, count int, emit func(int, string)) error {
	emit(count, word)
	return nil
}

// listWords shows the order of a key's values, which must not depend on where they were made.
func listWords(t *quern.Task, count int, words iter.Seq[string], emit func(int, string)) error {
	var list strings.Builder
	for word := range words {
		list.WriteString(word + " ")
	}
	return pass(t, count, list.String(), emit)
}

func fail(*quern.Task, string, func(string, int)) error { return errors.New("the database is down") }

var passed *quern.Task

// passGate logs an attempt at its first record, and waits for as long as its task is to be held.
func passGate(t *quern.Task) error {
	if *gate == "" || passed == t {
		return nil
	}
	passed = t
	if err := logAttempt("started", t); err != nil {
		return err
	}
	hold, err := isHeld(t)
	if hold {
		err = logAttempt("held", t)
	}
	for ; hold && err == nil; hold, err = isHeld(t) {
		select {
		case <-t.Context().Done():
			return t.Context().Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
	return err
}

func isHeld(t *quern.Task) (bool, error) {
	pattern, err := os.ReadFile(filepath.Join(*gate, "hold"))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return filepath.Match(string(pattern), t.Name())
}

func logAttempt(log string, t *quern.Task) error {
	machine := os.Getenv("SLURMD_NODENAME") // the test's Slurm nodes share a host name
	if machine == "" {
		var err error
		if machine, err = os.Hostname(); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(filepath.Join(*gate, log), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, t.Name(), machine, os.Getppid())
	return errors.Join(err, file.Close())
}
