package command

import (
	"os"
	"os/exec"

	"github.com/quern-mr/quern/internal/task"
)

// A Starter takes the shell's place for one command.
type Starter interface {
	// Check says why the command cannot start. It is called before any task is.
	Check() error
	// Command returns the process to start. Its Env is added to that of every command.
	Command(*task.Attempt) (*exec.Cmd, error)
	// Accepts is true if the command ended well. If it did not, Hint may have the next thing to try.
	Accepts(*os.ProcessState) bool
	Hint(state *os.ProcessState, stderr string) string
}

// Direct returns a command that runs without a shell.
func Direct(text string, starter Starter) *Script {
	return &Script{text: text, source: text, starter: starter}
}

// Filter passes records through the command. If there are none, it is started only if evenIfEmpty is set.
func (s *Script) Filter(a *task.Attempt, in Stream, evenIfEmpty bool) Stream {
	return invocation{script: s, evenIfEmpty: evenIfEmpty}.filter(a, in)
}
