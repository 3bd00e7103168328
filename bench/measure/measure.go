// Package measure runs commands and reports their time and memory.
// It knows nothing of what they compute.
package measure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"time"
)

// Usage is what one run cost. Memory is resident bytes, and zero where there is no /proc.
type Usage struct {
	Wall time.Duration
	// CPU is the user and system time of the commands and of the descendants that they waited for.
	CPU time.Duration
	// LargestProcess is the peak of the process that grew most.
	LargestProcess int64
	// AllProcesses is the peak of the sum over the commands and their descendants.
	AllProcesses int64
}

// Run starts the commands together in dir, and measures from the first start to the last exit.
// When one of them fails, it stops the others.
func Run(ctx context.Context, dir string, commands ...[]string) (Usage, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	var started []*process
	var pids []int
	begin := time.Now()
	for _, args := range commands {
		p, err := start(ctx, dir, args)
		if err != nil {
			stop(err)
			break
		}
		started, pids = append(started, p), append(pids, p.cmd.Process.Pid)
	}
	stopSampling := sampleMemory(pids)
	exits := make(chan error)
	for _, p := range started {
		go func() { exits <- p.wait() }()
	}
	for range started {
		if err := <-exits; err != nil {
			stop(err)
		}
	}
	usage := Usage{Wall: time.Since(begin)}
	peaks, err := stopSampling()
	if err := errors.Join(context.Cause(ctx), err); err != nil {
		return Usage{}, err
	}
	for _, p := range started {
		state := p.cmd.ProcessState
		usage.CPU += state.UserTime() + state.SystemTime()
		peaks.addExited(state)
	}
	usage.LargestProcess, usage.AllProcesses = peaks.largest, max(peaks.together, peaks.largest)
	return usage, nil
}

type process struct {
	cmd    *exec.Cmd
	output bytes.Buffer
}

func start(ctx context.Context, dir string, args []string) (*process, error) {
	p := &process{cmd: exec.CommandContext(ctx, args[0], args[1:]...)}
	p.cmd.Dir = dir
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	// A group of its own lets one signal end a whole pipeline.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.cmd.Cancel = func() error { return syscall.Kill(-p.cmd.Process.Pid, syscall.SIGTERM) }
	p.cmd.WaitDelay = 10 * time.Second
	return p, p.cmd.Start()
}

func (p *process) wait() error {
	err := p.cmd.Wait()
	if err == nil {
		return nil
	}
	const shown = 2000
	output := p.output.Bytes()
	return fmt.Errorf("%s: %w\n%s", p.cmd, err, output[max(0, len(output)-shown):])
}
