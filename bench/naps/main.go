// Naps copies its input, sleeping for each line, so that many workers fit on few cores.
// Its flags cause faults. Each happens once, and leaves a mark in the current folder.
//
//	naps -j 18 --lines-per-task 1 --kill map-900,map-901 -o out lines.txt
package main

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/quern-mr/quern"
)

const (
	usualNap = 50 * time.Millisecond
	// slowNap is half as long again as an attempt must run to get a backup.
	slowNap = 15 * time.Second
)

var (
	kill = flag.String("kill", "", "kill the first worker to run each of these `TASKS`")
	slow = flag.String("slow", "", "make the first worker to run each of these `TASKS` very slow")

	nap = usualNap
)

func main() {
	quern.Main(func(j *quern.Job) { quern.Map(j.Lines(), sleepAndCopy).Write() })
}

func sleepAndCopy(t *quern.Task, line string, emit func(string, quern.None)) error {
	if err := onceAmong(*slow, t, func() error { nap = slowNap; return nil }); err != nil {
		return err
	}
	select {
	case <-time.After(nap):
	case <-t.Context().Done():
		return t.Context().Err()
	}
	emit(line, quern.None{})
	return onceAmong(*kill, t, func() error { return syscall.Kill(os.Getpid(), syscall.SIGKILL) })
}

// onceAmong causes a fault if the task is one of those listed, and no attempt at it has yet.
func onceAmong(tasks string, t *quern.Task, fault func() error) error {
	if !slices.Contains(strings.Split(tasks, ","), t.Name()) {
		return nil
	}
	if err := os.Mkdir(t.Name()+".mark", 0o755); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return fault()
}
