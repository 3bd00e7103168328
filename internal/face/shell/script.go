// Package shell reads a user's shell command: whether it can start, where its item goes, how to
// start it, and what its exit status means. It starts none for a task; subprocess does that.
package shell

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/quern-mr/quern/internal/control/depend"
	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/exec/process"
)

// A Shell is the program that reads commands.
type Shell struct {
	path string
	// bash is false if the shell is plain sh, in which a failure early in a pipeline would go unnoticed.
	bash bool
}

// Find returns bash if that is on the PATH, and otherwise sh.
func Find() Shell {
	if path, err := exec.LookPath("bash"); err == nil {
		return Shell{path, true}
	}
	return Shell{path: "/bin/sh"}
}

// A Script is one of the user's commands.
type Script struct {
	shell  Shell
	text   string       // as typed
	source string       // as run
	tree   *syntax.File // nil if it does not parse, in which case the shell has the last word
	okExit []int
	// strict is true if --ok-exit is another command's.
	strict bool

	// onSheet is true if the script's items are the rows of a sample sheet. See Columns and Quoted.
	onSheet         bool
	columns, quoted []string
	// operands are the item's variables that are used in arithmetic, where bash would run what they hold.
	operands []string

	hasPipe bool
	// pipeGuards is true if what follows a pipeline runs only if that succeeds.
	pipeGuards bool
	// writesLate is true if it uses >(...), which the shell does not wait for, and nothing else in the background.
	writesLate bool
}

// Parse reads a command, for which some exit statuses besides 0 may be success.
func (sh Shell) Parse(text string, okExit []int) *Script { return sh.parse(text, okExit, false) }

// ParseStrict reads a command to which --ok-exit does not apply.
func (sh Shell) ParseStrict(text string) *Script {
	s := sh.parse(text, nil, false)
	s.strict = true
	return s
}

// ParseEach reads a command that runs once for each item, which is a row if onSheet is set.
func (sh Shell) ParseEach(text string, okExit []int, onSheet bool) (*Script, error) {
	s := sh.parse(text, okExit, onSheet)
	return s, s.replacePlaceholders()
}

func (sh Shell) parse(text string, okExit []int, onSheet bool) *Script {
	s := &Script{shell: sh, text: text, source: text, okExit: okExit, onSheet: onSheet}
	tree, err := syntax.NewParser().Parse(strings.NewReader(withStandIns(text, s.onSheet)), "")
	if err != nil {
		s.hasPipe = strings.Contains(text, "|")
		return s
	}
	s.tree, s.hasPipe = tree, holdsPipe(tree)
	var substitutes, backgrounds, errexit bool
	for node := range syntax.Preorder(tree) {
		switch n := node.(type) {
		case *syntax.Stmt:
			backgrounds = backgrounds || n.Background
		case *syntax.BinaryCmd:
			s.pipeGuards = s.pipeGuards || n.Op == syntax.AndStmt && holdsPipe(n.X)
		case *syntax.CallExpr:
			errexit = errexit || setsErrexit(n)
		case *syntax.ProcSubst:
			substitutes = substitutes || n.Op == syntax.CmdOut
		}
	}
	s.pipeGuards = s.pipeGuards || errexit && pipesBeforeEnd(tree)
	s.writesLate = substitutes && !backgrounds
	return s
}

func holdsPipe(root syntax.Node) bool {
	for node := range syntax.Preorder(root) {
		if n, ok := node.(*syntax.BinaryCmd); ok && isPipe(n) {
			return true
		}
	}
	return false
}

func isPipe(n *syntax.BinaryCmd) bool { return n.Op == syntax.Pipe || n.Op == syntax.PipeAll }

// setsErrexit is true of set -e, in any of its spellings.
func setsErrexit(call *syntax.CallExpr) bool {
	if len(call.Args) == 0 || call.Args[0].Lit() != "set" {
		return false
	}
	return slices.ContainsFunc(call.Args, func(arg *syntax.Word) bool {
		option := arg.Lit()
		return option == "errexit" || strings.HasPrefix(option, "-") && strings.Contains(option, "e")
	})
}

