package reads

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/quern-mr/quern/internal/control/plan"
)

// A Change is a difference between what a task read and what is there. The zero value is none.
type Change struct {
	// Name is a file's, or a variable's with its dollar. How follows it in a sentence.
	Name, How string
	// Code is true of an edit to a script or a program.
	Code bool
}

func (c Change) String() string { return c.Name + " " + c.How }

const changed, gone, isNew = "changed", "is gone", "is new"

// A View returns what stands in place of a read. It returns the read itself to pass it over.
type View func(*plan.Read) *plan.Read

// IsLocal is true of a read that the coordinator can check for any node: the bytes of something in the job's folder.
// A node may have only a copy of some files, so what it did not find there, listed or wrote is for a node to check.
func IsLocal(read *plan.Read) bool {
	return InJobFolder(read) && read.Digest != 0 && !read.Kind.IsListing() && read.Kind != plan.Former &&
		!read.Kind.IsOutput()
}

// InJobFolder is false of a read that depends on the machine. Times and owners do, since a node's copies have others.
func InJobFolder(read *plan.Read) bool {
	switch read.Kind {
	case plan.Environment, plan.Import, plan.Command, plan.Status, plan.Attributes:
		return false
	}
	return !filepath.IsAbs(read.Path)
}

// A Moment says when tasks are checked.
type Moment uint8

// The moments.
const (
	BeforeRun   Moment = iota // to choose the earlier work that is kept
	AfterRun                  // to see that the result does not mix two versions of a file
	AfterResume               // the same, when a node has yet to check some of the earlier work
)

// A Checker finds what has changed for tasks, in one view. It looks at each file once.
type Checker struct {
	rules rules
	when  Moment
	view  View
	// writers counts, by name, the tasks that wrote it.
	writers map[string]int
	// byPath returns the distinct reads of all tasks, by kind and path. Few jobs need it, so it is made on demand.
	byPath func() map[plan.ReadKey][]*plan.Read

	differences map[*plan.Read]difference
	verdicts    map[*plan.Reads]difference
	code        codeCache
}

// A difference is a change that surely counts, or else some that count only if the task's code could see them.
type difference struct {
	change Change
	unsure []unsureChange
}

type unsureChange struct {
	Change
	// kind is that of the read which showed it: Environment, Attributes, Modules or Search.
	kind plan.ReadKind
}

// NewChecker takes the reads of each of a job's tasks, whose outputs are then no change in a listing.
func (m *Machine) NewChecker(when Moment, settings plan.Settings, tasks [][]*plan.Reads, view View) *Checker {
	c := &Checker{
		rules: m.rules, when: when, view: view, writers: countWriters(tasks), code: newCodeCache(),
		differences: map[*plan.Read]difference{}, verdicts: map[*plan.Reads]difference{},
	}
	c.rules.setOutput(settings)
	c.byPath = sync.OnceValue(func() map[plan.ReadKey][]*plan.Read {
		var distinct plan.Catalog // each run has its own copy of a read
		for _, read := range plan.Distinct(slices.Concat(tasks...)...) {
			distinct.Add(read)
		}
		byPath := map[plan.ReadKey][]*plan.Read{}
		for _, read := range distinct.All {
			key := plan.ReadKey{Kind: read.Kind, Path: read.Path}
			byPath[key] = append(byPath[key], read)
		}
		return byPath
	})
	return c
}

func countWriters(tasks [][]*plan.Reads) map[string]int {
	writers, visited := map[string]int{}, map[*plan.Reads]bool{}
	for _, versions := range tasks {
		var written []string
		for _, reads := range versions {
			for ; reads != nil && !visited[reads]; reads = reads.Earlier {
				visited[reads] = true
				for read := range reads.Own() {
					if read.Kind.IsOutput() {
						written = append(written, read.Path)
					}
				}
			}
		}
		slices.Sort(written)
		for _, name := range slices.Compact(written) {
			writers[name]++
		}
	}
	return writers
}

// readsOf returns the reads of one kind that any task has of a path.
func (c *Checker) readsOf(path string, kind plan.ReadKind) []*plan.Read {
	return c.byPath()[plan.ReadKey{Kind: kind, Path: path}]
}

// Check returns one thing that has changed for a task.
func (c *Checker) Check(reads *plan.Reads, source Source) Change {
	found := c.verdictOn(reads)
	if found.change != (Change{}) || len(found.unsure) == 0 {
		return found.change
	}
	code := c.codeOf(reads, source)
	asks := sync.OnceValue(func() bool { return code.matches(asksAttributes()) })
	for _, unsure := range found.unsure {
		var counts bool
		switch name := unsure.Name; unsure.kind {
		case plan.Environment:
			counts = ambientVariables().MatchString(name[1:]) || code.namesVariable(name[1:])
		case plan.Attributes: // Python looks at the time of each folder that it searches
			counts = !code.searched[name] && asks()
		case plan.Modules:
			counts = code.mayImport(name)
		case plan.Search:
			counts = code.matches(listsFolders())
		}
		if counts {
			return unsure.Change
		}
	}
	return Change{}
}

func (c *Checker) verdictOn(reads *plan.Reads) difference {
	if reads == nil {
		return difference{}
	}
	all, known := c.verdicts[reads]
	if known {
		return all
	}
	all = c.verdictOn(reads.Earlier)
	all.unsure = slices.Clip(all.unsure) // the earlier verdict keeps its own list
	for read := range reads.Own() {
		if all.change != (Change{}) {
			break
		}
		one := c.differenceIn(read)
		all = difference{one.change, append(all.unsure, one.unsure...)}
	}
	c.verdicts[reads] = all
	return all
}

