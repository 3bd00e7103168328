package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quern-mr/quern/internal/storage/store"
	"github.com/quern-mr/quern/internal/testing/effort"
	"github.com/quern-mr/quern/internal/ui/cli"
)

// A trial is one random job, run in this process and by the model.
type trial struct {
	*testing.T
	source
	dir  string
	args []string
}

func eachSeed(t *testing.T, seeds int, try func(*trial)) {
	for seed := range effort.Cases(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			try(&trial{T: t, source: source{rand.New(rand.NewPCG(uint64(seed), 15))}, dir: t.TempDir()})
		})
	}
}

func (t *trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%q: %v", t.args, err)
	}
}

func (t *trial) sometimes() bool { return t.IntN(3) == 0 }

func (t *trial) add(flag string, values []string) {
	if t.sometimes() {
		for _, v := range values {
			t.args = append(t.args, flag, v)
		}
		return
	}
	t.args = append(t.args, flag, strings.Join(values, ","))
}

func (t *trial) run(face cli.Face, out string, args ...string) string {
	t.Helper()
	out = filepath.Join(t.dir, out)
	t.must(cli.Run(t.Context(), face, store.Local{}, append([]string{face.Name, "--no-sync", "-o", out}, args...)))
	return out
}

// write returns a folder of a few files, and the records as they are there.
func (t *trial) write(name, format string, n, keys int, columns ...string) (string, []record) {
	records, dir := t.records(n, keys, format == "parquet"), filepath.Join(t.dir, name)
	for i, r := range records {
		records[i] = slices.DeleteFunc(r, func(m member) bool { return !slices.Contains(columns, m.name) })
	}
	t.must(os.Mkdir(dir, 0o777))
	for i, some := range slices.Collect(slices.Chunk(records, 1+n/(1+t.IntN(3)))) {
		contents := t.asJSON(some)
		if format == "csv" {
			contents = t.asCSV(some, columns)
		}
		t.must(os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".", strings.Replace(format, "parquet", "json", 1))),
			contents, 0o666))
	}
	if format == "parquet" {
		dir = t.run(runFace(), name+".parquet", "--to", "parquet", "--split-size", fmt.Sprint(30*n), dir)
		for i, r := range records {
			records[i] = r.choose(columns)
		}
	}
	return dir, records
}

func (t *trial) cutAnyhow(records int) {
	t.args = append(t.args, "--split-size", fmt.Sprint(pick(t.source, 15, 40, 1000)*records), "-r",
		fmt.Sprint(1+t.IntN(4)), "--memory", pick(t.source, "1MiB", "64MiB"))
}

// read returns the rows of a result, and whether their values have types.
func (t *trial) read(dir string) (rows []record, typed bool) {
	parts, err := filepath.Glob(dir + "/part-*")
	t.must(err)
	if filepath.Ext(parts[0]) == ".parquet" {
		rows, _ = t.read(t.run(runFace(), "back", "--to", "jsonl", dir))
		return rows, false
	}
	for _, part := range parts {
		contents, err := os.ReadFile(part)
		t.must(err)
		if typed = filepath.Ext(part) == ".jsonl"; typed {
			for line := range bytes.Lines(contents) {
				var members map[string]json.RawMessage
				t.must(json.Unmarshal(line, &members))
				var r record
				for name, v := range members {
					r = append(r, member{name, value(v)})
				}
				rows = append(rows, r)
			}
			continue
		}
		reader := csv.NewReader(bytes.NewReader(contents))
		if header, _, _ := bytes.Cut(contents, []byte("\n")); !bytes.Contains(header, []byte(",")) {
			reader.Comma = ';'
		}
		table, err := reader.ReadAll()
		t.must(err)
		for _, cells := range table[min(len(table), 1):] {
			var r record
			for i, cell := range cells {
				if cell != "" {
					r = append(r, member{table[0][i], text(cell)})
				}
			}
			rows = append(rows, r)
		}
	}
	return rows, typed
}

// describe spells rows so that those which must be equal are.
// Unless exact, numbers are compared by value, as computed ones must be.
func describe(rows []record, typed, exact bool) (lines []string) {
	for _, r := range rows {
		var members []string
		for _, m := range r {
			spelled := m.value.cell()
			if strings.HasPrefix(m.name, "mean_") && !m.value.none() {
				spelled = new(big.Float).SetPrec(200).SetRat(m.value.number()).Text('g', 12)
			} else if computed := strings.Contains(m.name, "_n") && !strings.HasSuffix(m.name, "_right"); (computed || !exact) &&
				m.value.number() != nil {
				spelled = plainest(m.value.number())
			} else if typed {
				spelled = fmt.Sprint(strings.HasPrefix(string(m.value), `"`), spelled)
			}
			if !m.value.none() {
				members = append(members, fmt.Sprintf("%s=%q", m.name, spelled))
			}
		}
		slices.Sort(members)
		lines = append(lines, strings.Join(members, " "))
	}
	return lines
}

