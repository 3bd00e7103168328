package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quern-mr/quern/internal/control/driver"
	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/task"
	"github.com/quern-mr/quern/internal/step"
	"github.com/quern-mr/quern/internal/storage/input"
	"github.com/quern-mr/quern/internal/ui/cli"
	"github.com/quern-mr/quern/internal/ui/status"
)

// joinOfSize has a join planned as if its right side had a size.
func joinOfSize(bytes int64) cli.Face {
	face := joinFace()
	build := face.Build
	face.Build = func(options *driver.Options, given func(string) bool) (task.Program, error) {
		program, err := build(options, given)
		program.Weigh = func([]plan.Probe, input.Reader, []plan.File) int64 { return bytes }
		return program, err
	}
	return face
}

func (t *trial) report(out string) (r status.Report) {
	text, err := os.ReadFile(filepath.Join(out, "_report.json"))
	t.must(err)
	t.must(json.Unmarshal(text, &r))
	return r
}

func (t *trial) parts(out string) (parts [][]byte) {
	paths, err := filepath.Glob(out + "/part-*")
	t.must(err)
	for _, path := range paths {
		part, err := os.ReadFile(path)
		t.must(err)
		parts = append(parts, part)
	}
	return parts
}

func TestRandomJoinsAgreeWithTheModel(t *testing.T) {
	eachSeed(t, 28, func(t *trial) {
		n := pick(t.source, 2, 40, 40, 3000) // that many do not fit the table in the least memory
		leftFormat, rightFormat := pick(t.source, "json", "json", "csv", "parquet"), pick(t.source, "json", "csv", "parquet")
		leftDir, lefts := t.write("left", leftFormat, min(n, 200), n, "id", "k", "w", "day")
		rightDir, rights := t.write("right", rightFormat, n, n, "id", "k", "w", "n", "o")
		how, keys := pick(t.source, "inner", "left", "outer", "semi", "anti"),
			pick(t.source, []string{"k"}, []string{"k", "w"})
		t.add("--key", keys)
		t.args = append(t.args, "--how", how, "--split-size", fmt.Sprint(pick(t.source, 15, 40, 1000)*n), "-r",
			fmt.Sprint(1+t.IntN(4)))
		pairs, size := how != "semi" && how != "anti", pick[int64](t.source, 0, 0, step.SmallSide+1)
		want := join(lefts, rights, keys, how)
		tests := [][3]string{{"id", ">", "0"}, {"day", "~", "1$"}, {"n", "!=", ""}, {"n", "=", ""}, {"id_right", "<", "20"}}
		tested := t.IntN(3)
		for range tested {
			test := pick(t.source, tests[:2]...)
			if pairs {
				test = pick(t.source, tests...)
			}
			t.args = append(t.args, "--where", strings.Join(test[:], ""))
			want = slices.DeleteFunc(want, func(r record) bool { return !passes(r, test[0], test[1], test[2], false) })
		}
		if t.IntN(2) == 0 {
			columns := []string{"id", "day", "k"}
			if pairs {
				columns = append(columns, t.some("id_right", "n", "w")...)
			}
			t.add("--select", columns)
			for i, r := range want {
				want[i] = r.choose(columns)
			}
		}
		if t.chooseFormat(); slices.Contains(t.args, "parquet") && (rightFormat == "csv" || leftFormat == "csv") {
			t.args[len(t.args)-1] = "csv" // the numerals in its cells are in doubt
		}
		t.Setenv("QUERN_TEST_BATCH_ROWS", "3")
		out := t.run(joinOfSize(size), "out", append(t.args, "--memory", "1MiB", "-j", "2", leftDir, rightDir)...)
		t.check(out, want, size == 0 && how != "outer", leftFormat != "parquet" && rightFormat != "parquet")

		t.Setenv("QUERN_TEST_BATCH_ROWS", "")
		roomy := t.run(joinOfSize(size), "roomy", append(t.args, "-j", "1", leftDir, rightDir)...)
		if !slices.EqualFunc(t.parts(out), t.parts(roomy), bytes.Equal) {
			t.Errorf("%q: the parts depend on the memory, the workers or the batches", t.args)
		}
		for _, dir := range []string{out, roomy} {
			counters := t.report(dir).Counters
			got := [2]int{int(counters["left rows with no match"]), int(counters["right rows with no match"])}
			unmatched := [2]int{len(join(lefts, rights, keys, "anti")), len(join(rights, lefts, keys, "anti"))}
			if got != unmatched && tested == 0 {
				t.Errorf("%q: counted %d rows with no match, want %d", t.args, got, unmatched)
			}
		}
	})
}