// pipesBeforeEnd is true if anything may follow one of the script's pipelines.
func pipesBeforeEnd(tree *syntax.File) bool {
	for i, statement := range tree.Stmts {
		if _, plain := statement.Cmd.(*syntax.BinaryCmd); holdsPipe(statement) && (!plain || i < len(tree.Stmts)-1) {
			return true
		}
	}
	return false
}

// checkPipeStatus is appended to a script that has a pipeline. With pipefail, the status is that of the last program
// that failed. So a harmless status, such as SIGPIPE's, would hide a real failure earlier in the pipeline.
const checkPipeStatus = `

set -- "$?" "${PIPESTATUS[@]}"
case $1 in %[1]s) for status; do case $status in 0|%[1]s) ;; *) exit "$status";; esac; done;; esac
exit "$1"`

// Command returns the process to start. It checks the shell again, since a node may lack the coordinator's.
func (s *Script) Command() (*exec.Cmd, error) {
	if !s.shell.bash {
		return exec.Command(s.shell.path, "-c", s.source), s.checkShell()
	}
	source := s.source
	if s.hasPipe && s.tree != nil {
		harmless := "141"
		for _, status := range s.okExit {
			harmless += "|" + strconv.Itoa(status)
		}
		source += fmt.Sprintf(checkPipeStatus, harmless)
	}
	return exec.Command(s.shell.path, "-o", "pipefail", "-c", source, "bash"), nil
}

// WritesLate is true if the script's output may go on after it has exited.
func (s *Script) WritesLate() bool { return s.writesLate }

// Identity is all of the script that shapes a result.
func (s *Script) Identity() []string { return []string{s.source, fmt.Sprint(s.okExit)} }

// Parsed returns the script for a search of what it depends on.
func (s *Script) Parsed() depend.Command { return depend.Command{Text: s.text, Tree: s.tree} }

func (s *Script) name() string { return Name(s.text) }

// Name returns a command, short enough for a message.
func Name(text string) string {
	const most = 60
	line, _, cut := strings.Cut(strings.TrimSpace(text), "\n")
	if runes := []rune(line); cut || len(runes) > most {
		return string(runes[:min(len(runes), most)]) + "..."
	}
	return line
}

var pythonFrame = lazy.Regexp(`(?m)^ *File ".*", line \d+`)

// Judge returns nil if the script succeeded. stderr is the end of what it wrote to standard error.
func (s *Script) Judge(state *os.ProcessState, stderr string) *plan.Failure {
	code := state.ExitCode()
	allowed := slices.Contains(s.okExit, code)
	// A Python crash has the status that grep has for no match.
	crashed := code == 1 && pythonFrame().MatchString(stderr)
	// SIGPIPE is forgiven only where it cut nothing short but a pipeline of the script's own.
	if state.Success() || process.BrokePipe(state) && s.hasPipe && !s.pipeGuards || allowed && !crashed {
		return nil
	}
	failure := process.Explain(s.name(), state)
	switch {
	case strings.Contains(stderr, "BrokenPipeError"):
		failure.Hint = "Python takes a closed pipe for an error; call signal.signal(signal.SIGPIPE, signal.SIG_DFL)"
	case allowed:
		failure.Message += " and a Python traceback, which --ok-exit does not excuse"
	case (code == 126 || code == 127) && s.text == s.source:
		// The shell could not start a program, and no item is part of that program's name.
		failure.Blame = plan.Permanent
	case code == 1 && !crashed && (stderr == "" || strings.Contains(s.text, "grep")):
		failure.Hint = "if 1 only means that nothing matched, as with grep, " + s.howToAccept(1)
	case process.BrokePipe(state):
		failure.Hint = "a pipeline was cut short, so what follows it under && or set -e did not run; if nothing does, " +
			s.howToAccept(141)
	}
	return &failure
}

func (s *Script) howToAccept(status int) string {
	if s.strict {
		return fmt.Sprintf("end the command with: || [ $? = %d ]", status)
	}
	return fmt.Sprintf("add --ok-exit %d", status)
}
