package driver_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// The samples stand for folders on users' disks. Once a version has been released, a change of
// format gets a new sample beside the old, which must still open.
var update = flag.Bool("update", false, "write the samples in testdata anew")

// restore returns a job whose output folder is a copy of a sample, which produce knows how to make.
func restore(t *testing.T, name string, produce func(*job)) *job {
	sample, err := filepath.Abs(filepath.Join("testdata", "version1", name))
	j := newJob(t)
	j.must(err)
	if *update {
		produce(j)
		j.must(os.RemoveAll(sample))
		j.must(os.CopyFS(sample, os.DirFS("out")))
		j = newJob(t)
	}
	j.must(os.CopyFS("out", os.DirFS(sample)))
	return j
}

func TestStoredUnfinishedJobIsResumed(t *testing.T) {
	j := restore(t, "unfinished", (*job).stopHalfway)
	j.must(j.run(quick))
	if !slices.Equal(j.ran, []string{"reduce-1"}) {
		t.Errorf("ran %v, want only reduce-1\n%s", j.ran, j.notices)
	}
	j.wantResult()
}

func TestStoredResultIsReplaced(t *testing.T) {
	j := restore(t, "finished", beginnings["finished"])
	j.options.Overwrite = true
	j.must(j.run(quick))
	j.wantResult()
}
