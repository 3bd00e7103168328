package driver_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/quern-mr/quern/internal/storage/store"
	"github.com/quern-mr/quern/internal/storage/store/s3"
	"github.com/quern-mr/quern/internal/testing/effort"
	"github.com/quern-mr/quern/internal/testing/s3test"
)

func mixed() store.Store { return store.Mixed{Files: quick, Objects: s3.New(func(string) {})} }

// newObjectJob reads and writes a bucket.
func newObjectJob(t *testing.T) (*job, *s3test.Bucket) {
	j, b := newJob(t), s3test.Fake(t)
	b.Put("in/", map[string]string{"a": result["copy/part-00000"], "b": result["copy/part-00001"]})
	j.options.Inputs, j.options.Output, j.options.Scratch = []string{b.URL("in")}, b.URL("out"), t.TempDir()
	return j, b
}

func withoutReports(b *s3test.Bucket) map[string]string {
	files := b.Get("out/")
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, "_report.") })
	return files
}

func (j *job) wantFailure(err error, text string) {
	j.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		j.Fatalf("got %v, want %q", err, text)
	}
}

func TestJobInABucketIsResumed(t *testing.T) {
	j, b := newObjectJob(t)
	j.failing = "reduce-1"
	j.wantFailure(j.run(mixed()), "on purpose")
	j.failing = ""
	j.must(j.run(mixed()))
	if got := withoutReports(b); !slices.Equal(j.ran, []string{"reduce-1"}) || !maps.Equal(got, result) {
		t.Errorf("ran %v, and left %q\n%s", j.ran, got, j.notices)
	}
}

func TestUploadsOfAKilledRunAreAborted(t *testing.T) {
	j, b := newObjectJob(t)
	b.Put("out/_work/", map[string]string{
		"lock": "", "moves": "quern files, version 1\n\"large\"\n\"part-00009\"\n", "large": "x",
	})
	for _, key := range []string{"out/_work/a worker's", "out/part-00009", "out/another's"} {
		b.Abandon(key)
	}
	j.must(j.run(mixed()))
	if left := b.Uploads(); !slices.Equal(left, []string{"out/another's"}) {
		t.Errorf("left the uploads %q", left)
	}
}

func TestPrefixesThatAreRefused(t *testing.T) {
	j, b := newObjectJob(t)
	b.Put("", map[string]string{
		"done/_SUCCESS": "", "done/part-00007": "old", "mine/_work/notes": "x", "marked/": "", "marked/_report.html": "x",
	})
	before := b.Get("")
	for out, want := range map[string]string{
		b.URL("done/"): "holds a finished result", b.URL("in"): "holds a, which is no job's result",
		b.URL("mine"): "holds _work/notes",
		b.URL("a//b"): "a name in it is empty", b.URL("a/.."): "a name in it is empty",
		"s3://no-such-bucket/out": "NoSuchBucket",
	} {
		j.options.Output = out
		j.wantFailure(j.run(mixed()), want)
	}
	if after := b.Get(""); !maps.Equal(before, after) {
		t.Errorf("the bucket now holds %q", after)
	}
	j.options.Output = b.URL("marked")
	j.must(j.run(mixed()))
}

// From one write on, the server refuses everything, which leaves what a crash would.
func TestBucketIsCutOffAtEachWrite(t *testing.T) {
	j, b := newObjectJob(t)
	old := map[string]string{
		"_SUCCESS": "quern files, version 1\n\"key/part-00000\"\n\"part-00000\"\n", "key/part-00000": "old",
		"part-00000": "old",
	}
	j.options.Overwrite = true
	for n := 1; ; n += effort.Stride(2) {
		j.must(mixed().Remove(b.URL("out")))
		b.Put("out/", old)
		writes := 0
		b.Inject(func(r *http.Request) s3test.Fault {
			if r.Method != http.MethodGet && r.Method != http.MethodHead {
				writes++
			}
			if writes >= n {
				return s3test.Denied
			}
			return s3test.None
		})
		err := j.run(mixed())
		denied := b.Count(s3test.Denied)
		b.Inject(nil)
		now := withoutReports(b)
		_, locked := now["_work/lock"]
		maps.DeleteFunc(now, func(name, _ string) bool { return strings.HasPrefix(name, "_work/") })
		if _, finished := now["_SUCCESS"]; finished && !maps.Equal(now, result) && !maps.Equal(now, old) {
			t.Fatalf("write %d (%v): _SUCCESS stands beside %q", n, err, now)
		}
		if locked {
			b.Put("out/", map[string]string{"_work/lock": ""}) // spares the wait for it to lapse
		}
		if err != nil {
			j.must(j.run(mixed()))
		}
		if got := withoutReports(b); !maps.Equal(got, result) {
			t.Fatalf("write %d (%v): in the end the folder holds %q", n, err, got)
		}
		if denied == 0 {
			j.must(err)
			t.Logf("%d writes", n-1)
			return
		}
	}
}

func TestUpdateInABucket(t *testing.T) {
	j, b := newObjectJob(t)
	j.options.Update, j.options.SplitSize = true, 64
	update := func(ran ...string) {
		t.Helper()
		j.must(j.run(mixed()))
		if !slices.Equal(slices.DeleteFunc(j.ran, func(task string) bool { return task[0] == 'r' }), ran) {
			t.Errorf("ran %v, want the maps %v\n%s", j.ran, ran, j.notices)
		}
	}
	update("map-0", "map-1")
	update()
	b.Put("in/", map[string]string{"0": "emmer\n", "b": "flax\n"})
	update("map-0", "map-2")
	b.Put("out/copy/", map[string]string{"part-00001": "RYE\nbarley\noats\n"})
	update("map-1")
	files := withoutReports(b)
	if cached := len(withoutReports(b)) - len(withoutCache(files)); cached != 4 {
		t.Errorf("the cache has %d objects, want three shuffle files and its index", cached)
	}
	copied := files["copy/part-00000"] + files["copy/part-00001"] + files["copy/part-00002"]
	if sorted := files["part-00000"] + files["part-00001"]; copied != "emmer\nrye\nbarley\noats\nflax\n" ||
		sorted != "barley\nemmer\nflax\noats\nrye\n" || len(files) != 6 {
		t.Errorf("the result is %q", files)
	}
}
