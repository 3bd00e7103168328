package reads

import (
	"path/filepath"
	"strings"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/exec/watch"
)

// Python lists the folders on its path, and makes no system call for a module that is not there. So an interpreter is
// given code that reports each name, by asking for a path that starts with reportPrefix. The rest of the path is:
//
//   - nothing, when the interpreter begins to report;
//   - module:NAME, or module:FOLDER/NAME for a module inside a package;
//   - package:NAME, just before it lists the path for that package's metadata, or with no name for entry points.
//
// A NAME of * stands for all. Reports only spare reruns: without them, modules.go assumes the worst.
const reportPrefix = "/proc/quern-import/"

// Besides what is reported, an Import read may say that some interpreter has reported nothing.
const moduleReport, packageReport, everyName, unreported = "module:", "package:", "*", "unreported"

func importOf(report string) *plan.Read {
	return &plan.Read{Kind: plan.Import, Names: []string{report}, Digest: digestOf(report)}
}

// projectName spells the name of a package as all its spellings compare.
func projectName(name string) string {
	return strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToLower(name))
}

// newPrograms has the threads that have started a program which has not begun to report. The value is true if that has
// turned out to be Python.
type newPrograms map[int]bool

// noteReport follows which interpreters report. It returns whether a call was made only to do that.
func (r *recorder) noteReport(a watch.Access) bool {
	report, isReport := strings.CutPrefix(a.Path, reportPrefix)
	isPython, isNew := r.programs[a.Thread]
	switch {
	case isReport && report == "":
		delete(r.programs, a.Thread)
	case isReport && strings.HasPrefix(report, packageReport):
		r.add(importOf(projectName(report)))
		r.searches.thread(a.Thread).seeksMetadata = true
	case isReport:
		r.add(importOf(report))
	case a.Action == watch.Run:
		if r.programs[a.Thread] = false; isPython {
			r.add(importOf(unreported))
		}
	case a.Action == watch.List && isNew && !isPython && isInterpreter(a.Thread):
		r.programs[a.Thread] = true
		r.noteArguments(watch.Arguments(a.Thread))
	}
	return isReport
}

// noteArguments notes the modules that an interpreter's command line may name, since that stands in no file.
func (r *recorder) noteArguments(arguments []string) {
	for i, argument := range arguments {
		option := codeOption().FindString(argument)
		if option == "" {
			continue
		}
		value := argument[len(option):]
		if value == "" && i+1 < len(arguments) {
			value = arguments[i+1]
		}
		for _, name := range word().FindAllString(value, -1) {
			r.add(importOf(moduleReport + name))
		}
	}
}

// codeOption matches -c or -m, perhaps behind other options. Its value may follow in the same word.
var codeOption = lazy.Regexp(`^-[a-zA-Z]*?[cm]`)

// settleReports notes whether some interpreter has reported nothing.
func (r *recorder) settleReports() {
	for thread, isPython := range r.programs {
		if isPython {
			r.add(importOf(unreported))
			delete(r.programs, thread)
		}
	}
}

func isInterpreter(thread int) bool {
	program := watch.Program(thread)
	return strings.HasPrefix(program, "python") || strings.HasPrefix(program, "pypy")
}

// reports are those of one task.
type reports map[string]bool

// ask is true if one of them is for what is now at an absolute path.
func (r reports) ask(path string) bool {
	entry := filepath.Base(path)
	if isMetadata(entry) {
		project, _, _ := strings.Cut(strings.TrimSuffix(entry, filepath.Ext(entry)), "-") // the version follows
		return r[packageReport+everyName] || r[packageReport+projectName(project)]
	}
	name := moduleName(entry)
	return r[moduleReport+name] || r[moduleReport+filepath.Base(filepath.Dir(path))+"/"+name] ||
		r[moduleReport+everyName] && holdsModules(path)
}
