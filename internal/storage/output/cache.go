package output

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/storage/store"
)

// Beside returns the path of a name in an output folder, given the path of that folder's work folder.
func Beside(work, name string) string { return strings.TrimSuffix(work, WorkName) + name }

// Cache returns the absolute path, or the URL, of the folder for work that outlives its run.
func (f *Destination) Cache() string { return Beside(f.Work, CacheName) }

// TidyCache removes from the cache the files of attempts, but for those to keep. It leaves no empty folder.
func (f *Destination) TidyCache(keep func(name string) bool) error {
	names, err := f.namesIn(f.Cache())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return keep(name) || !attemptFile().MatchString(name) })
	if err := errors.Join(f.removeAll(f.Cache(), names), f.store.Sweep(f.Cache())); err != nil {
		return err
	}
	return f.removeIfEmpty(f.Cache())
}

// HadCache is true if the folder had a cache when it was claimed.
func (f *Destination) HadCache() bool { return f.hadCache }

// InCache returns the move that takes a file, which is not to be published, into the cache.
func InCache(file plan.Written) Move { return Move{From: file, To: CacheName + "/" + file.Path} }

// KeepInCache carries out moves that InCache returned.
func (f *Destination) KeepInCache(moves []Move) error {
	return store.Each(f.Work, slices.DeleteFunc(slices.Clone(moves), Move.Stays), func(m Move) error {
		if err := f.store.Sync(f.inWork(m.From.Path)); err != nil {
			return err
		}
		return f.store.Rename(f.inWork(m.From.Path), f.inDir(m.To))
	})
}

// CacheSize counts the bytes in the cache.
func (f *Destination) CacheSize() (size int64, err error) {
	entries, err := f.store.List(f.Cache(), store.Deep)
	for ; len(entries) > 0 && err == nil; entries = entries[1:] {
		var info fs.FileInfo
		if object, ok := entries[0].(*store.Object); ok {
			entries = append(entries, object.Entries...)
		}
		if info, err = entries[0].Info(); err == nil {
			size += info.Size()
		}
	}
	return size, err
}