func (c *Checker) differenceIn(read *plan.Read) difference {
	d, known := c.differences[read]
	if known {
		return d
	}
	switch {
	case read.Kind.IsOutput():
		d = c.compareOutput(read)
	case read.Kind == plan.Former && c.isWorkingFile(read.Path):
	default:
		d = c.compare(read)
	}
	c.differences[read] = d
	return d
}

// compareOutput finds nothing within a run, since a later task may do as it likes with what an earlier one wrote.
func (c *Checker) compareOutput(was *plan.Read) difference {
	if c.when != BeforeRun {
		return difference{}
	}
	// The task that made a file for the others has usually used it too.
	for _, kind := range []plan.ReadKind{plan.Contents, plan.Status, plan.Presence} {
		for _, read := range c.readsOf(was.Path, kind) {
			if found := c.differenceIn(read); found.change != (Change{}) {
				return found
			}
		}
	}
	if was.Kind == plan.Made || c.writers[was.Path] > 1 {
		return difference{}
	}
	return c.compare(was)
}

func (c *Checker) compare(was *plan.Read) (d difference) {
	switch now := c.view(was); {
	case now.Digest == was.Digest:
	case was.Kind == plan.Environment:
		for _, variable := range slices.Concat(without(now.Names, was.Names), without(was.Names, now.Names)) {
			name, _, _ := strings.Cut(variable, "=")
			d.unsure = append(d.unsure, unsureChange{Change{Name: "$" + name, How: changed}, was.Kind})
		}
	case was.Kind == plan.Command:
		d.change = Change{Name: was.Path, How: "is another program on the PATH"}
	case was.Kind == plan.Attributes:
		if now.Digest != 0 && c.writers[was.Path] == 0 && !c.allSawAlike(was) {
			d.unsure = []unsureChange{{Change{Name: was.Path, How: "has another time, owner or permissions"}, was.Kind}}
		}
	case was.Kind == plan.Former && c.isAsLeft(now):
	case now.Digest == 0:
		d.change = Change{Name: was.Path, How: gone}
	case was.Digest == 0 && was.Kind != plan.Former:
		d.change = Change{Name: was.Path, How: isNew}
	case was.Kind.IsListing():
		d = c.compareNames(was, now)
	case was.Kind == plan.Status && c.allSawAlike(was):
	default:
		d.change = Change{Name: was.Path, How: changed, Code: was.Code && was.Kind == plan.Contents}
	}
	return d
}

// allSawAlike is true, at the end of a run, if every task saw the same version of a file that it only looked at.
// The result then follows from that version, even if the file is a log that has grown since.
func (c *Checker) allSawAlike(look *plan.Read) bool {
	return c.when == AfterRun && len(c.readsOf(look.Path, look.Kind)) == 1 &&
		(look.Kind == plan.Attributes || len(c.readsOf(look.Path, plan.Contents)) == 0)
}

// isWorkingFile is true of a file that several tasks have changed in turn, such as a shared cache. An attempt that was
// cancelled or interrupted may have changed it last, and that cannot be told from an edit.
func (c *Checker) isWorkingFile(path string) bool {
	return len(c.readsOf(path, plan.Made)) > 1 &&
		slices.ContainsFunc(c.readsOf(path, plan.Former), func(found *plan.Read) bool { return found.Digest != 0 })
}

// isAsLeft is true if a file is as one of the job's own tasks left it.
func (c *Checker) isAsLeft(now *plan.Read) bool {
	if now.Digest == 0 && c.when != BeforeRun { // a task that makes and removes a file leaves no trace of it
		return true
	}
	for name := range upward(now.Path) { // it may have gone with its folder
		if name != now.Path && now.Digest != 0 {
			break
		}
		for _, made := range c.readsOf(name, plan.Made) {
			if made.Digest == now.Digest {
				return true
			}
		}
	}
	return false
}

func (c *Checker) compareNames(was, now *plan.Read) (d difference) {
	added := c.entries(was.Path, without(now.Names, was.Names))
	var first Change
	if len(added) > 0 {
		first = Change{Name: added[0], How: isNew}
	} else if removed := c.entries(was.Path, without(was.Names, now.Names)); len(removed) > 0 {
		first = Change{Name: removed[0], How: gone}
	}
	if was.Kind == plan.Listing {
		return difference{change: first}
	} else if was.Kind == plan.Search && first != (Change{}) {
		d.unsure = []unsureChange{{first, plan.Search}}
	}
	for _, path := range added { // a module that has gone was either read or of no account
		if moduleName(filepath.Base(path)) != "" {
			d.unsure = append(d.unsure, unsureChange{Change{Name: path, How: isNew}, plan.Modules})
		}
	}
	return d
}

// without returns the names that a sorted list of others lacks.
func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := slices.BinarySearch(others, name)
		return found
	})
}

// entries returns the paths of those names in a folder that are not the job's own doing.
func (c *Checker) entries(folder string, names []string) (paths []string) {
	for _, name := range names {
		if path := filepath.Join(folder, name); c.writers[path] == 0 && c.rules.counts(path) {
			paths = append(paths, path)
		}
	}
	return paths
}
