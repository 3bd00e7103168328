// Package depend finds what shell commands name: programs, scripts, modules, packages, files and variables. It runs
// none of them. Its search of scripts serves --no-watch and the choice of files to send to nodes. Its reading of the
// command alone also gives the files that always count, and tells when a command names its own input.
package depend

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
)

// A Command is one that a stage runs.
type Command struct {
	Text string
	// Tree is nil if no shell will read the text, or it does not parse.
	Tree *syntax.File
}

var (
	identifier = lazy.Regexp(`[A-Za-z_][A-Za-z0-9_]*`)
	// transient matches the variables that differ from run to run, and say nothing of a result.
	transient = lazy.Regexp(
		`^(_|TMPDIR|SHLVL|OLDPWD|CUDA_VISIBLE_DEVICES|QUERN_(SLOT|TASK|ITEM|INPUT_FILE|OUTPUT_DIR))$`)
)

// A search gathers the dependencies of one stage.
type search struct {
	plan.Dependencies
	files  map[string]plan.Dependency // by path
	values map[string]string
	likely pathSet // files that may be modules, since they lie beside a script
	// The commands write some files, which do not count; their scripts may write others, which cannot be watched.
	written, unwatched pathSet
	followed           pathSet
	pythons            pythons

	shellScriptsRead int
	builds           bool // so the programs in the current folder may change
}

// Find returns the dependencies of each stage. A side file counts for all that run commands, unless it is a script that
// only others run.
func Find(stages [][]Command, sideFiles []string) []plan.Dependencies {
	var searches []*search
	written, unwatched, run, asked := pathSet{}, pathSet{}, pathSet{}, pythons{}
	for _, commands := range stages {
		s := &search{
			files: map[string]plan.Dependency{}, values: map[string]string{}, likely: pathSet{}, written: written,
			unwatched: unwatched, followed: pathSet{}, pythons: asked,
		}
		for _, command := range commands {
			s.noteVariables(command.Text)
			s.shell(command, newScope())
		}
		for path := range s.files {
			run[path] = run[path] || s.followed[path] || s.files[path].Runs
		}
		searches = append(searches, s)
	}
	for _, path := range sideFiles {
		delete(written, absolute(path))
	}
	all := make([]plan.Dependencies, len(stages))
	for i, s := range searches {
		if len(stages[i]) == 0 {
			continue
		}
		for _, path := range sideFiles {
			s.likely[absolute(path)] = true
		}
		for path := range s.likely {
			if !run[path] {
				s.note(path, false)
			}
		}
		all[i] = s.finish()
	}
	return all
}

func (s *search) finish() plan.Dependencies {
	for _, path := range slices.Sorted(maps.Keys(s.files)) {
		if file := s.files[path]; !s.written[path] {
			file.Runs = file.Runs && !s.unwatched[path] && (!s.builds || !strings.HasPrefix(path, absolute(".")+"/"))
			s.Found = append(s.Found, file)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		s.Found = append(s.Found, plan.Dependency{Name: name, Value: s.values[name]})
	}
	return s.Dependencies
}

// noteVariables goes by every word, since awk and Python name variables without a dollar.
func (s *search) noteVariables(text string) {
	for _, name := range identifier().FindAllString(text, -1) {
		if value, set := os.LookupEnv(name); set && !transient().MatchString(name) {
			s.values["$"+name] = value
		}
	}
}

func (s *search) note(path string, runs bool) {
	file, known := s.files[path]
	if !known {
		file = OnFile(path)
	}
	file.Runs = file.Runs || runs
	s.files[path] = file
}

// OnFile is the dependency on a file or a folder. One below the current folder is named from there, so that both may
// move.
func OnFile(path string) plan.Dependency {
	path = absolute(path)
	name, inside := strings.CutPrefix(path, absolute(".")+"/")
	if !inside {
		name = path
	}
	return plan.Dependency{Name: name, Path: path}
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}
