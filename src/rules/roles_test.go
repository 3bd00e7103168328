// Package rules tests the rules of the classic interface. They are kept apart from
// src/mr, whose tests a user may replace. The test binary plays coordinator and worker.
package rules

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/quern-mr/quern/src/internal/mrtest"
	"github.com/quern-mr/quern/src/mr"
)

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == "coordinator":
		playCoordinator(os.Args[2], os.Args[3], os.Args[4:])
	case len(os.Args) > 1 && os.Args[1] == "worker":
		playWorker(os.Args[2], os.Args[3])
	default:
		if err := mrtest.RunAllAtOnce(); err != nil {
			log.Fatal(err)
		}
		m.Run()
	}
}

// playCoordinator does nothing but poll Done, like the main that users bring.
func playCoordinator(socket, nReduce string, files []string) {
	n, err := strconv.Atoi(nReduce)
	if err != nil {
		log.Fatal(err)
	}
	c := mr.MakeCoordinator(socket, files, n)
	fmt.Println("listening")
	for !c.Done() {
		time.Sleep(time.Second)
	}
}

// playWorker lists for each word the files that it came from. The word "who" is signed with the
// worker's name by both functions, which shows whose attempts won.
func playWorker(socket, name string) {
	enter := func(phase, subject string) {
		fmt.Printf("%s %q\n", phase, subject)
		if name == "panicky" {
			panic("no good")
		}
		for exists(gateName(name, phase)) {
			time.Sleep(10 * time.Millisecond)
		}
	}
	mr.Worker(socket, func(filename, contents string) (pairs []mr.KeyValue) {
		enter("map", filename)
		for word := range strings.FieldsSeq(contents) {
			pairs = append(pairs, mr.KeyValue{Key: word, Value: filename})
			if word == "who" {
				pairs[len(pairs)-1].Value = name
			}
		}
		return pairs
	}, func(key string, values []string) string {
		enter("reduce", key)
		if key == "who" {
			values = append(values, name)
		}
		return strings.Join(values, ",")
	})
}

func gateName(worker, phase string) string { return "gate-" + worker + "-" + phase }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// A site is the workers' folder and the socket of a test's jobs.
type site struct {
	*testing.T
	dir, socket, program string
}

func newSite(t *testing.T, files map[string]string) *site {
	t.Parallel()
	program, err := os.Executable()
	mrtest.Must(t, err)
	s := &site{T: t, dir: t.TempDir(), socket: mrtest.Socket(t), program: program}
	for name, contents := range files {
		s.write(name, contents)
	}
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) write(name, contents string) {
	mrtest.Must(s.T, os.WriteFile(s.path(name), []byte(contents), 0o666))
}

func (s *site) read(name string) string {
	contents, err := os.ReadFile(s.path(name))
	mrtest.Must(s.T, err)
	return string(contents)
}

// hold stalls a worker's calls in one phase.
func (s *site) hold(worker, phase string) (release func()) {
	s.write(gateName(worker, phase), "")
	return func() { mrtest.Must(s.T, os.Remove(s.path(gateName(worker, phase)))) }
}

// coordinator always runs in a folder where no input's name resolves. It returns once it listens or has ended.
func (s *site) coordinator(nReduce int, files ...string) *mrtest.Process {
	p := mrtest.Start(s.T, s.TempDir(), append([]string{s.program, "coordinator", s.socket, strconv.Itoa(nReduce)}, files...)...)
	mrtest.Await(s.T, "the coordinator", func() bool { return p.Exited() || p.Output() != "" })
	return p
}

func (s *site) worker(name string) *mrtest.Process {
	return mrtest.Start(s.T, s.dir, s.program, "worker", s.socket, name)
}

// stuckWorker returns once a new worker is held inside a call.
func (s *site) stuckWorker(name, phase string) (p *mrtest.Process, release func()) {
	release = s.hold(name, phase)
	p = s.worker(name)
	s.awaitText(p, phase+` "`)
	return p, release
}

func (s *site) runJob(nReduce int, files ...string) {
	s.Helper()
	s.wantStatus(0, s.coordinator(nReduce, files...), s.worker("only"))
}

func (s *site) awaitText(p *mrtest.Process, text string) {
	s.Helper()
	mrtest.Await(s.T, text, func() bool { return p.Exited() || strings.Contains(p.Output(), text) })
	if !strings.Contains(p.Output(), text) {
		s.Fatalf("a process ended without saying %q", text)
	}
}

func (s *site) wantStatus(status int, processes ...*mrtest.Process) {
	s.Helper()
	mrtest.WantStatus(s.T, status, processes...)
}

func (s *site) wantExit(p *mrtest.Process, status int, text string) {
	s.Helper()
	s.wantStatus(status, p)
	s.awaitText(p, text)
}

func (s *site) wantResult(lines ...string) {
	s.Helper()
	mrtest.WantResult(s.T, s.dir, lines...)
}

func (s *site) wantNames(pattern string, want ...string) {
	s.Helper()
	if got := mrtest.Names(s.T, s.dir, pattern); !slices.Equal(got, want) {
		s.Errorf("%s is %q, want %q", pattern, got, want)
	}
}

func (s *site) wantNoSocket() {
	s.Helper()
	if exists(s.socket) {
		s.Error("the socket is still there")
	}
}
