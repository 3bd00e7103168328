package reads

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/exec/watch"
)

// Python lists the folders on its path, and makes no call for a module that is not there. This file has it tell those
// names. That only spares reruns: where an interpreter does not tell, modules.go assumes the worst.

//go:embed sitecustomize.py
var customization string

// toldPrefix starts a path by which an interpreter tells a name. With no name, it says that it will tell them all.
// metadataPrefix comes next if the name is a package's, whose metadata it is about to look for.
const toldPrefix, metadataPrefix = "/proc/quern-import/", "metadata/"

// customizationPath returns the path of an archive with the customization. Python writes no cache for a module in one.
var customizationPath = sync.OnceValues(func() (string, error) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	module, err := archive.CreateHeader(&zip.FileHeader{Name: "sitecustomize.py"})
	if err != nil {
		return "", err
	} else if _, err := io.WriteString(module, customization); err != nil {
		return "", err
	} else if err := archive.Close(); err != nil {
		return "", err
	}
	return watch.FileInMemory(data.Bytes())
})

var namesPython = lazy.Regexp(`python|\.py\b`)

// runsPython is false of a command that sets or tests PYTHONPATH, since that must find the variable as it was.
func runsPython(cmd *exec.Cmd) bool {
	text := strings.Join(cmd.Args, " ")
	return namesPython().MatchString(text) && !strings.Contains(text, "PYTHONPATH")
}

// askForNames has the interpreters that a command starts tell the names that they miss.
func askForNames(cmd *exec.Cmd) {
	path, err := customizationPath()
	if err != nil { // they will not tell
		return
	}
	cmd.Env = cmd.Environ()
	isPath := func(variable string) bool { return strings.HasPrefix(variable, "PYTHONPATH=") }
	if at := slices.IndexFunc(cmd.Env, isPath); at >= 0 && cmd.Env[at] != "PYTHONPATH=" {
		path += ":" + strings.TrimPrefix(cmd.Env[at], "PYTHONPATH=")
	}
	cmd.Env = append(cmd.Env, "PYTHONPATH="+path)
}

// missedImport returns the read for a name that Python looked for in vain. With no name, that could be any.
func missedImport(names ...string) *plan.Read {
	return &plan.Read{Kind: plan.MissedImport, Names: names, Digest: digestOf(names...)}
}

// newPrograms has the threads that have started a program which has not said that it will tell names. The value is true
// if that has turned out to be Python.
type newPrograms map[int]bool

// noteNames follows which interpreters tell names. It returns whether a call was only made to tell one.
func (r *recorder) noteNames(a watch.Access) bool {
	name, told := strings.CutPrefix(a.Path, toldPrefix)
	isPython, isNew := r.programs[a.Thread]
	switch {
	case told && name == "":
		delete(r.programs, a.Thread)
	case told:
		name, isPackage := strings.CutPrefix(name, metadataPrefix)
		if r.add(missedImport(strings.ToLower(name))); isPackage {
			r.searches.thread(a.Thread).seeksMetadata = true
		}
	case a.Action == watch.Run:
		if r.programs[a.Thread] = false; isPython {
			r.add(missedImport())
		}
	case a.Action == watch.List && isNew && !isPython:
		r.programs[a.Thread] = isInterpreter(a.Thread)
	}
	return told
}

// settleNames notes whether some interpreter has told no names.
func (r *recorder) settleNames() {
	for thread, isPython := range r.programs {
		if isPython {
			r.add(missedImport())
			delete(r.programs, thread)
		}
	}
}

func isInterpreter(thread int) bool {
	program := watch.Program(thread)
	return strings.HasPrefix(program, "python") || strings.HasPrefix(program, "pypy")
}