func newJoinTrial(t *testing.T) *trial {
	return &trial{T: t, source: source{rand.New(rand.NewPCG(1, 1))}, dir: t.TempDir()}
}

// table writes a CSV file with the columns k and v.
func (t *trial) table(name string, rows int, row func(int) (k, v string)) string {
	text := []byte("k,v\n")
	for i := range rows {
		k, v := row(i)
		text = fmt.Appendf(text, "%s,%s\n", k, v)
	}
	path := filepath.Join(t.dir, name)
	t.must(os.WriteFile(path, text, 0o666))
	return path
}

func stageNames(r status.Report) (names string) {
	for _, s := range r.Stages {
		names += s.Name + " "
	}
	return strings.TrimSpace(names)
}

func TestASideIsSmallByTheColumnsThatItCarries(test *testing.T) {
	t := newJoinTrial(test)
	left := t.table("left.csv", 3, func(i int) (string, string) { return fmt.Sprint(i), "a" })
	wide := t.table("wide.csv", 2000, func(i int) (string, string) { return fmt.Sprint(i), strings.Repeat("v", 10_000) })
	for i, right := range []string{wide, t.run(runFace(), "packed", "--to", "parquet", wide)} {
		for columns, want := range map[string]string{"k,v": "right join matches", "k,v_right": "right left join"} {
			out := t.run(joinFace(), fmt.Sprint(i, columns), "--key", "k", "--select", columns, left, right)
			if r := t.report(out); stageNames(r) != want || r.Wrote.Records != 3 {
				t.Errorf("%s of %s: got %d rows from the stages %q, want 3 from %q", columns, right, r.Wrote.Records,
					stageNames(r), want)
			}
		}
	}
}

func TestAJoinReportsItsRowsAndItsHotKey(test *testing.T) {
	t := newJoinTrial(test)
	skewed := t.table("skewed.csv", 20_000, func(i int) (string, string) { return fmt.Sprint(i % 2 * i), "a" })
	even := t.table("even.csv", 10_000, func(i int) (string, string) { return fmt.Sprint(i), "b" })
	for i, sides := range [][]string{{skewed, even}, {even, skewed}} {
		r := t.report(t.run(joinOfSize(step.SmallSide+1), fmt.Sprint(i), append(sides, "--key", "k", "-r", "3")...))
		s, rows := r.Stages[len(r.Stages)-1], int64(0)
		for _, n := range s.PartitionRecords {
			rows += n
		}
		if s.Records != 30_000 || rows != 30_000 || len(s.HotKeys) != 1 || s.HotKeys[0].Key != `"0"` ||
			s.HotKeys[0].Records != 10_001 {
			t.Errorf("stage %s has %d rows, %d in its partitions, and the hot keys %v", s.Name, s.Records, rows, s.HotKeys)
		}
	}
}

func TestAJoinIsWrittenAgainAfterAWrongGuessOfTypes(test *testing.T) {
	t := newJoinTrial(test)
	left := t.table("left.csv", 9000, func(i int) (string, string) { return fmt.Sprint(i), "a" })
	right := t.table("right.csv", 9001, func(i int) (string, string) {
		return fmt.Sprint(i), map[int]string{8999: "0.5", 9000: "unmatched"}[i] + map[bool]string{true: "1"}[i < 8999]
	})
	for _, size := range []int64{0, step.SmallSide + 1} {
		out := t.run(joinOfSize(size), fmt.Sprint(size), "--key", "k", "--to", "parquet", "-r", "3", "--split-size", "20K",
			left, right)
		sum := t.parts(t.run(runFace(), fmt.Sprint("sum", size), "--aggregate", "count,max:v_right,min:v_right", "--to",
			"jsonl", out))
		want := `{"count":9000,"max_v_right":1,"min_v_right":0.5}`
		if got := strings.TrimSpace(string(bytes.Join(sum, nil))); got != want ||
			t.report(out).Counters["right rows with no match"] != 1 {
			t.Errorf("got %s and the counters %v, want %s and one right row with no match", got, t.report(out).Counters, want)
		}
	}
}
