package command

import (
	"strings"

	"github.com/quern-mr/quern/internal/input"
	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/task"
)

// read is the map stage's half: the split, through the mapper if there is one.
func (b *builder) read(a *task.Attempt) (Stream, error) {
	if b.Each != "" {
		return FromBlocks(a, b.eachItem(a)), nil
	}
	reader := a.NewReader()
	blocksOf := func(segments []plan.Segment) blockSource {
		return func(each func(string) error) error {
			return reader.Read(segments, func(block input.Block) (int64, error) { return block.Count(), each(input.Clean(block.Text)) })
		}
	}
	if b.mapper == nil {
		return Stream{blocksOf(a.Split), b.inputRecords(a)}, nil
	}
	return FromBlocks(a, func(each func(string) error) error {
		run := invocation{script: b.mapper, header: header(a, b.CSV), evenIfEmpty: WholeSplit(a)}
		if !b.PerFile {
			return run.pipe(a, blocksOf(a.Split), each)
		}
		for i, segment := range a.Split {
			run.subject, run.env = segment.File.Name, []string{"QUERN_INPUT_FILE=" + segment.File.Name}
			if err := run.pipe(a, blocksOf(a.Split[i:i+1]), each); err != nil {
				return err
			}
		}
		return nil
	}), nil
}

// WholeSplit is false if records have been held back. A mapper is then not blamed for what it makes of nothing.
func WholeSplit(a *task.Attempt) bool { return a.Trial == nil && len(a.Skip) == 0 }

// inputRecords goes by the attempt's own loop, which knows each record's file and line.
func (b *builder) inputRecords(a *task.Attempt) func(func(string, struct{})) error {
	if !b.CSV {
		return a.Records
	}
	return func(each func(string, struct{})) error {
		return a.Records(func(row string, none struct{}) { each(input.Clean(row), none) })
	}
}

func (b *builder) eachItem(a *task.Attempt) blockSource {
	return func(each func(string) error) error {
		return a.Files(func(item plan.File) error {
			path := item.Path
			if isFile := item.Modified != 0; isFile && strings.HasPrefix(path, "-") {
				path = "./" + path // or it would be taken for an option
			}
			if err := b.mapper.checkItem(path); err != nil {
				return err
			}
			run := invocation{script: b.mapper, evenIfEmpty: true, timeout: b.ItemTimeout, env: []string{itemVariable + "=" + path, "QUERN_INPUT_FILE=" + path}}
			return run.pipe(a, noBlocks, each)
		})
	}
}

// write is the last stage's half.
func (b *builder) write(a *task.Attempt, records Stream) error {
	if a.Task.Index == 0 && !b.ByKey {
		a.Output(0).Text(header(a, b.fields.csv), 0)
	}
	return Write(a, records)
}

// Write puts records into the task's part.
func Write(a *task.Attempt, records Stream) error {
	out := a.Output(0)
	return records.Blocks(func(text string) error {
		out.Text(text, int64(strings.Count(text, "\n")))
		return a.Attend()
	})
}

// header returns the input's header as a line, if it is wanted and there is one.
func header(a *task.Attempt, wanted bool) string {
	if !wanted || a.Settings.Header.Text == "" {
		return ""
	}
	return a.Settings.Header.Text + "\n"
}
