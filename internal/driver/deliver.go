package driver

import (
	"context"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/quern-mr/quern/internal/output"
	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/store"
)

// deliver hands the winners' files to the program, the output folder or standard output.
func (r *run) deliver(ctx context.Context, winners [][]*plan.Result) error {
	if err := r.checkInputs(); err != nil {
		return err
	}
	files, err := output.Arrange(r.program.Job, winners, r.Compression)
	if err != nil {
		return err
	}
	var moves []output.Move
	for i, parts := range files.Parts {
		if !r.program.Job.Outputs[i].Collected {
			moves = append(moves, parts...)
		} else if err := r.collect(i, parts); err != nil {
			return err
		}
	}
	if r.folder != nil {
		return r.publish(append(moves, files.Extras...), files.Skipped)
	}
	if len(files.Extras) > 0 {
		return errors.New("the job wrote files of its own, such as " + files.Extras[0].To + "; name a folder for them with -o")
	}
	var skipped strings.Builder
	if err := r.concatenate(&skipped, files.Skipped); err != nil {
		return err
	}
	r.summary.SkippedList = skipped.String()
	var parts []string
	for _, move := range moves {
		parts = append(parts, move.From)
	}
	return abandonable(ctx, func() error { return r.concatenate(r.host.Stdout, parts) })
}

func (r *run) collect(index int, parts []output.Move) error {
	for _, part := range parts {
		file, err := r.host.Store.Open(store.Join(r.record.Settings.Work, part.From))
		if err != nil {
			return err
		}
		if err := errors.Join(r.program.Collect(index, io.NewSectionReader(file, 0, math.MaxInt64)), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) publish(moves []output.Move, skipped []string) error {
	if len(skipped) > 0 {
		list, err := r.host.Store.Create(store.Join(r.folder.Work, output.SkippedName))
		if err != nil {
			return err
		}
		if err := errors.Join(r.concatenate(list, skipped), list.Close()); err != nil {
			return err
		}
		moves = append(moves, output.Move{From: output.SkippedName, To: output.SkippedName})
	}
	// Scratch goes first: the journal, which goes with the work folder, is all that knows where it is.
	for _, dir := range append(r.earlierScratch(), r.record.Settings.Scratch) {
		if err := r.host.Store.Remove(dir); err != nil {
			return err
		}
	}
	return r.folder.Publish(moves)
}

func (r *run) concatenate(w io.Writer, workFiles []string) error {
	return concatenate(w, r.host.Store, r.record.Settings.Work, workFiles)
}

func concatenate(w io.Writer, s store.Store, dir string, names []string) error {
	for _, name := range names {
		if _, err := store.Copy(w, s, store.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
