package output

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/format/compression"
	"github.com/quern-mr/quern/internal/storage/manifest"
	"github.com/quern-mr/quern/internal/storage/store"
)

// Publishing leaves two lists in the work folder, so that a crash at any step is survived.
const (
	replacedName = "replaced" // the files of an old result that may still be there
	movesName    = "moves"    // the source and target of each rename
)

var partName = lazy.Regexp(`^part-[0-9]+(` + compressedEndings() + `)?$`)

func compressedEndings() string {
	var endings []string
	for _, name := range compression.Writable() {
		endings = append(endings, regexp.QuoteMeta(compression.Extension(name)))
	}
	return strings.Join(endings, "|")
}

func isTopPart(name string) bool { return partName().MatchString(name) }

// A Move publishes one file. From is relative to the work folder, and To to the output folder.
type Move struct {
	From plan.Written
	To   string
	// Stamp is the stamp that a part had in the work folder, as its task reported it.
	Stamp uint64
	// HeaderSize is as in plan.OutputFile.
	HeaderSize int64
	// At is set for a file that is reused from the old result, and is its name there. Such a file is no longer at From. It
	// moves back there only on its way to a new name.
	At string
}

// Stays is true of a file that is in its place already.
func (m Move) Stays() bool { return m.At == m.To }

// Holds is true if the folder's finished result already consists of exactly the files of some moves, each in its place.
func (f *Destination) Holds(moves []Move) bool {
	old, err := manifest.Read(f.store, f.inDir(SuccessName))
	return err == nil && old != nil && old.Facts == f.facts &&
		slices.EqualFunc(old.Files, moves, func(name string, m Move) bool { return m.Stays() && m.To == name })
}

// Publish replaces any old result with the given files, writes _SUCCESS, and empties the work folder.
// It calls placed once they are all in their places, before _SUCCESS.
// Of the unpublished files, those that the old result has go back to the work folder.
func (f *Destination) Publish(moves []Move, placed func() error, unpublished ...Move) error {
	var sources, targets, list []string
	for _, m := range moves {
		targets = append(targets, m.To)
		if m.At == "" {
			sources = append(sources, f.inWork(m.From.Path))
		}
		if !m.Stays() {
			list = append(list, m.From.Path, m.To)
		}
	}
	access, err := f.oldAccess()
	if err != nil {
		return err
	}
	if err := access.restrictFiles(f, moves); err != nil {
		return err
	}
	if err := f.syncAll(sources); err != nil {
		return err
	}
	withdrawn := slices.DeleteFunc(slices.Clone(unpublished), func(m Move) bool { return m.At == "" || m.Stays() })
	if err := f.removeOldResult(slices.Concat(moves, withdrawn)); err != nil {
		return err
	}
	if err := f.writeNames(f.inWork(movesName), list); err != nil {
		return err
	}
	if err := access.makeFolders(f, targets); err != nil {
		return err
	}
	if err := store.Each(f.Dir, slices.DeleteFunc(slices.Clone(moves), Move.Stays), f.move); err != nil {
		return err
	}
	if err := f.syncFolders(targets); err != nil {
		return err
	}
	if err := placed(); err != nil {
		return err
	}
	if err := access.restrictList(f); err != nil {
		return err
	}
	if err := f.writeManifest(f.inDir(SuccessName), manifest.Manifest{Facts: f.facts, Files: targets}); err != nil {
		return err
	}
	if err := f.store.Sync(f.Dir); err != nil {
		return err
	}
	return f.ForgetWork()
}

func (f *Destination) move(m Move) error {
	// Only a file system that ignores letter case can have a file here by now.
	if !isTopPart(m.To) && f.store.Traits(f.Dir).Mounted {
		if taken, err := f.exists(f.inDir(m.To)); taken || err != nil {
			return errors.Join(fmt.Errorf("cannot publish %s: its name is taken", f.inDir(m.To)), err)
		}
	}
	return f.store.Rename(f.inWork(m.From.Path), f.inDir(m.To))
}

// ForgetWork empties the work folder of a finished result.
func (f *Destination) ForgetWork() error {
	if err := f.Tidy(func(string) bool { return false }); err != nil {
		return err
	}
	if err := f.store.Remove(f.inWork(replacedName)); err != nil {
		return err
	}
	return f.store.Remove(f.inWork(movesName))
}

// foldersOf returns the folders inside the output folder that lead to some files, deepest first.
func (f *Destination) foldersOf(names []string) []string {
	var folders []string
	for _, name := range names {
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			folders = append(folders, f.inDir(dir))
		}
	}
	slices.Sort(folders)
	slices.Reverse(folders)
	return slices.Compact(folders)
}

func (f *Destination) removeEmptyFolders(names []string) (err error) {
	for _, dir := range f.foldersOf(names) {
		err = errors.Join(err, f.removeIfEmpty(dir))
	}
	return err
}

func (f *Destination) syncFolders(names []string) error {
	if !f.store.Traits(f.Dir).Folders {
		return nil
	}
	return f.syncAll(append(f.foldersOf(names), f.Dir, filepath.Dir(filepath.Dir(f.Work))))
}

// syncAll syncs several at once, which lets a file system share the cost among them.
func (f *Destination) syncAll(paths []string) error {
	var group errgroup.Group
	group.SetLimit(16)
	for _, path := range paths {
		group.Go(func() error { return f.store.Sync(path) })
	}
	return group.Wait()
}

func (f *Destination) inDir(name string) string  { return store.Join(f.Dir, name) }
func (f *Destination) inWork(name string) string { return store.Join(f.Work, name) }
