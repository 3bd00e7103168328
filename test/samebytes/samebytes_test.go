package samebytes

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/quern-mr/quern/internal/testing/doctest"
	"github.com/quern-mr/quern/internal/testing/effort"
	"github.com/quern-mr/quern/internal/testing/s3test"
)

//go:embed testdata/job.py
var pythonJob string

const (
	usualJobs = 12
	soakJobs  = 2000
	// jobsPerBucket keeps the fake server quick, since it goes through all of a bucket for each listing.
	jobsPerBucket = 50
)

// A feat is something that must be true of many jobs, or the test would prove little.
type feat struct {
	text    string
	percent int // the least share of the jobs
}

var (
	wrote     = feat{"wrote records", 75}
	skipped   = feat{"set records aside", 5}
	bothNodes = feat{"began on both nodes", 60}
	crossed   = feat{"had each node fetch from the other", 25}
	resumed   = feat{"kept tasks after the kill", 20}
)

// A tally counts the jobs that ran, and their feats.
type tally struct {
	mutex sync.Mutex
	jobs  int
	feats map[feat]int
}

func (t *tally) add(feats map[feat]bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.jobs++
	for f, done := range feats {
		if done {
			t.feats[f]++
		}
	}
}

func TestDrawnJobsGiveTheSameBytesInEveryWay(t *testing.T) {
	doctest.Need(t, "bash", "awk", "python3")
	count := uint64(usualJobs)
	if effort.Soak {
		count = soakJobs
	} else if *eachKind {
		count = uint64(len(kinds))
	}
	end := *firstSeed + cmp.Or(*jobCount, count)
	total := tally{feats: map[feat]int{}}
	for from := *firstSeed; from < end; from += jobsPerBucket {
		t.Run(fmt.Sprint("from-", from), func(t *testing.T) {
			bucket := s3test.Fake(t)
			for seed := from; seed < min(from+jobsPerBucket, end); seed++ {
				t.Run(fmt.Sprint(seed), func(t *testing.T) {
					t.Parallel()
					total.add(newTrial(t, drawJob(seed)).compareWays(bucket))
				})
			}
		})
	}
	for _, f := range []feat{wrote, skipped, bothNodes, crossed, resumed} {
		t.Logf("%d of %d jobs %s", total.feats[f], total.jobs, f.text)
		if total.jobs >= len(kinds) && 100*total.feats[f] < f.percent*total.jobs {
			t.Errorf("that is less than %d%%", f.percent)
		}
	}
}

const replay = `seed %[1]d ran:
%[2]s
This runs it again, and leaves its files in /tmp/job/%[1]d and the programs in /tmp/job/bin:
go test ./test/samebytes -run Drawn -first %[1]d -jobs 1 -keep /tmp/job`

func newTrial(test *testing.T, j job) *trial {
	t := &trial{site: newSite(test, fmt.Sprint(j.seed)), job: j}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf(replay, j.seed, strings.Join(t.commands, "\n"))
		}
	})
	t.env = append(t.env, "GOMAXPROCS="+pick(j.random, []string{"1", "1", "1", "4"}))
	var err error
	t.files, err = j.inputs()
	t.must(err)
	for name, text := range t.files {
		t.write("in/"+name, text)
	}
	t.writeList("in")
	t.write("stop", "oats\n")
	t.write("job.py", pythonJob)
	return t
}

// compareWays takes the result of one process for the right one.
func (t *trial) compareWays(bucket *s3test.Bucket) map[feat]bool {
	alone := t.startOn("in", aloneFlags)
	if status, refusal := alone.wait(); status == 2 {
		t.Log(refusal)
		if !namesAFlag(refusal, t.args) {
			t.Error("the refusal names none of the job's flags")
		}
		return nil
	}
	t.succeed(alone)
	want, first := t.published("alone"), t.report("alone")
	if want["_SUCCESS"] == "" {
		t.Fatal("there is no _SUCCESS")
	}
	tasks, firstTasks, _ := first.tasks()
	t.compare("on two nodes", t.onTwoNodes(firstTasks), want)
	t.compare("in S3", t.inBucket(bucket), want)
	t.compare("after a kill", t.killedAndResumed(tasks), want)

	nodes := t.report("nodes")
	_, _, kept := t.report("resumed").tasks()
	return map[feat]bool{
		wrote: first.Wrote.Records > 0, skipped: first.Skipped > 0, bothNodes: nodes.shared(0), resumed: kept > 0,
		crossed: nodes.crossed() && !t.has("--update"), // whose shuffles are in the output folder
	}
}

func (t *trial) compare(way string, got, want result) {
	names, wantNames := slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want))
	if !slices.Equal(names, wantNames) {
		t.Errorf("%s, the files are %q; one process gave %q", way, names, wantNames)
		return
	}
	for _, name := range names {
		if a, b := got[name], want[name]; a != b {
			same := 0
			for same < min(len(a), len(b)) && a[same] == b[same] {
				same++
			}
			from := max(same-20, 0)
			t.Errorf("%s, %s has %d bytes, with %.100q at %d; one process gave %d, with %.100q",
				way, name, len(a), a[from:], from, len(b), b[from:])
			return
		}
	}
}
