package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/quern-mr/quern/internal/input"
	"github.com/quern-mr/quern/internal/mrpb"
	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/resume"
	"github.com/quern-mr/quern/internal/store"
	"github.com/quern-mr/quern/internal/transfer"
)

// shippedName is the folder in a node's scratch that stands in for the job's own.
const shippedName = "job"

// settle makes this machine ready for a job, or says why it cannot be. It returns the workers' scratch folder.
func (g *Guest) settle(ctx context.Context, job plan.Invitation, files mrpb.FilesClient) (string, error) {
	if _, err := store.Copy(io.Discard, g.Store, job.Marker); err != nil {
		return "", fmt.Errorf("it cannot see the job's output folder: %w", err)
	}
	if err := g.tryWriting(job.Marker); err != nil {
		return "", fmt.Errorf("it cannot write to the job's output folder: %w", err)
	}
	outside := enter(job)
	if outside != nil {
		if err := g.enterCopy(ctx, job, files); err != nil {
			return "", err
		}
	}
	for _, file := range job.Inputs {
		if err := input.Unchanged(g.Store, file); err != nil {
			return "", errors.Join(fmt.Errorf("it does not see the job's input as the coordinator does: %w", err), outside)
		}
	}
	if g.Scratch == "" && job.Scratch != "" {
		if _, err := os.Stat(job.Scratch); err == nil && g.tryWriting(filepath.Join(job.Scratch, "probe")) == nil {
			return job.Scratch, nil
		}
	}
	err := g.makeOwn(job)
	return g.own, err
}

func (g *Guest) tryWriting(beside string) error {
	path := beside + "." + rand.Text()
	file, err := g.Store.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), g.Store.Remove(path))
}

// enter goes to the job's folder, if this machine has it with the same scripts and side files.
func enter(job plan.Invitation) error {
	if err := os.Chdir(job.Dir); err != nil {
		return fmt.Errorf("it lacks the job's folder: %w", err)
	}
	for _, want := range job.SideFiles {
		if !filepath.IsLocal(want.Path) { // such as a program, which each system has its own build of
			if _, err := os.Stat(want.Path); err != nil {
				return err
			}
		} else if got, err := resume.Survey(want.Path); err != nil || !slices.Equal(got, []plan.SideFile{want}) {
			return fmt.Errorf("its %s is missing, or is not the coordinator's", filepath.Join(job.Dir, want.Path))
		}
	}
	return nil
}

// enterCopy goes to a folder of this node's own, with copies of the scripts and side files.
func (g *Guest) enterCopy(ctx context.Context, job plan.Invitation, files mrpb.FilesClient) error {
	if err := g.makeOwn(job); err != nil {
		return err
	}
	dir := filepath.Join(g.own, shippedName)
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700), os.Chdir(dir)); err != nil {
		return err
	}
	for _, file := range job.SideFiles {
		if filepath.IsLocal(file.Path) {
			if err := transfer.Ship(ctx, files, file, dir); err != nil {
				return fmt.Errorf("get %s from the coordinator: %w", file.Path, err)
			}
		} else if _, err := os.Stat(file.Path); err != nil {
			return fmt.Errorf("it lacks a file that is outside the job's folder, and so is not shipped: %w", err)
		}
	}
	return nil
}

func (g *Guest) makeOwn(job plan.Invitation) (err error) {
	base := g.Scratch
	if base == "" && job.Scratch != "" {
		base = filepath.Dir(job.Scratch)
	}
	if base, err = filepath.Abs(cmp.Or(base, os.TempDir())); err == nil && g.own == "" {
		g.own = filepath.Join(base, plan.ScratchPrefix+rand.Text()[:10])
	}
	if err == nil {
		err = os.MkdirAll(g.own, 0o700)
	}
	if err != nil {
		return fmt.Errorf("it cannot make a scratch folder; name another with --scratch: %w", err)
	}
	return nil
}
