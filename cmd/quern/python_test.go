package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/quern-mr/quern/internal/testing/doctest"
	"github.com/quern-mr/quern/internal/testing/s3test"
)

func needPython(t *testing.T) {
	doctest.Need(t, "bash", "python3")
	if !doctest.HasPython() {
		doctest.Need(t, "python3 of version 3.10 or later")
	}
}

func TestPythonPackage(t *testing.T) {
	t.Parallel()
	needPython(t)
	if printed, err := exec.Command("python3", "-m", "unittest", "discover", "-s",
		"../../python/tests").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, printed)
	}
}

func TestPythonScripts(t *testing.T) {
	t.Parallel()
	needPython(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/python", Cmds: map[string]func(*testscript.TestScript, bool, []string){"gone": gone},
		Setup: func(env *testscript.Env) error {
			for _, name := range []string{"PYTHONPATH", "MYPYPATH", "PYTHONDONTWRITEBYTECODE"} {
				env.Setenv(name, os.Getenv(name))
			}
			return nil
		},
	})
}

func TestPythonManualRunsAsWritten(t *testing.T) {
	t.Parallel()
	needPython(t)
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../examples/python")); err != nil {
		t.Fatal(err)
	}
	doctest.Run(t, "../../docs/python.md", dir)
}

func TestPythonCorpusOfTheManualRunsAsWritten(t *testing.T) {
	t.Parallel()
	needPython(t)
	doctest.Need(t, "gzip")
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../examples/corpus")); err != nil {
		t.Fatal(err)
	}
	doctest.Run(t, "../../docs/data-sets.md", dir)
}

func TestPythonJobInABucket(t *testing.T) {
	needPython(t)
	b := s3test.Fake(t)
	b.Put("in/", map[string]string{"a": "rye oats\n", "b": "rye\n"})
	output(t, "", "", "python3", "../../examples/python/wordcount.py", "--update", "--scratch", t.TempDir(), "-o",
		b.URL("out"), b.URL("in"))
	if got := b.Get("out/part-")["00000"]; got != "oats\t1\nrye\t2\n" {
		t.Errorf("got %q", got)
	}
}

func TestPythonRevisesAPartInABucket(t *testing.T) {
	needPython(t)
	b, job := s3test.Fake(t), filepath.Join(t.TempDir(), "job.py")
	b.Put("in/", map[string]string{"a": "1\n\"rye\"\n"})
	const script = `import json, quern
quern.main(lambda job: job.lines().map(lambda line: {"v": json.loads(line)}).write("parquet"))`
	if err := os.WriteFile(job, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	output(t, "", "", "python3", job, "--lines-per-task", "1", "--scratch", t.TempDir(), "-o", b.URL("out"), b.URL("in"))
	got := output(t, "", "", "quern", "run", "-q", "--to", "jsonl", b.URL("out"))
	if want := `{"v":"1"}` + "\n" + `{"v":"rye"}` + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPythonTypesAreChecked(t *testing.T) {
	t.Parallel()
	needPython(t)
	doctest.Need(t, "mypy")
	f := newFolder(t)
	f.write("job.py", `import operator
import quern

def double(n: int) -> int:
    return 2 * n

def describe(job: quern.Job) -> None:
    job.lines().map(len).map(double).write()
    job.lines().map(double).write()
    job.lines().combine(operator.add).write()
    job.lines().map(fetch, concurrency=9, retries=1).map(double).write("parquet", schema={"n": int}, by_key="n")
    job.lines().map(len).map(fetch, concurrency=9).write()
    job.batches(size="9").write()

async def fetch(url: str) -> int:
    return len(url)
`)
	said := f.sh("mypy --strict --no-error-summary job.py || true")
	for line, wrong := range map[int]bool{8: false, 9: true, 10: true, 11: false, 12: true, 13: true} {
		if strings.Contains(said, fmt.Sprintf("job.py:%d: error", line)) != wrong {
			t.Errorf("of line %d, mypy says:\n%s", line, said)
		}
	}
}
