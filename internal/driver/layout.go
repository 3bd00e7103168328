package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/quern-mr/quern/internal/input"
	"github.com/quern-mr/quern/internal/journal"
	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/resume"
	"github.com/quern-mr/quern/internal/store"
)

// listInputs finds the files of each map stage.
func (r *run) listInputs(ctx context.Context) error {
	lister := &input.Lister{Store: r.host.Store, Exclude: r.Exclude, Output: r.Output, Stdin: r.host.Stdin, Spool: r.spool}
	files := make([][]plan.File, len(r.program.Job.Stages))
	err := abandonable(ctx, func() (err error) {
		for i, stage := range r.program.Job.Stages {
			if source := stage.Source; source != nil && source.Format != plan.Generated && err == nil {
				files[i], err = r.list(lister, source)
			}
		}
		return err
	})
	if err == nil {
		r.files, r.summary.SkippedNames = files, lister.Skipped
	}
	return err
}

func (r *run) list(lister *input.Lister, source *plan.Source) ([]plan.File, error) {
	if len(source.Paths) > 0 {
		return lister.List(source.Paths)
	}
	listed, err := r.readList(lister)
	if err != nil {
		return nil, err
	}
	if source.Format != plan.Items {
		return lister.List(slices.Concat(r.Inputs, listed))
	}
	items, err := lister.List(r.Inputs)
	for _, item := range listed {
		// An item need not be a file. If it is a local one, a change to it has it run again.
		file, err := input.Describe(store.Local{}, item, item)
		if err != nil {
			file = plan.File{Name: item, Path: item}
		}
		items = append(items, file)
	}
	return items, err
}

// readList returns the lines of --inputs-from that are not blank.
func (r *run) readList(lister *input.Lister) (lines []string, err error) {
	if r.InputsFrom == "" {
		return nil, nil
	}
	exclude := lister.Exclude
	lister.Exclude = nil
	lists, err := lister.List([]string{r.InputsFrom})
	lister.Exclude = exclude
	reader := input.Reader{Store: r.host.Store}
	for i := 0; i < len(lists) && err == nil; i++ {
		err = reader.Read(plan.Whole(lists[i]), func(b input.Block) error {
			for line := range strings.Lines(input.Clean(b.Text)) {
				if strings.TrimSpace(line) != "" {
					lines = append(lines, strings.TrimSuffix(line, "\n"))
				}
			}
			return nil
		})
	}
	return lines, err
}

func (r *run) spool(stream io.Reader) (string, error) {
	file, err := os.CreateTemp(r.record.Settings.Scratch, "pipe")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, stream)
	return file.Name(), errors.Join(err, file.Close())
}

// layOut cuts the job into tasks. Where the options are those of an earlier run, it keeps to that run's choices.
func (r *run) layOut(earlier journal.Run) error {
	job, record := r.program.Job, &r.record
	record.Layout = plan.Layout{Splits: make([][]plan.Split, len(job.Stages)), Partitions: r.Partitions}
	record.Cuts, record.AskedPartitions = make([]journal.Cut, len(job.Stages)), r.Partitions
	for i, stage := range job.Stages {
		if stage.Source != nil {
			if err := r.cut(i, earlier); err != nil {
				return err
			}
		}
	}
	all := slices.Concat(r.files...)
	if r.Partitions == 0 {
		record.Layout.Partitions = defaultPartitions(input.Weight(all...))
		if earlier.AskedPartitions == 0 && earlier.Layout.Partitions > 0 {
			record.Layout.Partitions = earlier.Layout.Partitions
		}
	}
	record.Settings.Header, record.Settings.Tasks = record.Layout.Header, record.Layout.Counts(job)
	// Input that is worth compressing may not fit on the disk without.
	record.Settings.CompressShuffle = slices.ContainsFunc(all, input.Compressed)
	return nil
}

func (r *run) cut(stage int, earlier journal.Run) (err error) {
	source, files, layout := *r.program.Job.Stages[stage].Source, r.files[stage], &r.record.Layout
	cutter := input.Cutter{Reader: input.Reader{Store: r.host.Store, Source: source}, SplitSize: r.SplitSize, LinesPerTask: r.LinesPerTask}
	if source.Table.Uniform {
		if layout.Header, err = cutter.CommonHeader(files); err != nil {
			return err
		}
	}
	if r.program.Cut != nil {
		layout.Splits[stage], err = r.program.Cut(cutter, files)
	} else {
		layout.Splits[stage], err = r.recut(stage, cutter, earlier)
	}
	if len(layout.Splits[stage]) == 0 {
		layout.Splits[stage] = []plan.Split{nil}
	}
	return err
}

func (r *run) recut(stage int, cutter input.Cutter, earlier journal.Run) ([]plan.Split, error) {
	rules := plan.DigestOf(append(resume.SourceRules(cutter.Source), fmt.Sprint(r.SplitSize, r.LinesPerTask))...)
	var old []plan.Split
	if stage < min(len(earlier.Cuts), len(earlier.Layout.Splits)) && earlier.Cuts[stage].Rules == rules {
		old, cutter.SplitSize = earlier.Layout.Splits[stage], earlier.Cuts[stage].SplitSize
	}
	if cutter.SplitSize <= 0 {
		cutter.SplitSize = input.DefaultSplitSize(r.files[stage])
	}
	r.record.Cuts[stage] = journal.Cut{Rules: rules, SplitSize: cutter.SplitSize}
	return resume.Recut(r.files[stage], old, cutter.Cut)
}

// defaultPartitions follows from the input's size alone, so that every machine writes the same parts.
// A small job gets one, a middling job enough for a machine's cores, and a large one parts of a handy size.
func defaultPartitions(bytes int64) int {
	const small, cores, handy, most = 8 << 20, 16, 256 << 20, 4096
	return int(min(max(min(bytes/small, cores), bytes/handy, 1), most))
}
