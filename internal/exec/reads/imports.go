package reads

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/exec/watch"
)

// Python lists each folder on its path, and tries only the names that it finds there. If that counted as any other
// listing does, each new file beside a script and each new package would have all work run again. So this file tells
// such a search from a listing by the user's code.

// searches follows the calls of threads, to find Python's searches for modules. They have this pattern:
//
//   - The first search of a folder follows three looks at it: by the importer of zips, the path's hook and the finder.
//     The finder opens it by its absolute path, and then looks at a module in it or at the next folder of the path.
//   - A later one follows one look, which has shown a new time, or three if Python has dropped its finder.
//
// A program that uses pathlib can make the same calls. A listing that could be either gets the kind plan.Search.
type searches struct {
	threads map[int]*thread
	// times has the folders that have been searched, each with the time that it had.
	times map[string]int64
	// searched has the same folders by thread, since each new process begins anew.
	searched map[int][]string
}

type thread struct {
	// path is the last that the thread used, and looks counts its looks at that path in a row.
	path  string
	looks int
	// relative is true if it last named the path from some folder.
	relative bool
	// listed is true once it has begun to list the path.
	listed bool
	// seeksMetadata is true from when it has said so, until it uses anything but the folders of Python's path.
	seeksMetadata bool
	// undecided, if set, is a listing whose kind depends on the thread's next call.
	undecided *undecided
}

type undecided struct {
	end func(plan.ReadKind)
	// The kind if the next call looks at a folder that has been searched, at a module in this one, or at anything else.
	// After a call that is no look at another path, it is a plain listing.
	beforeFolder, beforeModule, beforeOther plan.ReadKind
}

// follow is told of each access that is no listing.
func (s *searches) follow(a watch.Access, path string) {
	t := s.thread(a.Thread)
	if u := t.undecided; u != nil {
		switch _, searched := s.times[path]; {
		case a.Action != watch.Look || path == t.path:
			u.end(plan.Listing)
		case searched:
			u.end(u.beforeFolder)
		case isModuleIn(t.path, path):
			u.end(u.beforeModule)
		default:
			u.end(u.beforeOther)
		}
		t.undecided = nil
	}
	if a.Action == watch.Run {
		delete(s.searched, a.Thread)
	}
	if path != t.path || t.listed {
		_, searched := s.times[path]
		*t = thread{path: path, seeksMetadata: t.seeksMetadata && searched}
	}
	if a.Action == watch.Look && a.Flags == 0 {
		t.looks++
	}
	t.relative = a.Relative
}

// list is told of each call that lists a folder. For the first of a listing it calls begin, and then, as soon as the
// kind is known, the function that begin has returned.
func (s *searches) list(id int, path string, codeIn func(int, string) folderCode, begin func() func(plan.ReadKind)) {
	t := s.thread(id)
	if t.path == path && t.listed {
		return
	} else if t.path != path {
		s.follow(watch.Access{Action: watch.List, Thread: id}, path)
	}
	t.listed = true
	end, info := begin(), stat(path)
	if info == nil || !isInterpreter(id) {
		end(plan.Listing)
		return
	}
	const firstLooks = 3
	time, searched := s.times[path]
	now, likeFirst := info.ModTime().UnixNano(), t.looks >= firstLooks && !t.relative
	installed, code := isPackagesFolder(path) || likeFirst && IsInstalled(path), noCode
	if likeFirst && !installed && !slices.Contains(s.searched[id], path) {
		code = codeIn(id, path)
	}
	if installed || code != noCode {
		s.times[path], s.searched[id] = now, append(s.searched[id], path)
	}
	switch {
	case installed:
		end(plan.Modules)
	case t.seeksMetadata:
		end(plan.Search)
	case code == mainScript: // Python itself puts that folder on its path
		t.undecided = &undecided{end, plan.Modules, plan.Search, plan.Search}
	case code == someModules:
		t.undecided = &undecided{end, plan.Search, plan.Search, plan.Search}
	case searched && likeFirst:
		t.undecided = &undecided{end, plan.Search, plan.Search, plan.Listing}
	case searched && t.looks == 1 && now != time:
		t.undecided = &undecided{end, plan.Modules, plan.Modules, plan.Listing}
	default:
		end(plan.Listing)
	}
}

func (s *searches) thread(id int) *thread {
	if s.threads == nil || len(s.threads) > 10_000 { // most have ended by then
		s.settle()
		s.threads, s.searched = map[int]*thread{}, map[int][]string{}
	}
	if s.times == nil {
		s.times = map[string]int64{}
	}
	if s.threads[id] == nil {
		s.threads[id] = &thread{}
	}
	return s.threads[id]
}

// settle takes the listings that are still undecided for plain ones.
func (s *searches) settle() {
	for _, t := range s.threads {
		if t.undecided != nil {
			t.undecided.end(plan.Listing)
			t.undecided = nil
		}
	}
}

// A folderCode says what a folder holds that would give Python a reason to search it.
type folderCode uint8

const (
	noCode      folderCode = iota
	someModules            // a module, a package or a script; the job's folder always counts as such
	mainScript             // the script that the interpreter was started with
)

func (r *recorder) codeIn(thread int, folder string) folderCode {
	ran := func(name string) bool {
		path := filepath.Join(folder, filepath.Base(name))
		return r.ran[r.rules.name(path, false)] || r.ran[r.rules.name(path, true)]
	}
	arguments := watch.Arguments(thread)[1:]
	script := slices.IndexFunc(arguments, func(argument string) bool { return !strings.HasPrefix(argument, "-") })
	if script >= 0 && ran(arguments[script]) {
		return mainScript
	}
	entries, _ := os.ReadDir(folder) // if that fails, so does the listing
	if slices.Contains(r.rules.job, folder) || slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		path := filepath.Join(folder, entry.Name())
		return isModuleIn(folder, path) || ran(path) || !entry.Type().IsRegular() && stat(path+"/__init__.py") != nil
	}) {
		return someModules
	}
	return noCode
}

var packagesFolder = lazy.Regexp(`/(site-packages|dist-packages|lib-dynload|lib/python\d[^/]*)$`)

// isPackagesFolder is true of one that Python also lists for its .pth files and for what is installed.
func isPackagesFolder(path string) bool { return packagesFolder().MatchString(path) }

func isModuleIn(folder, path string) bool {
	parent, name := filepath.Dir(path), filepath.Base(path)
	if strings.HasPrefix(name, "__init__.") && parent != folder {
		parent = filepath.Dir(parent)
	}
	return parent == folder && (strings.HasSuffix(name, ".py") || strings.HasSuffix(name, ".so"))
}
