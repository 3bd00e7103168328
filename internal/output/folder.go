package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/quern-mr/quern/internal/store"
)

// The names in an output folder that are the engine's own.
const (
	SuccessName = "_SUCCESS"
	WorkName    = "_work"
	SkippedName = "_skipped"

	lockName = "lock"
)

// A Folder is an output folder that this process has to itself.
type Folder struct {
	// Dir is as the user named it. Work is the absolute path of the folder for unfinished work.
	Dir, Work string

	store store.Store
	lock  *os.File
	made  bool // Dir was not there before
}

// Claim makes or reopens an output folder. It refuses one that another run is using, one that
// holds something other than a result, and, unless it may overwrite it, a finished result.
func Claim(s store.Store, dir string, overwrite bool) (*Folder, error) {
	work, err := filepath.Abs(filepath.Join(dir, WorkName))
	if err != nil {
		return nil, err
	}
	f := &Folder{Dir: dir, Work: work, store: s}
	if err := f.vet(overwrite); err != nil {
		return nil, err
	}
	if err := f.takeLock(); err != nil {
		return nil, err
	}
	if err = f.recoverPublishing(overwrite); err == nil {
		_, _, err = f.oldResult() // what would stop publishing should not wait for the job's end
	}
	if err != nil {
		return nil, errors.Join(err, f.Release())
	}
	return f, nil
}

// vet refuses a folder before anything has been written to it.
func (f *Folder) vet(overwrite bool) error {
	names, err := namesIn(f.Dir)
	if f.made = errors.Is(err, fs.ErrNotExist); f.made {
		return nil
	}
	work, workErr := namesIn(f.Work)
	if err == nil && !errors.Is(workErr, fs.ErrNotExist) {
		err = workErr
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == WorkName || name == "lost+found" })
	switch finished := slices.Contains(names, SuccessName); {
	case err != nil:
		return fmt.Errorf("output folder: %w", err)
	case slices.Contains(work, lockName): // the first file that a run makes there, and the last that it removes
		return nil
	case len(work) > 0:
		return f.foreignError(filepath.Join(WorkName, work[0]))
	case finished && !overwrite:
		return f.finishedError()
	case !finished && len(names) > 0:
		return f.foreignError(names[0])
	}
	return nil
}

func (f *Folder) foreignError(name string) error {
	return fmt.Errorf("output folder %s holds %s, which is no job's result; choose a new or empty folder", f.Dir, name)
}

func (f *Folder) finishedError() error {
	return fmt.Errorf("output folder %s holds a finished result; add --overwrite to replace it", f.Dir)
}

// takeLock uses flock, which the kernel frees when its holder dies, and which Linux passes on to an NFS server.
func (f *Folder) takeLock() error {
	path := filepath.Join(f.Work, lockName)
	if err := os.MkdirAll(f.Work, 0o777); err != nil {
		return fmt.Errorf("output folder: %w", err)
	}
	lock, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("output folder: %w", err)
	}
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) || err == nil && !stillAt(lock, path) {
		return errors.Join(fmt.Errorf("output folder %s is in use by another run", f.Dir), lock.Close())
	}
	if err != nil {
		return errors.Join(fmt.Errorf("lock %s: %w", path, err), lock.Close())
	}
	f.lock = lock
	return nil
}

// stillAt is false if a run that has just ended removed the file between our opening and locking it.
func stillAt(file *os.File, path string) bool {
	held, heldErr := file.Stat()
	named, namedErr := os.Stat(path)
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}

// Tidy removes from the work folder all but the named files and what publishing keeps there.
func (f *Folder) Tidy(keep func(name string) bool) error {
	names, err := namesIn(f.Work)
	for _, name := range names {
		if name != lockName && name != replacedName && name != movesName && !keep(name) {
			err = errors.Join(err, f.store.Remove(filepath.Join(f.Work, name)))
		}
	}
	return err
}

// Release gives the folder up. It leaves unfinished work there, but no work folder without any.
func (f *Folder) Release() error {
	entries, err := os.ReadDir(f.Work)
	if err == nil && len(entries) == 1 {
		err = f.store.Remove(filepath.Join(f.Work, lockName))
	}
	// On NFS a removed file lingers under another name until it is closed.
	if err = errors.Join(err, f.lock.Close()); err == nil {
		err = removeIfEmpty(f.Work)
	}
	if err == nil && f.made {
		err = removeIfEmpty(filepath.Dir(f.Work))
	}
	return err
}

func removeIfEmpty(dir string) error {
	err := syscall.Rmdir(dir)
	if err == nil || errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return &fs.PathError{Op: "remove", Path: dir, Err: err}
}

func exists(path string) (bool, error) {
	_, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func namesIn(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}
