package script

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/process"
	"github.com/quern-mr/quern/internal/exec/reads"
)

const (
	// channelVariable tells an interpreter that the engine has started which descriptors to read and to write, and
	// which is the shared file.
	channelVariable = "QUERN_CHANNEL"
	// parentVariable tells the same to an engine that a script has started. It also names a third descriptor, which the
	// script closes to stop the job.
	parentVariable = "QUERN_PARENT"
	// inputVariable names a file that each interpreter gets as its standard input.
	inputVariable = "QUERN_SCRIPT_INPUT"

	// sameHashes gives Python's sets one order in all processes.
	sameHashes = "PYTHONHASHSEED=0"
	// briefSpin has numpy's idle threads spin for 2^20 cycles before they sleep, unless the user has set it. They would
	// otherwise take a tenth of a second from the other workers, on every core, as soon as numpy is imported.
	briefSpin = "OPENBLAS_THREAD_TIMEOUT=20"
)

// An interpreter is a process that runs the script.
type interpreter struct {
	*channel
	isSetUp bool
	// The next four fields are nil if the interpreter is this process's parent.
	reaper  *process.Reaper
	exited  chan struct{}
	state   *os.ProcessState
	printed *transcript
	// stop closes the channel, and ends the interpreter unless it is the parent. Any goroutine may call it, at any time.
	stop func() error
}

// connectToParent returns the interpreter that has started this process, or nil if none has.
func connectToParent() (_ *interpreter, lifeline io.Reader, err error) {
	value, ok := os.LookupEnv(parentVariable)
	if !ok {
		return nil, nil, nil
	}
	var descriptors [3]int
	if _, err := fmt.Sscanf(value, "%d,%d,%d", &descriptors[0], &descriptors[1], &descriptors[2]); err != nil {
		return nil, nil, fmt.Errorf("%s=%s: %w", parentVariable, value, err)
	}
	var files [3]*os.File
	for i, fd := range descriptors {
		syscall.CloseOnExec(fd)
		err = errors.Join(err, syscall.SetNonblock(fd, true)) // so that closing it ends a read
		files[i] = os.NewFile(uintptr(fd), parentVariable)
	}
	parent := &interpreter{channel: newChannel(files[0], files[1], nil)}
	parent.stop = sync.OnceValue(parent.close)
	return parent, files[2], errors.Join(err, os.Unsetenv(parentVariable))
}

// findInterpreter falls back on the PATH, since a node may have the same interpreter in another folder.
func findInterpreter(path string) (string, error) {
	found, err := exec.LookPath(path)
	if err != nil {
		if found, otherErr := exec.LookPath(filepath.Base(path)); otherErr == nil {
			return found, nil
		}
	}
	return found, err
}

func startInterpreter(program string, args []string) (p *interpreter, err error) {
	if program, err = findInterpreter(program); err != nil {
		return nil, err
	}
	input, err := os.Open(cmp.Or(os.Getenv(inputVariable), os.DevNull))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, input.Close()) }()
	in, theirOut, err := process.Pipe()
	if err != nil {
		return nil, err
	}
	theirIn, out, err := process.Pipe()
	if err != nil {
		return nil, errors.Join(err, in.Close(), theirOut.Close())
	}
	printed, theirMessages, err := newTranscript()
	if err != nil {
		return nil, errors.Join(err, in.Close(), theirOut.Close(), theirIn.Close(), out.Close())
	}
	p = &interpreter{channel: newChannel(in, out, openSharedFile()), exited: make(chan struct{}), printed: printed}
	p.awaited = append(p.awaited, printed.pipe)
	cmd := exec.Command(program, args...)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	descriptors := "3,4"
	if p.shared != nil {
		cmd.ExtraFiles, descriptors = append(cmd.ExtraFiles, p.shared.file), "3,4,5"
	}
	cmd.Env = slices.Concat([]string{briefSpin}, os.Environ(), []string{channelVariable + "=" + descriptors, sameHashes})
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, theirMessages, theirMessages
	if p.reaper, err = process.StartReaper(); err == nil {
		p.reaper.Adopt(cmd)
		if err = reads.StartLasting(cmd); err != nil {
			err = errors.Join(err, p.reaper.End())
		}
	}
	if err = errors.Join(err, theirIn.Close(), theirOut.Close(), theirMessages.Close()); err != nil {
		return nil, errors.Join(err, p.close(), printed.close())
	}
	p.stop = sync.OnceValue(p.end)
	go func() {
		_ = process.Wait(cmd) // cmd.ProcessState says more than this error
		p.state = cmd.ProcessState
		close(p.exited)
		// A child may hold the pipe open; this fails only if the channel is closed.
		_ = p.in.SetReadDeadline(time.Now().Add(time.Second))
	}()
	return p, nil
}

// end gives the interpreter a moment to exit by itself, which spares the reaper a search or two.
func (p *interpreter) end() error {
	const moment = 10 * time.Millisecond
	err := p.close()
	select {
	case <-p.exited:
	case <-time.After(moment):
	}
	return errors.Join(err, p.reaper.End(), p.printed.close())
}

// addPrinted adds to a task's failure what the interpreter has printed since the previous task ended.
func (p *interpreter) addPrinted(err error) {
	if p.printed == nil {
		return
	}
	printed := p.printed.take()
	if failure, ok := errors.AsType[*plan.Failure](err); ok && failure.Blame == plan.UserCode {
		failure.Stderr = cmp.Or(failure.Stderr, printed)
	}
}

// explain ends an interpreter whose channel has failed. If it has exited, the error has its status and its last output.
func (p *interpreter) explain(cause error) error {
	if p.exited == nil || !errors.Is(cause, errGone) {
		return errors.Join(cause, p.stop())
	}
	select {
	case <-p.exited:
	case <-time.After(3 * time.Second):
		failure := &plan.Failure{Blame: plan.UserCode, Message: "the script closed its descriptors to the engine"}
		return errors.Join(failure, p.stop())
	}
	failure := process.Explain("the interpreter", p.state)
	failure.Stderr = p.printed.take()
	return errors.Join(&failure, p.stop())
}
