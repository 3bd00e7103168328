package reads

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/watch"
	"github.com/quern-mr/quern/internal/storage/store"
)

// A recorder notes what one worker's processes use. It is their watch.Observer.
type recorder struct {
	*Watcher
	worker int // the id of its process

	mu    sync.Mutex
	rules rules
	task  task
	notes
	sent plan.Catalog
	// installed has what was found of installed files, which every process uses by the dozen. They are not looked at
	// again. Should one change, the job finds at its end that the tasks had the older version, and replaces the worker.
	installed map[use]*plan.Read
	// libraryFolders has where the dots lead in such files' paths, as in the folders that a library's loader searches.
	libraryFolders map[string]string
}

// notes are what has been seen of the processes that are running now.
type notes struct {
	reads []*plan.Read
	// reported counts the reads that have been sent in a trace, and size is the weight of all.
	reported, size int
	has            map[plan.ReadKey]bool
	// ran has the user's code that was opened before any write to it. That is input even if they edit it afterwards.
	ran      map[string]bool
	looks    looks
	writes   writes
	searches searches
	programs newPrograms

	uses                       plan.Uses
	blind, hindrance           string
	interruptible, interrupted bool
	ringRefused                bool
}

type use struct {
	action watch.Action
	path   string
}

func newNotes() notes {
	return notes{
		has: map[plan.ReadKey]bool{}, ran: map[string]bool{}, looks: newLooks(), writes: writes{}, programs: newPrograms{},
	}
}

// Trouble implements watch.Observer.
func (r *recorder) Trouble(kind watch.Trouble, cause string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch kind {
	case watch.Hidden:
		r.blind = cause
	case watch.RingRefused:
		r.ringRefused = true
	case watch.Interruptible:
		r.interruptible = true
	case watch.Interrupted:
		r.interrupted = r.interrupted || r.interruptible
	}
}

// Access implements watch.Observer.
func (r *recorder) Access(a watch.Access) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.tooMany() && r.noteReport(a) {
		return
	}
	path := r.clean(a.Path)
	if a.Action != watch.List {
		r.searches.follow(a, path)
	}
	used := use{a.Action, path}
	if r.tooMany() {
		return
	} else if known := r.installed[used]; known != nil {
		r.add(known)
		return
	}
	if source, ok := sourceOf(path); ok && a.Action == watch.Read {
		path = source
	} else if (a.Action == watch.Read || a.Action == watch.Run) && !inAny(r.rules.job, path) &&
		strings.Contains(path, "/"+plan.ScratchPrefix) { // a task's own folder may link to the user's files
		path = last(spellings(path))
	}
	r.noteLinksBeforeDots(a)
	name := r.pastOwnLink(a, r.rules.name(path, a.Relative && inAny(r.rules.job, a.Path)))
	if r.isItem(a, path) {
		r.noteItem(a, name, stat(path))
		return
	}
	if !r.rules.counts(name) || r.isEngines(a, path) {
		return
	}
	switch a.Action {
	case watch.List:
		r.searches.list(a.Thread, path, r.codeIn, func() func(plan.ReadKind) { return r.list(name) })
	case watch.Update:
		if a.Flags&os.O_CREATE != 0 || stat(path) != nil {
			r.intend(name, a.Action)
		}
		r.read(watch.Access{Action: watch.Read}, name)
	case watch.Write, watch.Append, watch.Replace:
		r.intend(name, a.Action)
	default:
		read := r.read(a, name)
		if read != nil && a.Action != watch.Run && name == path && IsInstalled(name) {
			r.installed[used] = read
		}
		if read != nil && read.Digest != 0 && (a.AsksToRun || a.Action == watch.Run) && !IsInstalled(name) {
			r.add(r.machine.runnable(name))
		}
	}
}

// clean is filepath.Clean, but it resolves the links before a "..", as the kernel does.
func (r *recorder) clean(path string) string {
	at := strings.LastIndex(path+"/", "/../")
	if at < 0 {
		return filepath.Clean(path)
	}
	dotted, rest := path[:at+len("/..")], path[at+len("/.."):]
	folder, known := r.libraryFolders[dotted]
	if !known {
		var err error
		if folder, err = filepath.EvalSymlinks(dotted); err != nil {
			return filepath.Clean(path)
		} else if IsInstalled(folder) || isRuntime(path) {
			r.libraryFolders[dotted] = folder
		}
	}
	return filepath.Clean(folder + rest)
}

func last(list []string) string { return list[len(list)-1] }

func (r *recorder) tooMany() bool { return r.size+len(r.writes) > plan.MaxTaskReads }

// isItem is true of a call that only reads or looks at the task's item of --each.
func (r *recorder) isItem(a watch.Access, path string) bool {
	return r.task.Item && r.task.inputs[path] &&
		(a.Action == watch.Look || a.Action == watch.LookLink || a.Action == watch.Read)
}

