package reads

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/exec/watch"
	"github.com/quern-mr/quern/internal/storage/store"
)

// No call shows which fields of a stat a program goes on to use. This file decides which of them count:
//
//   - All count for a file that was never opened, since the task can have learned nothing else from it.
//   - Most programs stat a file only on the way to opening it, and a touch or a copy of that must not run them again.
//     So an opened file is known by its bytes, and its attributes count only if the user's code asks for attributes.
//   - A compiled program, such as tar, has no such text to search. So all count for any file that it stats by name.

// smallFile is the size up to which an installed file that is only looked at is known by its bytes. Its time may
// differ from node to node.
const smallFile = 1 << 20

// plainReaders match the installed programs that stat a file only on the way to opening it, unless a script says more.
var plainReaders = lazy.Regexp(`^(?:(?:ba|da|a|k|z)?sh|busybox|\[|test|[gm]?awk|sed|(?:python|pypy|perl|ruby|` +
	`php|lua)[\d.]*t?|node|java|R|julia|sqlite3|duckdb|sort|wc|cmp|grep|rg)$`)

// mayUseStatus is true of a call that asks for a file's status on behalf of a program whose code cannot be searched.
func mayUseStatus(a watch.Access) bool {
	if !a.AsksStatus {
		return false
	}
	program := watch.Executable(a.Thread)
	return isUsers(program) || !plainReaders().MatchString(filepath.Base(program))
}

// looks match the user's files that were looked at with those that were opened, perhaps under another name.
type looks struct {
	// stamps has the stamp of the file behind each look, and opened has the read of each opened file by its stamp.
	stamps map[plan.ReadKey]uint64
	opened map[uint64]*plan.Read
	// compiled has the looks that a compiled program made, and started has the stamps of the files that were run.
	compiled map[plan.ReadKey]bool
	started  map[uint64]bool
}

func newLooks() looks {
	return looks{map[plan.ReadKey]uint64{}, map[uint64]*plan.Read{}, map[plan.ReadKey]bool{}, map[uint64]bool{}}
}

func opens(a watch.Access) bool { return a.Action == watch.Read || a.Action == watch.Run }

// kindOf says how much a call finds out about a path.
func (r *recorder) kindOf(a watch.Access, name string, info fs.FileInfo) plan.ReadKind {
	isLog := func(log fs.FileInfo) bool { return os.SameFile(log, info) }
	switch {
	case opens(a) || info == nil || !info.Mode().IsRegular(), !isUsers(name) && info.Size() <= smallFile:
		return plan.Contents
	case !isUsers(name), a.AsksStatus && !slices.ContainsFunc(r.logs, isLog):
		return plan.Status
	}
	return plan.Presence
}

// noteUse notes how one of the user's files or folders was used.
func (r *recorder) noteUse(a watch.Access, read *plan.Read, info fs.FileInfo) {
	switch {
	case read.Kind.IsLook():
		r.looks.stamps[read.Key()] = store.Stamp(info)
		if read.Kind == plan.Status && mayUseStatus(a) {
			r.looks.compiled[read.Key()] = true
		}
	case opens(a) && info.Mode().IsRegular():
		if a.Action == watch.Run {
			r.looks.started[store.Stamp(info)] = true
		}
		if r.looks.opened[store.Stamp(info)] = read; !read.Code { // a node's copy of a script has a new time in each run
			r.noteAttributes(read.Path, info)
		}
	case a.AsksStatus && info.IsDir():
		r.noteAttributes(read.Path, info)
	}
}

// noteItem notes a use of the task's item, whose bytes the recipe has.
func (r *recorder) noteItem(a watch.Access, name string, info fs.FileInfo) {
	if r.noteAttributes(name, info); info != nil && info.Mode().IsRegular() && mayUseStatus(a) {
		read, _ := r.machine.describe(plan.Status, name, info)
		r.add(read)
	}
}

func (r *recorder) noteAttributes(name string, info fs.FileInfo) {
	if info != nil {
		read, _ := r.machine.describe(plan.Attributes, name, info)
		r.add(read)
	}
}

// resolve returns what a task depends on in place of a read, or nil. Opened is true if it opened that very path.
func (l looks) resolve(read *plan.Read, opened bool) *plan.Read {
	stamp, users := l.stamps[read.Key()]
	switch contents := l.opened[stamp]; {
	case !users && read.Kind.IsLook() && opened:
		return nil
	case !users || contents == nil || l.compiled[read.Key()] && !l.started[stamp]:
		return read
	default:
		alias := *contents
		alias.Path = read.Path
		return &alias
	}
}
