package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/quern-mr/quern/internal/testing/effort"
)

// typedColumns each have one type, which Parquet keeps: integers, text, dates; and then values of those and others.
var typedColumns = []string{"k", "s", "day", "n", "price", "x", "at"}

// A grouping is a drawn job, with its table.
type grouping struct {
	source
	rows           [][]string
	keys, measures []string
}

// drawGrouping gives the table nulls, a hot key, long keys and sums that overflow 64 bits.
func drawGrouping(seed uint64) grouping {
	g := grouping{source: source{rand.New(rand.NewPCG(seed, 7))}}
	spread, nulls := pick(g.source, 5, 100, 20_000), g.IntN(3)
	for i := range pick(g.source, 50, 6000) {
		k := g.IntN(spread) * min(g.IntN(4), 1)
		at := time.Unix(1_770_000_000+g.Int64N(1e5), 0).In(time.FixedZone("", 3600*g.IntN(3)))
		row := []string{
			fmt.Sprint(k - 2), fmt.Sprint("s", k%700, strings.Repeat("é", k%7*3)), fmt.Sprintf("2026-03-%02d", 1+g.IntN(9)),
			fmt.Sprint(g.Int64()>>pick(g.source, 0, 58, 58) - 9), fmt.Sprintf("%.2f", float64(g.IntN(9000)-2000)/100),
			strconv.FormatFloat(g.NormFloat64()*pick(g.source, 1, 1, 1e3, 1e-30), 'g', -1, 64), at.Format(time.RFC3339),
		}
		for c := range row {
			if i > 0 && g.IntN(10) < nulls {
				row[c] = ""
			}
		}
		g.rows = append(g.rows, row)
	}
	if g.IntN(6) > 0 {
		g.keys = g.some("k", "s", "day")
	}
	g.measures = slices.Concat(g.some("count", "count:x", "distinct:k", "distinct:price", "distinct:s"),
		g.some("sum:n", "sum:price", "sum:x", "mean:n", "mean:price", "mean:x"),
		g.some("min:n", "max:price", "min:x", "max:x", "max:s", "min:day", "min:at", "max:at"))
	return g
}

// save writes in.csv and in.jsonl.
func (g grouping) save(f folder) {
	table, lines := []string{strings.Join(typedColumns, ",")}, []string{}
	for _, row := range g.rows {
		var r record
		for c, cell := range row {
			if v := value(cell); cell != "" && v.number() == nil {
				r = append(r, member{typedColumns[c], text(cell)})
			} else if cell != "" {
				r = append(r, member{typedColumns[c], v})
			}
		}
		table, lines = append(table, strings.Join(row, ",")), append(lines, r.json())
	}
	f.write("in.csv", strings.Join(table, "\n")+"\n")
	f.write("in.jsonl", strings.Join(lines, "\n")+"\n")
}

func (g grouping) flags() string {
	flags := "--aggregate " + strings.Join(g.measures, ",")
	if len(g.keys) > 0 {
		flags += " --key " + strings.Join(g.keys, ",")
	}
	return flags
}

// magnitude returns a number or a time as a number, and else nil.
func magnitude(cell string) *big.Rat {
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05Z07"} {
		if at, err := time.Parse(layout, cell); err == nil {
			return big.NewRat(at.Unix(), 1)
		}
	}
	return value(cell).number()
}

// model returns the measures of each key.
func (g grouping) model() map[string][]string {
	groups, results := map[string][][]string{}, map[string][]string{}
	for _, row := range g.rows {
		var key []string
		for _, name := range g.keys {
			key = append(key, row[slices.Index(typedColumns, name)])
		}
		groups[strings.Join(key, ",")] = append(groups[strings.Join(key, ",")], row)
	}
	for key, rows := range groups {
		for _, measure := range g.measures {
			op, name, _ := strings.Cut(measure, ":")
			var cells []string
			for _, row := range rows {
				if c := slices.Index(typedColumns, name); c < 0 {
					cells = append(cells, "")
				} else if row[c] != "" {
					cells = append(cells, row[c])
				}
			}
			results[key] = append(results[key], foldCells(op, cells))
		}
	}
	return results
}

