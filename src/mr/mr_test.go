package mr

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/quern-mr/quern/src/internal/mrtest"
)

func TestWc(t *testing.T) {
	t.Parallel()
	wantSequentialResult(t, "wc", `^the \d\d+$`)
}

func TestIndexer(t *testing.T) {
	t.Parallel()
	wantSequentialResult(t, "indexer", `^the \d+ \S*pg-`)
}

func TestMapParallel(t *testing.T) {
	t.Parallel()
	wantLine(t, startJob(t, "mtiming", 2).finish(), `^parallel-\d+ .*2`)
}

func TestReduceParallel(t *testing.T) {
	t.Parallel()
	wantLine(t, startJob(t, "rtiming", 2).finish(), `^[a-j] 2$`)
}

func TestJobCount(t *testing.T) {
	t.Parallel()
	wantLine(t, startJob(t, "jobcount", 4).finish(), fmt.Sprintf("^a %d$", len(books)))
}

func TestEarlyExit(t *testing.T) {
	t.Parallel()
	job := startJob(t, "early_exit", 4)
	mrtest.Await(t, "the first exit", func() bool {
		return job.coordinator.Exited() || slices.ContainsFunc(job.workers, (*mrtest.Process).Exited)
	})
	atFirstExit := mrtest.Result(t, job.dir)
	wantLine(t, atFirstExit, "^slow-1 ")
	wantLine(t, atFirstExit, "^slow-2 ")
	job.finish()
	mrtest.WantResult(t, job.dir, atFirstExit...)
}

func TestCrashWorker(t *testing.T) {
	want := sequentialResult(t, "nocrash")
	for _, name := range []string{"main/mrcoordinator", "main/mrworker", "mrapps/crash.so"} {
		built(t, name) // before the others, since this job takes longest
	}
	t.Parallel()
	for crashes := 0; crashes == 0; { // now and then a job is spared
		job := startJob(t, "crash", 4)
		mrtest.Await(t, "the job's end", func() bool {
			for i, worker := range job.workers {
				if worker.Exited() && worker.Status() != 0 {
					mrtest.WantStatus(t, 1, worker)
					job.workers[i] = job.addWorker()
					crashes++
				}
			}
			return job.coordinator.Exited()
		})
		mrtest.WantStatus(t, 0, job.coordinator)
		mrtest.WantResult(t, job.dir, want...)
	}
}

func wantSequentialResult(t *testing.T, app, someLine string) {
	t.Helper()
	want := sequentialResult(t, app)
	wantLine(t, want, someLine)
	job := startJob(t, app, 3)
	job.finish()
	mrtest.WantResult(t, job.dir, want...)
}

func wantLine(t *testing.T, lines []string, pattern string) {
	t.Helper()
	if !slices.ContainsFunc(lines, regexp.MustCompile(pattern).MatchString) {
		t.Errorf("no line matches %s; the first are %q", pattern, lines[:min(len(lines), 12)])
	}
}

func sequentialResult(t *testing.T, app string) []string {
	t.Helper()
	dir := t.TempDir()
	command := append([]string{built(t, "main/mrsequential"), built(t, "mrapps/"+app+".so")}, books...)
	mrtest.WantStatus(t, 0, mrtest.Start(t, dir, command...))
	return mrtest.Result(t, dir)
}

type runningJob struct {
	t           *testing.T
	dir         string
	coordinator *mrtest.Process
	workers     []*mrtest.Process
	addWorker   func() *mrtest.Process
}

func startJob(t *testing.T, app string, workers int) *runningJob {
	t.Helper()
	socket := mrtest.Socket(t)
	worker := []string{built(t, "main/mrworker"), built(t, "mrapps/"+app+".so"), socket}
	job := &runningJob{t: t, dir: t.TempDir()}
	job.addWorker = func() *mrtest.Process { return mrtest.Start(t, job.dir, worker...) }
	job.coordinator = mrtest.Start(t, job.dir, append([]string{built(t, "main/mrcoordinator"), socket}, books...)...)
	for range workers {
		job.workers = append(job.workers, job.addWorker())
	}
	return job
}

func (job *runningJob) finish() []string {
	job.t.Helper()
	mrtest.WantStatus(job.t, 0, append(job.workers, job.coordinator)...)
	return mrtest.Result(job.t, job.dir)
}

var (
	// prebuilt says that `make mr` has put programs, plugins and books in src.
	prebuilt = os.Getenv("MR_BUILT") != ""
	// buildRoot has the folders main and mrapps.
	buildRoot string
	books     []string
	builds    sync.Map
	// building lets one build run at a time, so that they neither compile the same packages nor starve the jobs.
	building sync.Mutex
)

func TestMain(m *testing.M) {
	temp, err := os.MkdirTemp("", "mr-test-")
	if err != nil {
		log.Fatal(err)
	}
	if err = errors.Join(mrtest.RunAllAtOnce(), prepare(temp)); err == nil {
		m.Run()
	}
	if err := errors.Join(err, os.RemoveAll(temp)); err != nil {
		log.Fatal(err)
	}
}

func prepare(temp string) (err error) {
	if prebuilt {
		buildRoot, err = filepath.Abs("..")
	} else {
		buildRoot, err = temp, cutBooks(filepath.Join(temp, "main"))
	}
	if err == nil {
		books, err = filepath.Glob(filepath.Join(buildRoot, "main", "pg-*.txt"))
	}
	return err
}

// cutBooks makes eight from a text that comes with Go.
func cutBooks(dir string) error {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return err
	}
	text, err := os.ReadFile(filepath.Join(string(bytes.TrimSpace(goroot)), "src/testdata/Isaac.Newton-Opticks.txt"))
	if err := errors.Join(err, os.Mkdir(dir, 0o777)); err != nil {
		return err
	}
	for i, book := range slices.Collect(slices.Chunk(text, len(text)/8+1)) {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("pg-%d.txt", i)), book, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// built returns the path of a program or a plugin, which it builds on first use.
func built(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(buildRoot, name)
	if !prebuilt {
		build, _ := builds.LoadOrStore(name, sync.OnceValue(func() error { return buildWithRace(name, path) }))
		mrtest.Must(t, build.(func() error)())
	}
	return path
}

func buildWithRace(name, path string) error {
	building.Lock()
	defer building.Unlock()
	args := []string{"build", "-race", "-ldflags=-s", "-o", path}
	source, isPlugin := strings.CutSuffix(name, ".so")
	if isPlugin {
		args = append(args, "-buildmode=plugin")
	}
	build := exec.Command("go", append(args, "../"+source+".go")...)
	build.Env = append(os.Environ(), "CGO_ENABLED=1")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", name, err, output)
	}
	return nil
}
