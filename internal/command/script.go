package command

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/quern-mr/quern/internal/process"
)

type shell struct {
	path string
	bash bool
}

func findShell() shell {
	if path, err := exec.LookPath("bash"); err == nil {
		return shell{path, true}
	}
	return shell{path: "/bin/sh"}
}

// A script is one of the user's commands.
type script struct {
	shell  shell
	text   string       // as typed
	source string       // as run
	tree   *syntax.File // nil if it does not parse, which is then the shell's to report
	okExit []int

	hasPipe bool
	// pipeGuards is true if what follows a pipeline runs only if that succeeds.
	pipeGuards bool
	// writesLate is true if it uses >(...), which the shell does not wait for, and nothing else in the background.
	writesLate bool
}

const (
	itemMark = "{}"
	// itemStandIn is as long as the mark, and parses wherever a word does.
	itemStandIn  = "__"
	itemVariable = "QUERN_ITEM"
)

func (b *builder) script(text string) *script {
	if text == "" {
		return nil
	}
	s := &script{shell: b.shell, text: text, source: text, okExit: b.OkExit}
	tree, err := syntax.NewParser().Parse(strings.NewReader(strings.ReplaceAll(text, itemMark, itemStandIn)), "")
	if err != nil {
		s.hasPipe = strings.Contains(text, "|")
		return s
	}
	s.tree, s.hasPipe = tree, holdsPipe(tree)
	var substitutes, backgrounds bool
	for node := range syntax.Preorder(tree) {
		switch n := node.(type) {
		case *syntax.Stmt:
			backgrounds = backgrounds || n.Background
		case *syntax.BinaryCmd:
			s.pipeGuards = s.pipeGuards || n.Op == syntax.AndStmt && holdsPipe(n.X)
		case *syntax.ProcSubst:
			substitutes = substitutes || n.Op == syntax.CmdOut
		}
	}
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

// takeItem turns each {} into a reference to a variable, so that an item is never shell text.
// Inside single quotes, where it is more likely awk's or Python's, only '{}' alone counts.
func (s *script) takeItem() error {
	if s.tree == nil {
		return errors.New("--each: the command is not valid shell")
	}
	const bare, quoted = "${" + itemVariable + "}", `"${` + itemVariable + `}"`
	edits := map[int][2]string{} // by offset: the old text and the new
	mark := func(parts []syntax.WordPart, replacement string) {
		for _, part := range parts {
			start, end := int(part.Pos().Offset()), int(part.End().Offset())
			_, literal := part.(*syntax.Lit)
			for at := start; at < min(end, len(s.text)); at++ {
				if _, done := edits[at]; !done && literal && strings.HasPrefix(s.text[at:], itemMark) {
					edits[at] = [2]string{itemMark, replacement}
				}
			}
			if _, single := part.(*syntax.SglQuoted); single && s.text[start:end] == "'{}'" {
				edits[start] = [2]string{"'{}'", quoted}
			}
		}
	}
	for node := range syntax.Preorder(s.tree) {
		switch n := node.(type) {
		case *syntax.Redirect:
			if n.Hdoc != nil {
				mark(n.Hdoc.Parts, bare)
			}
		case *syntax.DblQuoted:
			mark(n.Parts, bare)
		case *syntax.Word:
			mark(n.Parts, quoted)
		}
	}
	var source strings.Builder
	for at := 0; at < len(s.text); {
		edit, ok := edits[at]
		if !ok {
			edit = [2]string{s.text[at : at+1], s.text[at : at+1]}
		}
		source.WriteString(edit[1])
		at += len(edit[0])
	}
	if s.source = source.String(); !strings.Contains(s.source, itemVariable) && !strings.Contains(s.source, "QUERN_INPUT_FILE") {
		return fmt.Errorf("--each: put %s, outside single quotes, where the item goes", itemMark)
	}
	return nil
}

// unmask follows a pipeline. pipefail gives the status of the last program that failed,
// so one that was only cut off by SIGPIPE would hide a real failure before it.
const unmask = `
set -- "$?" "${PIPESTATUS[@]}"
if [ "$1" = 141 ]; then for status; do case $status in 0|141) ;; *) exit "$status";; esac; done; fi
exit "$1"`

func (s *script) command() *exec.Cmd {
	switch {
	case !s.shell.bash:
		return exec.Command(s.shell.path, "-c", s.source)
	case s.hasPipe && s.tree != nil:
		return exec.Command(s.shell.path, "-o", "pipefail", "-c", s.source+"\n"+unmask, "bash")
	}
	return exec.Command(s.shell.path, "-o", "pipefail", "-c", s.source, "bash")
}

func (s *script) succeeded(state *os.ProcessState) bool {
	return state.Success() || slices.Contains(s.okExit, state.ExitCode()) || process.BrokePipe(state) && !s.pipeGuards
}

// name is the command, short enough for a message.
func (s *script) name() string {
	const most = 60
	line, _, cut := strings.Cut(strings.TrimSpace(s.text), "\n")
	if runes := []rune(line); cut || len(runes) > most {
		return string(runes[:min(len(runes), most)]) + "..."
	}
	return line
}
