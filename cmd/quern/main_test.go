package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/pflag"

	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/testing/doctest"
	"github.com/quern-mr/quern/internal/ui/cli"
)

func TestMain(m *testing.M) {
	// Under the race detector, each process would otherwise sleep for a second as it exits.
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0 halt_on_error=1"); err != nil {
		panic(err)
	}
	tests := withPython{M: m}
	if filepath.Base(os.Args[0]) != "quern" { // the tests, and not the program that they start
		var err error
		if tests.dir, err = os.MkdirTemp("", "python"); err == nil {
			err = doctest.UsePython("../..", tests.dir)
		}
		if err != nil {
			panic(err)
		}
	}
	testscript.Main(tests, map[string]func(){"quern": main})
}

// withPython removes the copy of the Python package after the tests, since testscript.Main does not return.
type withPython struct {
	*testing.M
	dir string
}

func (w withPython) Run() int {
	status := w.M.Run()
	if err := os.RemoveAll(w.dir); err != nil {
		panic(err)
	}
	return status
}

func TestEveryRegularExpressionCompiles(t *testing.T) {
	if lazy.CompileAll() == 0 {
		t.Error("none was found")
	}
}

var keepGoing = flag.Bool("continue", false, "carry on with a script after one of its commands has failed")

func TestScripts(t *testing.T) {
	t.Parallel()
	doctest.Need(t, "bash", "awk", "python3", "gzip", "bzip2", "xz", "zstd", "lz4", "bgzip", "tar", "zip")
	testscript.Run(t, testscript.Params{
		Dir: "testdata", ContinueOnError: *keepGoing,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"gone": gone},
		Setup: func(env *testscript.Env) error {
			released, err := filepath.Abs("testdata/released")
			env.Setenv("RELEASED", released)
			return err
		},
	})
}

// gone FILE waits for the processes whose ids FILE lists to end.
func gone(ts *testscript.TestScript, _ bool, args []string) {
	ids := strings.Fields(ts.ReadFile(args[0]))
	if len(ids) == 0 {
		ts.Fatalf("%s lists no process", args[0])
	}
	for _, id := range ids {
		var pid int
		_, err := fmt.Sscan(id, &pid)
		ts.Check(err)
		for deadline := time.Now().Add(20 * time.Second); running(pid); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				ts.Check(syscall.Kill(pid, syscall.SIGKILL))
				ts.Fatalf("process %d outlived its attempt", pid)
			}
		}
	}
}

func running(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

func examples(t *testing.T) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../examples/commands")); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestManualRunsAsWrittenAndShowsEveryFlag(t *testing.T) {
	t.Parallel()
	doctest.Need(t, "bash", "awk", "python3", "jq")
	typed := strings.Join(doctest.Run(t, "../../docs/commands.md", examples(t)), "\n")
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, face := range []cli.Face{runFace(), joinFace()} {
		own := pflag.NewFlagSet("", pflag.ContinueOnError)
		if err := face.Flags(own); err != nil {
			t.Fatal(err)
		}
		flags.AddFlagSet(own)
	}
	flags.VisitAll(func(f *pflag.Flag) {
		if !strings.Contains(typed, " --"+f.Name+" ") {
			t.Errorf("no example shows --%s", f.Name)
		}
	})
}

func TestEverydayTasksRunAsWritten(t *testing.T) {
	t.Parallel()
	doctest.Need(t, "bash", "gzip")
	doctest.Run(t, "../../docs/tasks.md", examples(t))
}

func TestUpdateManualRunsAsWritten(t *testing.T) {
	t.Parallel()
	doctest.Need(t, "bash", "awk", "python3", "gzip")
	doctest.Run(t, "../../docs/update.md", examples(t))
}

func TestTutorialRunsAsWritten(t *testing.T) {
	t.Parallel()
	doctest.Need(t, "bash", "python3")
	doctest.Run(t, "../../docs/tutorial.md", examples(t))
}

func output(t *testing.T, dir, input, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(input), &stderr
	printed, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, &stderr)
	}
	return string(printed)
}

func TestWordCountInPythonAndAwkEqualsTheGoExample(t *testing.T) {
	t.Parallel()
	doctest.Need(t, "awk", "python3")
	dir := examples(t)
	book := filepath.Join(strings.TrimSpace(output(t, "", "", "go", "env", "GOROOT")),
		"src/testdata/Isaac.Newton-Opticks.txt")
	text, err := os.ReadFile(book)
	if err != nil {
		t.Fatal(err)
	}
	ascii := strings.Map(func(r rune) rune { return min(r, '~') }, string(text)) // not every awk knows other letters
	shared := []string{"-r", "3", "--split-size", "200K", "-"}
	want := output(t, "", ascii, "go", append([]string{"run", "../../examples/wordcount"}, shared...)...)
	for _, job := range [][]string{
		{"run", "--map", "./words.py", "--reduce", "./total.py"},
		{"run", "--map", "awk -f words.awk", "--combine", "awk -f total.awk", "--reduce", "awk -f total.awk"},
		{"run", "--map", "awk -f words.awk", "--aggregate", "sum"},
	} {
		if got := output(t, dir, ascii, "quern", append(job, shared...)...); got != want ||
			!strings.Contains(got, "\nLight\t") {
			t.Errorf("%q differs from the Go example", job)
		}
	}
}

func TestSortingMatchesAStableSortOnAnyShape(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 1))
	for name, keyOf := range map[string]func(i int) int{
		"random":   func(int) int { return r.IntN(20_000) - 10_000 },
		"sorted":   func(i int) int { return 100_000 + i },
		"few keys": func(int) int { return r.IntN(3) },
		"hot key":  func(i int) int { return i % 2 * r.IntN(1000) },
	} {
		type row struct {
			key  int
			line string
		}
		rows := make([]row, 20_000)
		for i := range rows {
			key := keyOf(i)
			rows[i] = row{key, fmt.Sprintf("%d\t%d\xff", key, r.IntN(50))}
		}
		text := func(rows []row) string {
			var all strings.Builder
			for _, row := range rows {
				all.WriteString(row.line + "\n")
			}
			return all.String()
		}
		sorted := func(compare func(a, b row) int) []row { return slices.SortedStableFunc(slices.Values(rows), compare) }
		byLine := sorted(func(a, b row) int { return strings.Compare(a.line, b.line) })
		for flags, want := range map[string][]row{
			"--sort":              byLine,
			"--sort --unique":     slices.Compact(slices.Clone(byLine)),
			"--sort-by 1:n:r":     sorted(func(a, b row) int { return b.key - a.key }),
			"--sort --reduce cat": sorted(func(a, b row) int { return strings.Compare(fmt.Sprint(a.key), fmt.Sprint(b.key)) }),
		} {
			args := strings.Fields("run -r 5 --split-size 70K --memory 1MiB - " + flags)
			if output(t, "", text(rows), "quern", args...) != text(want) {
				t.Errorf("%s: %s is wrong", name, flags)
			}
		}
	}
}
