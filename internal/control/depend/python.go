package depend

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/quern-mr/quern/internal/exec/lazy"
)

//go:embed imports.py
var importsProgram string

var pythonName = lazy.Regexp(`^(python|pypy)[0-9.]*t?$`)

// pythons has the answers of interpreters, since stages often ask the same.
type pythons map[string]answer

type answer struct {
	facts []string
	err   error
}

// python asks an interpreter what it would import, which it works out without running any of that.
func (s *search) python(interpreter string, args []string, at *scope) {
	kind, target, options := pythonTarget(args)
	targets := []string{target}
	if kind == "script" {
		targets = nil
		for _, folder := range at.folders {
			if path := absolute(within(folder, target)); !slices.Contains(targets, path) &&
				(readableFile(path) || readableFile(path+"/__main__.py")) {
				targets = append(targets, path)
			}
		}
	}
	if targets == nil {
		kind, targets = "text", []string{""}
	}
	for _, target := range targets {
		if kind == "script" {
			s.follows("python", target)
		}
		question := slices.Concat(options, []string{"-c", importsProgram, kind, target})
		for _, folder := range at.folders {
			question = append(question, absolute(folder))
		}
		if answer := s.pythons.ask(interpreter, question, at); answer.err == nil {
			s.notePython(answer.facts, at)
		} else {
			s.Doubts = append(s.Doubts, fmt.Sprintf("the modules and packages of %s (%v)", interpreter, answer.err))
			s.guessModules(target)
		}
	}
}

// pythonTarget says what an interpreter's arguments have it run, and returns the options that decide where it finds
// modules.
func pythonTarget(args []string) (kind, target string, options []string) {
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		if !strings.HasPrefix(arg, "-") {
			return "script", arg, options
		}
		for i := 1; i < len(arg) && arg[1] != '-'; i++ {
			if strings.IndexByte("EIPSs", arg[i]) >= 0 {
				options = append(options, "-"+arg[i:i+1])
			} else if strings.IndexByte("cmWX", arg[i]) >= 0 {
				value := arg[i+1:]
				if value == "" && len(args) > 0 {
					value, args = args[0], args[1:]
				}
				if kind, runs := map[byte]string{'c': "text", 'm': "module"}[arg[i]]; runs {
					return kind, value, options
				}
				break
			}
		}
	}
	return "text", "", options
}

func (p pythons) ask(interpreter string, args []string, at *scope) answer {
	const patience = time.Minute
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, interpreter, args...)
	cmd.Dir, cmd.WaitDelay = at.current, time.Second
	for name, value := range at.variables {
		if strings.HasPrefix(name, "PYTHON") {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	slices.Sort(cmd.Env)
	question := fmt.Sprintf("%q %q %q", cmd.Args, cmd.Dir, cmd.Env)
	if _, asked := p[question]; !asked {
		cmd.Env = append(os.Environ(), cmd.Env...)
		said, err := cmd.Output()
		p[question] = answer{strings.Split(string(said), "\x00"), err}
	}
	return p[question]
}

// notePython takes the facts that imports.py prints. What a site's own hook may print before them has no such form.
func (s *search) notePython(facts []string, at *scope) {
	for _, fact := range facts {
		switch kind, value, _ := strings.Cut(fact, " "); {
		case kind == "python" || kind == "packages":
			name := map[string]string{"python": "the Python interpreter", "packages": "Python's installed packages"}[kind]
			s.values[name] += value
		case (kind == "module" || kind == "maybe") && readableFile(value):
			s.note(value, kind == "module" && !at.mentioned)
			s.follows("python", value)
			s.read(value)
		}
	}
	for _, fact := range facts {
		if path, ok := strings.CutPrefix(fact, "named "); ok && readableFile(path) && isScript(path) {
			s.mention(path, at)
		}
	}
}
