package launch

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/quern-mr/quern/internal/process"
)

// command prepares a client. It has a process group of its own, so that Ctrl-C cannot
// leave it unknown whether something was made.
func command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.SysProcAttr = process.DieWithParent(&syscall.SysProcAttr{Setpgid: true})
	cmd.WaitDelay = time.Second
	// These are the user's own filters, which would hide the job's nodes from it.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SQUEUE_") || strings.HasPrefix(variable, "SCANCEL_")
	})
	return cmd
}

// call runs a client to its end, and returns its standard output.
func call(ctx context.Context, input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	var stdout bytes.Buffer
	var stderr process.Excerpt
	cmd := command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := inOwnWords(cmd, cmd.Run(), &stderr); err != nil {
		return "", err
	}
	return stdout.String(), nil
}

func inOwnWords(cmd *exec.Cmd, err error, stderr *process.Excerpt) error {
	client := cmd.Args[0]
	switch said := stderr.Tail(); {
	case err == nil:
		return nil
	case said != "":
		return fmt.Errorf("%s: %s", client, strings.TrimPrefix(said, client+": "))
	}
	return fmt.Errorf("%s: %w", client, err)
}
