package hadoop

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/exec/process"
	"github.com/quern-mr/quern/internal/exec/subprocess"
	"github.com/quern-mr/quern/internal/exec/task"
	"github.com/quern-mr/quern/internal/face/command"
	"github.com/quern-mr/quern/internal/face/shell"
	"github.com/quern-mr/quern/internal/storage/store"
)

// splitWords divides a command as Hadoop does: at spaces outside quotes, and at each quote that opens or closes.
func splitWords(text string) (words []string) {
	var quote rune
	start := 0
	for i, r := range text {
		switch {
		case r == quote && r != 0:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote != 0 || r != ' ':
			continue
		}
		words, start = append(words, text[start:i]), i+1
	}
	return slices.DeleteFunc(append(words, text[start:]), func(word string) bool { return word == "" })
}

// A program is a mapper, a combiner or a reducer.
type program struct {
	*taskSetup
	name      string
	words     []string
	anyStatus bool
}

// newCommand returns a command that runs without a shell. A program that is named by the path of a side file is run
// under that file's name in the task's folder.
func (s *taskSetup) newCommand(text string, words []string, anyStatus bool) *command.Command {
	i := slices.IndexFunc(s.files, func(f sideFile) bool { return samePath(f.path, words[0]) })
	if i >= 0 && s.find(words[0]) == nil {
		words[0] = s.files[i].name
	}
	s.programs, s.words = append(s.programs, filepath.Clean(words[0])), append(s.words, words...)
	p := &program{s, shell.Name(text), words, anyStatus}
	return command.Direct(text, subprocess.Program{Name: p.name, Command: p.command, Judge: p.judge}, p.check)
}

var className = lazy.Regexp(`^([a-z_]\w*\.)+[A-Z][\w$]+$`)

func (p *program) check() error {
	name := p.words[0]
	if file := p.find(name); file != nil && file.remote() {
		return nil
	} else if file != nil {
		_, inside, _ := strings.Cut(filepath.Clean(name), "/")
		if name = filepath.Join(file.path, inside); inside == "" && isFile(name) {
			return p.checkInterpreter(name) // it will be given a run bit
		}
	}
	path, err := lookUp(".", name)
	switch {
	case err == nil:
		return p.checkInterpreter(path)
	case isFile(name):
		return shell.CannotRun(name, "it is not executable", "chmod +x "+name+", or give it to -files")
	case className().MatchString(name):
		return shell.CannotRun(name, "there is no such program, and a Java class is not supported", "")
	}
	return shell.CannotRun(name, "no such program among the job's files, in this folder or on the PATH", "")
}

// checkInterpreter checks a #! line, unless -cmdenv sets the PATH on which the interpreter will be looked up.
func (p *program) checkInterpreter(path string) error {
	if slices.ContainsFunc(p.variables, func(v string) bool { return strings.HasPrefix(v, "PATH=") }) {
		return nil
	}
	return shell.CheckInterpreter(path)
}

// lookUp tries the task's folder before the PATH.
func lookUp(dir, name string) (string, error) {
	if filepath.IsAbs(name) {
		return exec.LookPath(name)
	}
	path, err := exec.LookPath(dir + "/" + name)
	if err != nil && !strings.Contains(name, "/") {
		return exec.LookPath(name)
	}
	return path, err
}

func (p *program) command(a *task.Attempt) (*exec.Cmd, error) {
	dir, temporary, err := p.makeFolders(a)
	if err != nil {
		return nil, err
	}
	path, err := lookUp(dir, p.words[0])
	if err != nil {
		return nil, err
	}
	words := append([]string{path}, p.words[1:]...)
	if start, err := store.Head(path); err == nil && !strings.HasPrefix(start, "#!") && !strings.Contains(start, "\x00") {
		// Java runs text without a #! line through sh. A file that cannot be read is taken for a binary.
		words = append([]string{"/bin/sh"}, words...)
	}
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = dir
	cmd.Env, err = p.environment(a, dir, temporary)
	return cmd, err
}

// judge returns nil if the command succeeded. One that was killed has failed, even if any exit status is accepted.
func (p *program) judge(state *os.ProcessState, stderr string) *plan.Failure {
	if state.Success() || p.anyStatus && state.Exited() {
		return nil
	}
	failure := process.Explain(p.name, state)
	failure.Hint = cmp.Or(failure.Hint, p.hint(state, stderr))
	return &failure
}

func (p *program) hint(state *os.ProcessState, stderr string) string {
	isOperator := func(word string) bool { return slices.Contains([]string{"|", ">", "<", "&&", ";"}, word) }
	switch {
	case slices.ContainsFunc(p.words, isOperator):
		return "no shell reads the command; for a pipeline, write it as: bash -c '...'"
	case strings.Contains(stderr, "import: "):
		return "without a #! line, a script is run by sh"
	// Python follows the link to a script, and looks for modules beside its target.
	case len(p.files) > 0 && strings.Contains(stderr, "No module named"):
		return "give -files each module of your own, and add -cmdenv PYTHONPATH=."
	case len(p.files) > 0 && strings.Contains(stderr, "No such file"):
		return "the command runs in a folder of its own; give -files each file that it opens"
	case state.ExitCode() == 1 && stderr == "":
		return "if 1 only means that nothing matched, as with grep, add -D stream.non.zero.exit.is.failure=false"
	}
	return ""
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func samePath(a, b string) bool {
	a, errA := filepath.Abs(a)
	b, errB := filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}
