package depend

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/storage/store"
)

const (
	// maxScript is how much of a script is read for what it names. An installer may have an archive at its end.
	maxScript = 1 << 20
	// maxShellScripts is how many are read for one stage.
	maxShellScripts = 200
)

var (
	// wrappers run another program, which one of their arguments names.
	wrappers = strings.Fields("busybox caffeinate chrt command conda env exec flock ionice mamba micromamba " +
		"nice nohup numactl parallel pdm pipenv pixi poetry prlimit setsid srun stdbuf sudo taskset time timeout " +
		"type unbuffer uv which xargs")
	builders   = strings.Fields("bazel cargo cmake gmake go make ninja")
	shells     = strings.Fields("ash bash dash ksh mksh sh zsh")
	assignment = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*=`)
	runsText   = lazy.Regexp(`^-[a-zA-Z]*c$`)
)

// A scope is what a shell would know at some point, had it taken every branch so far.
type scope struct {
	variables map[string]string
	folders   []string // where it may be
	current   string   // where it most likely is
	// script is the file that is being read, if any. Only the code that a script names counts, since it names its logs and
	// outputs too.
	script string
	// mentioned is true in a script that was only named, and so may be data.
	mentioned bool
	depth     int // of text inside text
}

func newScope() *scope {
	return &scope{variables: map[string]string{}, folders: []string{"."}, current: "."}
}

func (at *scope) child() *scope {
	return &scope{maps.Clone(at.variables), slices.Clone(at.folders), at.current, at.script, at.mentioned, at.depth}
}

func (at *scope) variable(name string) string {
	if name == "0" || name == "BASH_SOURCE" {
		return at.script
	} else if value, ok := at.variables[name]; ok {
		return value
	}
	return os.Getenv(name)
}

func (at *scope) expansion() *expand.Config {
	return &expand.Config{
		Env:       expand.FuncEnviron(at.variable),
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "", errors.ErrUnsupported },
		CmdSubst: func(w io.Writer, command *syntax.CmdSubst) error {
			_, err := io.WriteString(w, at.printedBy(command))
			return err
		},
	}
}

// printedBy knows the usual ways to find a folder. What any other command prints is taken for the current one.
func (at *scope) printedBy(command *syntax.CmdSubst) string {
	for node := range syntax.Preorder(command) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		words := at.words(call.Args...)
		if len(words) < 2 {
			break
		}
		switch path := absolute(within(at.current, words[len(words)-1])); words[0] {
		case "cd", "realpath", "readlink":
			return path
		case "dirname":
			return filepath.Dir(path)
		}
		break
	}
	return absolute(at.current)
}

// words leaves out those that cannot be known.
func (at *scope) words(words ...*syntax.Word) (all []string) {
	for _, word := range words {
		all = append(all, tryExpand(expand.Fields, at.expansion(), word)...)
	}
	return all
}

// tryExpand returns nothing for a word that cannot be known. The library panics on some, such as a pattern that is not
// UTF-8.
func tryExpand(
	fields func(*expand.Config, ...*syntax.Word) ([]string, error), config *expand.Config, word *syntax.Word,
) (words []string) {
	defer func() {
		if recover() != nil {
			words = nil
		}
	}()
	if words, err := fields(config, word); err == nil {
		return words
	}
	return nil
}

func asOneField(config *expand.Config, words ...*syntax.Word) ([]string, error) {
	value, err := expand.Literal(config, words[0])
	return []string{value}, err
}

// assign passes over an empty value, which as a rule stands for one that cannot be known.
func (at *scope) assign(assignments []*syntax.Assign) {
	for _, a := range assignments {
		if value := strings.Join(tryExpand(asOneField, at.expansion(), a.Value), ""); value != "" && a.Name != nil {
			if a.Append {
				value = at.variable(a.Name.Value) + value
			}
			at.variables[a.Name.Value] = value
		}
	}
}

func (at *scope) enter(folder string) {
	for _, path := range []string{within(at.current, folder), folder} {
		if info, err := os.Stat(path); err == nil && info.IsDir() && !slices.Contains(at.folders, path) {
			at.folders, at.current = append(at.folders, path), path
			return
		}
	}
}

// programs returns the files that a command's first word may stand for.
func (at *scope) programs(name string) []string {
	candidates := []string{name}
	if !strings.Contains(name, "/") {
		candidates = nil
		for _, folder := range filepath.SplitList(at.variable("PATH") + ":" + os.Getenv("PATH")) {
			candidates = append(candidates, filepath.Join(folder, name))
		}
	}
	for _, candidate := range candidates {
		var found []string
		for _, folder := range at.folders {
			path := absolute(within(folder, candidate))
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil &&
				!slices.Contains(found, path) {
				found = append(found, path)
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// shell searches text for a shell. Commands come first, since they know what will run a script that they name.
func (s *search) shell(command Command, at *scope) {
	s.Uses |= plan.UsesOf([]byte(command.Text))
	tree := command.Tree
	if tree == nil {
		var err error
		if tree, err = syntax.NewParser().Parse(strings.NewReader(command.Text), ""); err != nil {
			s.named(command.Text, false, at)
			return
		}
	}
	patterns := map[*syntax.Word]bool{} // of case, which name no files
	for node := range syntax.Preorder(tree) {
		switch n := node.(type) {
		case *syntax.CaseItem:
			for _, pattern := range n.Patterns {
				patterns[pattern] = true
			}
		case *syntax.Stmt:
			s.hereDocuments(n, at)
		case *syntax.DeclClause:
			at.assign(n.Args)
		case *syntax.CallExpr:
			inner := at
			if len(n.Args) > 0 && len(n.Assigns) > 0 {
				inner = at.child()
			}
			inner.assign(n.Assigns)
			s.command(at.words(n.Args...), inner)
		case *syntax.Redirect:
			if strings.Contains(n.Op.String(), ">") {
				s.writes(at, at.words(n.Word)...)
			}
		case *syntax.Word:
			for _, text := range at.words(n) {
				s.named(text, isPattern(n) && !patterns[n], at)
			}
		}
	}
}

// hereDocuments searches a program that an interpreter is given on its input.
func (s *search) hereDocuments(statement *syntax.Stmt, at *scope) {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	for i := 0; i < len(statement.Redirs) && ok && len(call.Args) > 0; i++ {
		name, document := at.words(call.Args[0]), statement.Redirs[i].Hdoc
		if len(name) != 1 || document == nil || !pythonName().MatchString(filepath.Base(name[0])) {
			continue
		}
		var text strings.Builder
		if syntax.NewPrinter().Print(&text, document) == nil {
			s.command([]string{name[0], "-c", text.String()}, at)
		}
	}
}

// writes notes files that are made, unless they have been run already: those are edited.
func (s *search) writes(at *scope, names ...string) {
	for _, name := range names {
		if path := absolute(within(at.current, name)); !s.files[path].Runs {
			s.written[path], s.unwatched[path] = s.written[path] || at.script == "", true
		}
	}
}

// named notes the files that a word may name.
func (s *search) named(word string, pattern bool, at *scope) {
	for _, name := range namesIn(word) {
		if at.script != "" && !plan.HasScriptEnding(name) && (pattern || !strings.Contains(name, "/")) {
			continue // or a script in a folder of programs would seem to name them all
		}
		if at.script != "" && strings.ContainsAny(filepath.Dir(name), "*?[") {
			continue // it may search a whole disk, in a branch that never runs
		}
		for _, path := range filesCalled(name, pattern, at.folders) {
			if isScript(path) {
				s.mention(path, at)
			} else if at.script == "" {
				s.note(path, false)
			}
		}
	}
}

func (s *search) mention(script string, at *scope) {
	inner := at.child()
	inner.mentioned = true
	s.script(script, inner)
}

// command searches a simple command, given by its words.
func (s *search) command(words []string, at *scope) {
	if len(words) == 0 {
		return
	}
	name, args := filepath.Base(words[0]), words[1:]
	if i := slices.Index(args, "-o"); i >= 0 && i+1 < len(args) {
		s.writes(at, args[i+1]) // as a compiler does, whose output the next command runs
	}
	switch {
	case len(args) > 0 && name == "cd":
		at.enter(args[len(args)-1])
	case len(args) > 0 && (name == "source" || name == "."):
		s.shellScripts(args[0], at)
	case name == "tee":
		s.writes(at, args...)
	case len(args) > 0 && (name == "mv" || name == "cp" || name == "install"):
		path := absolute(within(at.current, args[len(args)-1]))
		s.unwatched[path] = s.unwatched[path] || !s.files[path].Runs
	case slices.Contains(builders, name):
		s.builds = true
	case name == "find":
		action := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-exec") })
		s.wrapped(args[action+1:], at.child())
	case name == "eval":
		s.text(strings.Join(args, " "), at)
	case slices.Contains(shells, name):
		s.shellArguments(args, at.child())
	case slices.Contains(wrappers, name):
		s.wrapped(args, at.child())
	}
	for _, path := range at.programs(words[0]) {
		switch readable := s.program(words[0], path, at); {
		case pythonName().MatchString(name): // even a version manager's script, which says what it stands for
			s.python(path, args, at)
		case readable && isText(path):
			s.script(path, at)
		}
	}
}

// text searches what a command hands to a shell. Through a variable, that could hold itself.
func (s *search) text(text string, at *scope) {
	const deepest = 8
	if at.depth < deepest {
		inner := at.child()
		inner.depth++
		s.shell(Command{Text: text}, inner)
	}
}

func (s *search) program(name, path string, at *scope) (readable bool) {
	if unix.Access(path, unix.R_OK) != nil {
		if info, err := os.Stat(path); err == nil {
			s.values[name] = fmt.Sprint(store.Stamp(info))
		}
		return false
	}
	// Under cron the same program may have another path.
	if _, known := s.files[path]; !known && !strings.Contains(name, "/") {
		s.files[path] = plan.Dependency{Name: name, Path: path}
	}
	s.note(path, !at.mentioned)
	return true
}

func (s *search) wrapped(args []string, at *scope) {
	for i, arg := range args {
		if name, value, _ := strings.Cut(arg, "="); assignment().MatchString(arg) {
			at.variables[name] = value
		} else if i > 0 && args[i-1] == "-S" { // env's
			s.wrapped(append(strings.Fields(arg), args[i+1:]...), at)
			return
		} else if !strings.HasPrefix(arg, "-") && at.programs(arg) != nil {
			s.command(args[i:], at)
			return
		}
	}
}

func (s *search) shellArguments(args []string, at *scope) {
	for i, arg := range args {
		if runsText().MatchString(arg) && i+1 < len(args) {
			s.text(args[i+1], at)
			return
		} else if s.shellScripts(arg, at) {
			return
		}
	}
}

// shellScripts searches the files that a name may stand for, and says whether there are any.
func (s *search) shellScripts(name string, at *scope) bool {
	paths := filesCalled(name, false, at.folders)
	for _, path := range paths {
		s.note(path, !at.mentioned)
		if !s.follows("sh", path) {
			continue
		}
		s.shellScriptsRead++
		if s.shellScriptsRead > maxShellScripts {
			s.Doubts = append(s.Doubts, fmt.Sprintf("what more than %d shell scripts name", maxShellScripts))
			continue
		}
		inner := &scope{
			variables: at.variables, folders: []string{at.current, filepath.Dir(path)}, current: at.current, script: path,
			mentioned: at.mentioned,
		}
		s.shell(Command{Text: s.read(path)}, inner)
	}
	return len(paths) > 0
}

// script searches a script by its #! line or its name, unless a command has said what runs it.
func (s *search) script(path string, at *scope) {
	s.note(path, !at.mentioned)
	if s.followed[path] {
		return
	}
	s.followed[path] = true
	text := s.read(path)
	line, _, _ := strings.Cut(text, "\n")
	if interpreter, ok := strings.CutPrefix(line, "#!"); ok {
		s.command(append(strings.Fields(interpreter), path), at.child())
	} else if extension := filepath.Ext(path); extension == "" || extension == ".sh" || extension == ".bash" {
		s.shellScripts(path, at.child())
	}
	if !s.followed["sh "+path] && !s.followed["python "+path] {
		s.guessModules(path)
	}
}

// follows is true the first time that a script is to be read as some language.
func (s *search) follows(language, path string) bool {
	before := s.followed[language+" "+path]
	s.followed[language+" "+path], s.followed[path] = true, true
	return !before
}

// guessModules is for a script whose imports cannot be read.
func (s *search) guessModules(script string) {
	for _, path := range likelyModules(script) {
		s.likely[path] = true
	}
}

// read returns the start of a script.
func (s *search) read(path string) string {
	file, err := os.Open(path)
	var text []byte
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(file, maxScript))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		s.Doubts = append(s.Doubts, fmt.Sprintf("what %s names (%v)", OnFile(path).Name, err))
	}
	s.Uses |= plan.UsesOf(text)
	return string(text)
}

// isText is false of a compiled program.
func isText(path string) bool {
	start, err := store.Head(path)
	return err == nil && !strings.Contains(start, "\x00")
}
