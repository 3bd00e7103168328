package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"github.com/quern-mr/quern/bench/dataset"
	"github.com/quern-mr/quern/internal/column"
	"github.com/quern-mr/quern/internal/format/parquet"
	stored "github.com/quern-mr/quern/internal/storage/input"
)

func pythonCases() []benchCase {
	const jobs, mostMiB = "bench/python_jobs.py", 130
	peer := func(name, script string, mode ...string) contender {
		c := pythonJob(script)
		c.name, c.peer, c.results = name, "pool", "part-*"
		c.commands = func(j job) [][]string { return single(j.pythonCommand(script), mode, []string{j.input.dir, "part-0"}) }
		return c
	}
	pool, loop := peer("process pool", jobs, "pool"), peer("plain loop", "bench/python_loop.py")
	newCase := func(name, about string, data *dataset.Set, digest digester, contenders ...contender) benchCase {
		return benchCase{name: name, about: about, data: data, digest: digest, contenders: contenders}
	}
	inLittleMemory := func(name string) contender {
		return pythonJob(jobs, "--job", name, "--memory", "64MiB").wants(noProcessAbove(mostMiB))
	}
	counted := coreutils(`cat * | wc -l`)
	return []benchCase{
		newCase("py-lines", "sum 1 GB of JSON by a field, parsed in Python", dataset.Events, anyOrder,
			pythonJob(jobs, "--job", "lines"), pool.wants(speedup(0.9)),
			pythonJob(jobs, "--job", "lines").unwatched().wants(slowdownAtMost(1.03))),
		newCase("py-fields", "the same, with the fields found by the engine", dataset.Events, anyOrder,
			pythonJob(jobs, "--job", "fields"), pool.wants(speedup(4))),
		newCase("py-tiny", "count the words of 3 MB in Python", dataset.TinyText, anyOrder,
			pythonJob("examples/python/wordcount.py").wants(secondsAtMost(0.5)), loop.wants(speedup(0.7))),
		onTables("keep-long", "filter 1 GB of JSON documents in Python", dataset.Documents, anyOrder, 0.9),
		onTables("add-column", "add a column to them in Parquet, by batches", dataset.ParquetDocuments, anyRows, 0.9),
		onTables("add-field", "the same, by records", dataset.ParquetDocuments, anyRows, 0.6),
		onTables("norms", "take the norms of 200,000 embeddings, by batches", dataset.Embeddings, anyRows, 0.8),
		newCase("py-one-key", "reduce one key's 20 million values in Python, with 64 MiB a worker", dataset.OneKey, total,
			inLittleMemory("one-key"), counted),
		newCase("py-many-keys", "combine 20 million distinct keys likewise", dataset.OneKey, total,
			inLittleMemory("many-keys"), counted),
	}
}

const tableJobs = "bench/python_tables.py"

// onTables runs both contenders with a Python that has pyarrow and numpy.
func onTables(name, about string, data *dataset.Set, digest digester, times float64) benchCase {
	command := func(j job) []string { return j.commandOf(j.conda("pyarrow", "bin/python"), tableJobs) }
	own := contender{name: "quern", tools: []tool{goProgram("cmd/quern"), arrowLibrary}, results: "out/part-*"}
	own.commands = func(j job) [][]string {
		return single(command(j), []string{"--job", name, "-q", "--no-sync", "-o", "out", j.input.dir})
	}
	pool := contender{name: "process pool", peer: "pool", tools: own.tools, results: "part-*"}
	pool.commands = func(j job) [][]string { return single(command(j), []string{"pool", name, j.input.dir, "."}) }
	both := []contender{own, pool.wants(speedup(times))}
	return benchCase{name: name, about: about, data: data, digest: digest, contenders: both}
}

func (w *workspace) writeWithPyarrow(ctx context.Context, set *dataset.Set, dir string) error {
	if err := w.prepare(ctx, []tool{arrowLibrary}); err != nil {
		return err
	}
	command := append(w.commandOf(w.conda("pyarrow", "bin/python"), tableJobs), set.Name, dir)
	if set == dataset.ParquetDocuments {
		in, err := w.input(ctx, dataset.Documents)
		if err != nil {
			return err
		}
		command = append(command, in.files...)
	}
	_, err := firstLine(ctx, command[0], command[1:]...)
	return err
}

// anyRows is anyOrder for the rows of Parquet, as JSON.
func anyRows(parts []string) (d digest, _ error) {
	for _, part := range parts {
		data, err := os.ReadFile(part)
		if err != nil {
			return d, err
		}
		file, err := parquet.Open(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return d, err
		}
		printer, line := column.NewPrinter(file.Type()), []byte(nil)
		add := func(b *column.Batch) (err error) {
			for row := 0; row < b.Len && err == nil; row++ {
				line, err = printer.AppendObject(line[:0], b.Columns, row)
				d.addLine(line)
			}
			return err
		}
		for i, g := range file.RowGroups() {
			span := stored.Span{Group: i, First: g.FirstRow, End: g.FirstRow + g.Rows}
			if err := file.Read(span, stored.Request{Whole: true}, add); err != nil {
				return d, err
			}
		}
	}
	return d, nil
}

func pythonJob(script string, flags ...string) contender {
	return contender{
		name: "quern", tools: []tool{goProgram("cmd/quern"), python}, results: "out/part-*",
		commands: func(j job) [][]string {
			return single(j.pythonCommand(script), flags, []string{"-q", "--no-sync", "-o", "out", j.input.dir})
		},
	}
}

func (j job) pythonCommand(script string) []string { return j.commandOf(j.python, script) }

// commandOf runs a script with the checkout's package. Its compiled modules are cached, as they would be if it were
// installed, but outside the checkout.
func (w *workspace) commandOf(interpreter, script string) []string {
	return []string{
		"env", "-u", "PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX=" + filepath.Join(w.dir, "pycache"),
		"PYTHONPATH=" + filepath.Join(w.repo, "python"),
		"PATH=" + filepath.Dir(w.program("cmd/quern")) + ":" + os.Getenv("PATH"),
		interpreter, filepath.Join(w.repo, script),
	}
}
