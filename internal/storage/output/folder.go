package output

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/storage/manifest"
	"github.com/quern-mr/quern/internal/storage/store"
)

// The names in an output folder that are the engine's own.
const (
	SuccessName = plan.SuccessName
	WorkName    = plan.WorkName
	SkippedName = "_skipped"
	CacheName   = plan.CacheName
	// The reports are of the last run, finished or not. They are no part of a result, and in the way of none.
	ReportPageName = "_report.html"
	ReportDataName = "_report.json"
	// ItemLogName has a line for each item of --each.
	ItemLogName = "_report-items.jsonl"
	// StatusName, in the work folder, starts the names of files that tell how a run is going. They go with the work.
	StatusName = "status"
	// JoinName, in the work folder, is the join file, unless the user puts that elsewhere.
	JoinName = "join"

	lockName = manifest.LockName
)

// attemptFile matches what an attempt makes in the work folder: its own folder, and a Writer's files. In the cache it
// makes shuffle files too.
var attemptFile = lazy.Regexp(`^[a-z2-7]{10}-[0-9]+(\.([0-9]+|skipped|passed)\.[0-9]+|\.s[0-9]+)?$`)

// A Destination is an output folder that this process has to itself.
type Destination struct {
	// Dir is as the user named it. Work is the absolute path, or the URL, of the folder for unfinished work.
	Dir, Work string

	store store.Store
	lock  store.Lock
	made  bool // Dir was not there before

	hadCache bool
	facts    manifest.Facts
}

// WorkOf returns the Work of an output folder.
func WorkOf(dir string) (string, error) {
	work := store.Join(dir, WorkName)
	if !store.IsURL(dir) {
		return filepath.Abs(work)
	}
	// S3 would take such a name as it stands, other servers would not, and it is seldom meant.
	if !fs.ValidPath(strings.TrimPrefix(work, store.Scheme)) {
		return "", fmt.Errorf(`output folder %s: a name in it is empty, "." or "..", or not UTF-8`, dir)
	}
	return work, nil
}

// Claim makes or reopens an output folder. It refuses one that another run is using, one that
// holds something other than a result, and, unless it may overwrite it, a finished result.
// Should the folder cease to be this process's own, lost is called.
func Claim(ctx context.Context, s store.Store, dir string, overwrite bool, lost func(error)) (*Destination, error) {
	f, err := Inspect(s, dir, overwrite)
	if err != nil {
		return nil, err
	}
	if f.lock, err = s.Lock(ctx, f.inWork(lockName), lost); errors.Is(err, store.ErrLocked) {
		return nil, fmt.Errorf("output folder %s is in use by another run", dir)
	} else if err != nil {
		return nil, fmt.Errorf("output folder: %w", err)
	}
	if err = f.recoverPublishing(overwrite); err == nil {
		_, _, err = f.oldResult() // what would stop publishing should not wait for the job's end
	}
	if err == nil {
		err = f.closeByProducts()
	}
	if err != nil {
		return nil, errors.Join(err, f.Release())
	}
	return f, nil
}

// Inspect refuses a folder as Claim would, but changes nothing. What it returns is only to be read.
func Inspect(s store.Store, dir string, overwrite bool) (*Destination, error) {
	work, err := WorkOf(dir)
	if err != nil {
		return nil, err
	}
	f := &Destination{Dir: dir, Work: work, store: s}
	return f, f.vet(overwrite)
}

// vet refuses a folder that a job must not write to. It changes nothing.
func (f *Destination) vet(overwrite bool) error {
	names, err := f.namesIn(f.Dir)
	f.made = errors.Is(err, fs.ErrNotExist) && f.store.Traits(f.Dir).Folders
	if f.made {
		return nil
	}
	f.hadCache = slices.Contains(names, CacheName)
	var work []string
	if slices.Contains(names, WorkName) && err == nil {
		if work, err = f.namesIn(f.Work); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return name == WorkName || name == CacheName || name == plan.RoundsName || name == "lost+found" || isReport(name)
	})
	finished := slices.Contains(names, SuccessName)
	if finished { // a worker that was cut off may write after its job has ended
		work = slices.DeleteFunc(work, attemptFile().MatchString)
	}
	switch {
	case err != nil:
		return fmt.Errorf("output folder: %w", err)
	case slices.Contains(work, lockName): // the first file that a run makes there, and the last that it removes
		return nil
	case len(work) > 0:
		return f.foreignError(filepath.Join(WorkName, work[0]))
	case finished && !overwrite:
		return f.finishedError()
	case finished:
		return nil
	}
	for _, name := range names {
		if there, err := f.exists(f.inDir(name)); err != nil {
			return fmt.Errorf("output folder: %w", err)
		} else if there {
			return f.foreignError(name)
		}
	}
	return nil
}

func isReport(name string) bool {
	return name == ReportPageName || name == ReportDataName || name == ItemLogName
}

func isStatus(name string) bool { return strings.HasPrefix(name, StatusName) }

func (f *Destination) foreignError(name string) error {
	return fmt.Errorf("output folder %s holds %s, which is no job's result; choose a new or empty folder", f.Dir, name)
}

func (f *Destination) finishedError() error {
	return fmt.Errorf("output folder %s holds a finished result; add --overwrite to replace it", f.Dir)
}

// Tidy removes from the work folder all but the named files and those that are the folder's own.
func (f *Destination) Tidy(keep func(name string) bool) error {
	names, err := f.namesIn(f.Work)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return name == lockName || name == replacedName || name == movesName || isStatus(name) || keep(name)
	})
	return errors.Join(f.removeAll(f.Work, names), f.store.Sweep(f.Work))
}

// Release unlocks the folder. Unfinished work stays there, and a work folder without any is removed.
func (f *Destination) Release() error {
	names, err := f.namesIn(f.Work)
	names = slices.DeleteFunc(names, func(name string) bool { return name == lockName })
	unfinished := slices.ContainsFunc(names, func(name string) bool { return !isStatus(name) })
	if err == nil {
		err = f.store.Sweep(f.Work)
	}
	if err == nil && !unfinished {
		err = f.removeAll(f.Work, names)
	}
	if err != nil || unfinished {
		return errors.Join(err, f.lock.Release())
	}
	// On NFS a removed file lingers under another name until it is closed, so the lock goes first.
	if err = f.lock.Remove(); err == nil {
		err = f.removeIfEmpty(f.Work)
	}
	if err == nil && f.made {
		err = f.removeIfEmpty(filepath.Dir(f.Work))
	}
	return err
}

func (f *Destination) removeAll(dir string, names []string) error {
	return store.Each(dir, names, func(name string) error { return f.store.Remove(store.Join(dir, name)) })
}

func (f *Destination) removeIfEmpty(dir string) error {
	if !f.store.Traits(dir).Folders {
		return nil
	}
	err := syscall.Rmdir(dir)
	if err == nil || errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return &fs.PathError{Op: "remove", Path: dir, Err: err}
}

func (f *Destination) exists(path string) (bool, error) {
	_, err := f.store.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// namesIn lists a folder. The list may name a folder that has gone, since some servers show one for a while after its
// last object. A deep listing has no such names, but only the engine's own folders are sure to be small enough for it.
func (f *Destination) namesIn(dir string) (names []string, err error) {
	reach := store.Shallow
	if dir == f.Work || dir == f.Cache() {
		reach = store.Deep
	}
	entries, err := f.store.List(dir, reach)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}