func (t *trial) check(out string, want []record, ordered, exact bool) {
	t.Helper()
	rows, typed := t.read(out)
	exact = exact && !slices.Contains(t.args, "parquet")
	got, wanted := describe(rows, typed, exact), describe(want, typed, exact)
	if !ordered {
		slices.Sort(got)
		slices.Sort(wanted)
	}
	for i := range max(len(got), len(wanted)) {
		if i >= min(len(got), len(wanted)) || got[i] != wanted[i] {
			t.Fatalf("%q: %d rows for %d; from row %d on\n got %.300q\nwant %.300q", t.args, len(got), len(wanted), i,
				got[i:min(i+2, len(got))], wanted[i:min(i+2, len(wanted))])
		}
	}
}

func (t *trial) chooseFormat() {
	if to := pick(t.source, "", "jsonl", "csv", "parquet"); to != "" {
		t.args = append(t.args, "--to", to)
	}
}

func TestRandomStepsAgreeWithTheModel(t *testing.T) {
	eachSeed(t, 50, func(t *trial) {
		format, nested := pick(t.source, "json", "json", "csv", "parquet"), "o.x"
		if format == "csv" {
			nested = "o"
		}
		n := pick(t.source, 1, 30, 30, 300, 3000)
		dir, records := t.write("in", format, n, pick(t.source, 5, 2000), "id", "k", "w", "n", "day", "o")
		t.cutAnyhow(n)
		tests := [][3]string{{"id", "!=", ""}}
		for range t.IntN(3) {
			tests = append(tests, pick(t.source, [3]string{"k", "!=", "3"}, [3]string{"n", ">=", "-20.5"},
				[3]string{"n", "<", "1e20"}, [3]string{"w", "~", "^[^b]"},
				[3]string{"day", ">", "2026-01-05"}, [3]string{nested, "!=", ""}, [3]string{"k", "=", "2"},
				[3]string{"w", "=", ""}))
		}
		for _, test := range tests {
			t.args = append(t.args, "--where", strings.Join(test[:], ""))
			records = slices.DeleteFunc(records, func(r record) bool {
				return !passes(r, test[0], test[1], test[2], format == "csv")
			})
		}
		// What the mapper prints must have each field in some record.
		complete := slices.ContainsFunc(records, func(r record) bool { return len(r) == 6 && !r.get(nested).none() })
		mapped := complete && t.sometimes()
		if mapped {
			t.args = append(t.args, "--map", "cat")
		}
		names, serial, ordered := []string{"id", "k", "w", "n", "day", nested}, "id", true
		orders := t.some("k", "w:r", "n:n", "day:r")
		switch {
		case t.sometimes():
			keys := t.some("k", "w", nested)[t.IntN(2):]
			measures := t.some("count", "count:w", "sum:n", "mean:n", "min:n", "max:n", "min:day", "max:day", "distinct:k",
				"distinct:w")
			t.add("--aggregate", append(measures, "sum:id"))
			t.args = append(t.args, "--key", keyArgument(keys))
			records, names, ordered = aggregate(records, keys, append(measures, "sum:id")),
				slices.Concat(keys, []string{"sum_id"}), false
			orders, serial = nil, "sum_id"
			for i := range names {
				names[i] = lastName(names[i])
			}
		case complete && t.IntN(6) == 0:
			t.args, ordered, mapped = append(t.args, "--key", "k", "--reduce", "cat", "--then-by", "n:n"), false, true
			orders = append(orders, "id:n")
		case t.IntN(2) == 0:
			paths := t.some("k", "w", nested)
			t.add("--unique-by", paths)
			records = uniqueBy(records, paths)
		}
		if orders != nil && t.sometimes() {
			t.add("--sort-by", orders)
			sortBy(records, orders, format == "csv")
			ordered = true
		}
		if t.sometimes() {
			columns := t.some(names...)
			t.add("--select", append(columns[:len(columns):len(columns)], "number="+serial))
			for i, r := range records {
				records[i] = append(r.choose(columns), member{"number", r.get(serial)})
			}
		}
		if t.chooseFormat(); mapped && !slices.Contains(t.args, "--to") {
			t.args = append(t.args, "--to", "jsonl") // or the JSON that it prints would stay lines
		}
		t.check(t.run(runFace(), "out", append(t.args, dir)...), records, ordered, format != "parquet")
	})
}

func keyArgument(keys []string) string {
	if len(keys) == 0 {
		return "0"
	}
	return strings.Join(keys, ",")
}