// isEngines is true of a call that Quern, or the shell that it starts, would make whatever the user's code is.
func (r *recorder) isEngines(a watch.Access, path string) bool {
	looks := a.Action == watch.Look || a.Action == watch.LookLink
	holdsJob := func(job string) bool { return in(path, job) }
	switch {
	case looks && (path == r.previousFolder || slices.ContainsFunc(r.rules.job, holdsJob)):
		return true
	case r.watch != plan.WatchWorkers:
		return false
	case path == r.program:
		return true
	case a.Flags&store.OwnOpen == store.OwnOpen,
		looks && (r.task.inputs[path] || filepath.Base(path) == plan.SuccessName):
		return stat("/proc/"+strconv.Itoa(r.worker)+"/task/"+strconv.Itoa(a.Thread)) != nil
	}
	return false
}

// read notes a path, unless the processes have written it.
func (r *recorder) read(a watch.Access, name string) *plan.Read {
	if w := r.writes[name]; w != nil && w.changed {
		return nil
	}
	if a.Action == watch.LookLink {
		if link := r.machine.link(name); link.Digest != 0 {
			r.add(link)
			return link
		}
	}
	info := stat(r.rules.absolute(name))
	read, contents := r.machine.describe(r.kindOf(a, name, info), name, info)
	if info != nil && isUsers(name) {
		r.noteUse(a, read, info)
	}
	r.uses |= contents.uses
	isNew := !r.has[read.Key()]
	if r.add(read); isNew && info != nil && info.IsDir() {
		r.noteLinks(filepath.Dir(name))
	}
	if read.Code && opens(a) && r.writes[name] == nil {
		r.ran[name] = true
	}
	if a.Action == watch.Run && info != nil {
		r.run(name, info, contents.interpreter)
	}
	return read
}

// run notes what follows from starting a program, besides its bytes.
func (r *recorder) run(name string, info fs.FileInfo, interpreter string) {
	if command := r.commandAt(r.rules.absolute(name)); command != nil {
		r.add(command)
	}
	if info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0 && os.Geteuid() != 0 {
		r.hindrance = filepath.Base(name) + " cannot have its privileges while it is watched"
	}
	if interpreter != "" { // the kernel opens that
		r.read(watch.Access{Action: watch.Read}, r.rules.name(r.rules.absolute(interpreter), false))
	}
}

// list notes a folder's names as they are now, once it is known whether Python was searching it.
func (r *recorder) list(name string) (end func(plan.ReadKind)) {
	listing := r.machine.list(plan.Listing, name, func(entry string) bool { return !r.created.has(entry) })
	return func(kind plan.ReadKind) {
		if listing.Kind = kind; kind == plan.Modules {
			listing.Names = modulesAmong(listing.Names)
			listing.Digest = digestOf(listing.Names...)
		}
		r.add(listing)
	}
}

func (r *recorder) add(read *plan.Read) {
	if !r.has[read.Key()] {
		r.has[read.Key()], r.reads, r.size = true, append(r.reads, read), r.size+read.Weight()
	}
}

func (r *recorder) begin(t task) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rules.output == nil {
		r.rules.setOutput(plan.Settings{Work: t.Work, Publishes: t.Publishes})
	}
	r.task, r.task.inputs = t, map[string]bool{}
	for _, path := range t.Inputs {
		r.task.inputs[r.rules.absolute(path)] = true
	}
	r.add(r.environment)
}

// end returns what was seen of an attempt. If its processes last, all that they have read counts for later ones too.
func (r *recorder) end(lasting bool) (f finding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.searches.settle()
	r.settleReports()
	r.settleWrites()
	f = finding{Uses: r.uses, Hindrance: r.hindrance, RingRefused: r.ringRefused, Interrupted: r.interrupted}
	f.Blind, f.Spoiled, f.Continues = r.blind, r.interrupted && lasting, r.reported > 0
	if f.TooMany = r.tooMany() || r.sent.Size > plan.MaxJobReads; !f.TooMany {
		opened, known := map[string]bool{}, len(r.sent.All)
		for _, read := range r.reads[r.reported:] {
			opened[read.Path] = opened[read.Path] || read.Kind == plan.Contents
		}
		var numbers []int
		for _, read := range r.reads[r.reported:] {
			// A worker may read before it knows the job's folders.
			early := r.reported == 0 && lasting && read.Path != "" && !r.rules.counts(read.Path)
			if read = r.looks.resolve(read, opened[read.Path]); read != nil && !early {
				numbers = append(numbers, r.sent.Add(read))
			}
		}
		f.New, f.Spans = r.sent.All[known:], plan.SpansOf(numbers)
	}
	if r.reported = len(r.reads); !lasting {
		r.notes = newNotes()
	}
	return f
}