func foldCells(op string, cells []string) string {
	compare := func(a, b string) int {
		if x := magnitude(a); x != nil {
			return x.Cmp(magnitude(b))
		}
		return strings.Compare(a, b)
	}
	switch {
	case op == "count":
		return fmt.Sprint(len(cells))
	case op == "distinct":
		return fmt.Sprint(len(slices.Compact(slices.Sorted(slices.Values(cells)))))
	case len(cells) == 0:
		return ""
	case op == "min":
		return slices.MinFunc(cells, compare)
	case op == "max":
		return slices.MaxFunc(cells, compare)
	}
	sum := new(big.Rat)
	for _, cell := range cells {
		sum.Add(sum, magnitude(cell))
	}
	if op == "mean" {
		sum.Quo(sum, big.NewRat(int64(len(cells)), 1))
	}
	return sum.RatString()
}

// byKey reads a result, below one header or several.
func (g grouping) byKey(t *testing.T, table string) map[string][]string {
	rows, err := csv.NewReader(strings.NewReader(table)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	results := map[string][]string{}
	for _, row := range rows {
		if key := strings.Join(row[:len(g.keys)], ","); results[key] != nil {
			t.Fatalf("the key %q comes twice", key)
		} else if !slices.Equal(row, rows[0]) {
			results[key] = row[len(g.keys):]
		}
	}
	return results
}

// compare lets means, and sums of x, differ in their last digits.
func (g grouping) compare(t *testing.T, job string, got, want map[string][]string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d groups, want %d", job, len(got), len(want))
	}
	for key, cells := range want {
		for i, measure := range g.measures {
			if got[key] == nil {
				t.Fatalf("%s: there is no group %q", job, key)
			}
			a, b := magnitude(got[key][i]), magnitude(cells[i])
			same := got[key][i] == cells[i] || a != nil && b != nil && a.Cmp(b) == 0
			if !same && a != nil && b != nil && (strings.HasPrefix(measure, "mean") || measure == "sum:x") {
				x, _ := a.Float64()
				y, _ := b.Float64()
				same = math.Abs(x-y) <= 1e-9*math.Abs(y)
			}
			if !same {
				t.Fatalf("%s: %s of %q is %s, and not %s", job, measure, key, got[key][i], cells[i])
			}
		}
	}
}

// check runs the job on an input, with ample and with tiny memory and batches, which must give the same parts.
func (g grouping) check(t *testing.T, f folder, input string, want map[string][]string) {
	t.Helper()
	job := fmt.Sprint("quern run -q --overwrite --no-sync --to csv -o out ", g.flags(), " ", input,
		pick(g.source, " -r 1", " -r 1", " -r 3", " -r 3 --sort"), pick(g.source, "", " --split-size 100K"))
	const show = " && cat out/part-*"
	ample := f.sh(job + show)
	g.compare(t, job, g.byKey(t, ample), want)
	if tiny := f.sh(fmt.Sprint("QUERN_TEST_BATCH_ROWS=", 3+g.IntN(40), " ", job, " --memory 1MiB", show)); tiny != ample {
		t.Errorf("%s: the parts differ with tiny memory and batches", job)
	}
}

func TestGroupsAgreeWithAModel(t *testing.T) {
	t.Parallel()
	for seed := range effort.Cases[uint64](4) {
		g, f := drawGrouping(seed), newFolder(t)
		g.save(f)
		f.sh("quern run -q --no-sync --to parquet -o typed --split-size 100K in.csv")
		want := g.model()
		for _, input := range []string{"in.csv", "in.jsonl", "typed"} {
			g.check(t, f, input, want)
		}
	}
}
