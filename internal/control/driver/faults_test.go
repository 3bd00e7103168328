package driver_test

import (
	"errors"
	"maps"
	"math"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/quern-mr/quern/internal/control/coordinator"
	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/testing/effort"
)

// beginnings are the states of the output folder that a run can start from.
var beginnings = map[string]func(*job){
	"new":        func(*job) {},
	"unfinished": (*job).stopHalfway,
	"finished": func(j *job) {
		options := j.options
		j.options.Inputs, j.options.Partitions = []string{"b", "a", "b"}, 3
		j.must(j.run(quick))
		j.options = options
		j.options.Overwrite = true
	},
}

// A lasting fault also stops all cleaning up, so it leaves what a crash would.
func TestEachFileOperationFailsInTurn(t *testing.T) {
	for name, begin := range beginnings {
		for kind, lasting := range map[string]int64{"once": 0, "for good": math.MaxInt32} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				eachOperation(newJob(t), begin, lasting, syscall.EIO, func(error) {})
			})
		}
	}
}

func TestDiskFillsAtEachOperation(t *testing.T) {
	explained := 0
	eachOperation(newJob(t), beginnings["new"], 0, syscall.ENOSPC, func(err error) {
		failure, _ := errors.AsType[*plan.Failure](err)
		if ended, ok := errors.AsType[*coordinator.TaskError](err); ok {
			failure = &ended.Failure
		}
		if failure == nil || !strings.Contains(failure.Message, "the disk is full at ") ||
			!strings.Contains(failure.Hint, "--scratch") {
			t.Errorf("%v: want the folder's name, and --scratch as the hint", err)
		}
		explained++
	})
	if explained == 0 {
		t.Error("no run failed")
	}
}

// eachOperation runs the job with a fault at its first file operation, then at its second, and so on.
// No success may be wrong, and after a failure the same command must give the right result.
func eachOperation(j *job, begin func(*job), lasting int64, cause error, failed func(error)) {
	begin(j)
	old := j.output(false)
	j.must(os.MkdirAll("out", 0o777))
	j.must(os.Rename("out", "beginning"))
	for n := int64(1); ; n += effort.Stride[int64](2) {
		j.must(os.RemoveAll("out"))
		j.must(os.CopyFS("out", os.DirFS("beginning")))
		s := &faulty{Store: quick, first: n, last: n + lasting, cause: cause}
		err := j.run(s)
		now := j.output(false)
		_, finished := now["_SUCCESS"]
		if finished && !maps.Equal(now, result) && !maps.Equal(now, old) {
			j.Fatalf("operation %d (%v): _SUCCESS stands beside %q", n, err, now)
		}
		if err != nil {
			failed(err)
			// A fault after _SUCCESS leaves a whole result, which the next run tidies and refuses to replace.
			if again := j.run(quick); again != nil &&
				(!finished || !strings.Contains(again.Error(), "holds a finished result")) {
				j.Fatalf("operation %d (%v): the same command again: %v", n, err, again)
			}
		}
		if got := j.output(true); !maps.Equal(got, result) {
			j.Fatalf("operation %d (%v): in the end the folder holds %q", n, err, got)
		}
		if s.count.Load() < n {
			j.must(err)
			j.Logf("%d operations", s.count.Load())
			return
		}
	}
}

// An update moves old parts about, leaves some where they are, and replaces the cache.
func TestEachFileOperationOfAnUpdateFailsInTurn(t *testing.T) {
	for kind, lasting := range map[string]int64{"once": 0, "for good": math.MaxInt32} {
		t.Run(kind, func(t *testing.T) {
			j := newJob(t)
			j.options.Update = true
			j.options.SplitSize = 4
			j.write("a", "rye\n")
			j.write("b", "oat\n")
			j.write("c", "pea\n")
			for n := int64(1); ; n += effort.Stride[int64](5) {
				j.must(os.RemoveAll("out"))
				j.update("a", "b")
				want := j.update("b", "c", "a")
				old := j.update("b", "a", "c")
				s := &faulty{Store: quick, first: n, last: n + lasting, cause: syscall.EIO}
				j.options.Inputs = []string{"b", "c", "a"}
				err := j.run(s)
				if now := withoutCache(j.output(false)); now["_SUCCESS"] != "" && !maps.Equal(now, want) &&
					(err == nil || !maps.Equal(now, old)) {
					t.Fatalf("operation %d (%v): _SUCCESS stands beside %q", n, err, now)
				}
				if got := j.update("b", "c", "a"); !maps.Equal(got, want) {
					t.Fatalf("operation %d (%v): in the end the folder holds %q", n, err, got)
				}
				j.update("b", "c", "a")
				if len(j.ran) > 0 {
					t.Fatalf("operation %d (%v): with nothing changed, %v ran", n, err, j.ran)
				}
				if s.count.Load() < n {
					return
				}
			}
		})
	}
}

func (j *job) update(inputs ...string) map[string]string {
	j.Helper()
	j.options.Inputs = inputs
	j.must(j.run(quick))
	return withoutCache(j.output(true))
}

func withoutCache(files map[string]string) map[string]string {
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, "_cache/") })
	return files
}
