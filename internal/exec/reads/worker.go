package reads

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/watch"
)

// variable tells a worker that its node watches it, through the socket at descriptor 3.
const variable, socketDescriptor = "QUERN_WATCH", 3

// modes are the variable's values. handedOver is its value in a worker that has started itself again.
var modes = map[plan.Watch]string{plan.WatchChildren: "children", plan.WatchWorkers: "all"}

const handedOver = "handed over"

// A client is a worker's side of a Watcher. A filter belongs to the process, so there is only this one.
type client struct {
	// onFiltered runs a function on a thread that has the seccomp filter.
	onFiltered func(func())
	requests   *gob.Encoder
	findings   *gob.Decoder

	lasting bool
	// paused has commands start unwatched. interrupted has the stages in which watching has spoiled an attempt.
	paused      bool
	interrupted map[int]bool
	// started is true once the current attempt has started a watched process.
	started bool
	// texts has the shell's texts that have been run, each as askForReports changes it.
	texts map[string]string
}

// thisWorker returns nil if the process is not watched.
var thisWorker = func() (*client, error) { return nil, nil }

// A worker that has the user's code in it starts itself again under the filter, which all its threads then have. That
// is done here, so that it sees what the user's packages read as they are initialised.
func init() {
	mode, watched := os.LookupEnv(variable)
	if !watched {
		return
	}
	err := os.Unsetenv(variable)
	if mode == modes[plan.WatchWorkers] && err == nil {
		err = startAgain()
	}
	syscall.CloseOnExec(socketDescriptor)
	thisWorker = sync.OnceValues(func() (*client, error) {
		if err != nil {
			return nil, err
		}
		return connect(mode == modes[plan.WatchChildren])
	})
}

// startAgain returns only if the process cannot be watched.
func startAgain() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if installed, err := watch.HandOver(socketDescriptor); !installed || err != nil { // init is locked to its thread
		return err
	}
	return os.NewSyscallError("execve", syscall.Exec(program, os.Args, append(os.Environ(), variable+"="+handedOver)))
}

func connect(onlyChildren bool) (c *client, err error) {
	c = &client{onFiltered: func(f func()) { f() }, lasting: !onlyChildren}
	c.interrupted, c.texts = map[int]bool{}, map[string]string{}
	if onlyChildren {
		c.onFiltered = newThread()
		c.onFiltered(func() { _, err = watch.HandOver(socketDescriptor) })
	}
	socket, connErr := watch.Conn(socketDescriptor)
	c.requests, c.findings = gob.NewEncoder(socket), gob.NewDecoder(socket)
	return c, errors.Join(err, connErr)
}

// newThread returns what runs functions on a thread that does nothing else.
func newThread() func(func()) {
	work := make(chan func())
	go func() {
		runtime.LockOSThread()
		for f := range work {
			f()
		}
	}()
	return func(f func()) {
		done := make(chan struct{})
		work <- func() { f(); close(done) }
		<-done
	}
}

// Watched is true in a worker whose node watches it.
func Watched() bool {
	c, err := thisWorker()
	return c != nil || err != nil
}

// Start starts a process with the user's code, which ends with the attempt.
func Start(cmd *exec.Cmd) error {
	c, err := thisWorker()
	switch {
	case err != nil:
		return fmt.Errorf("watch what is read: %w", err)
	case c == nil || c.paused:
		return cmd.Start()
	}
	c.askForReports(cmd)
	c.started = true
	c.onFiltered(func() { err = cmd.Start() })
	return err
}

// StartLasting starts an interpreter, which serves many attempts.
func StartLasting(cmd *exec.Cmd) error {
	if c, _ := thisWorker(); c != nil { // Start returns the error
		c.lasting = true
	}
	return Start(cmd)
}

// An Attempt is what watching needs to know of one.
type Attempt struct {
	plan.Assignment
	Stage    plan.Stage
	Settings plan.Settings
}

// A Run runs an attempt from its start. It may be called again after it has returned.
type Run func() (*plan.Result, *plan.Failure)

// Observe runs an attempt, and returns its outcome with what was seen. There is no trace if this worker is not watched.
func Observe(a Attempt, run Run) (*plan.Result, *plan.Failure, *plan.Trace) {
	c, err := thisWorker()
	if c == nil && err == nil {
		result, failure := run()
		return result, failure, nil
	}
	if err == nil {
		err = c.begin(a)
	}
	if err != nil {
		return nil, lostWatcher(err), nil
	}
	result, failure := run()
	if c.started && !c.lasting && blamesRecord(a, failure) {
		result, failure = c.tryUnwatched(run)
	}
	found, err := c.end()
	switch {
	case err != nil:
		return nil, lostWatcher(err), nil
	case found.Interrupted:
		c.interrupted[a.Task.Stage], result = true, nil
		failure = &plan.Failure{
			Blame: plan.Machine, Hint: "add --no-watch",
			Message: "a signal came while a call on a file was being watched, and may have made it fail",
		}
	case failure != nil:
		explain(failure, found, c.lasting && blamesRecord(a, failure))
	default:
		result.Uses |= found.Uses
	}
	return result, failure, &found.Trace
}

func lostWatcher(err error) *plan.Failure {
	return &plan.Failure{Blame: plan.Machine, Message: "watch what is read: " + err.Error(), Hint: "add --no-watch"}
}

// blamesRecord is true of a failure after which --skip-bad would set records aside.
func blamesRecord(a Attempt, failure *plan.Failure) bool {
	if failure == nil || failure.Blame != plan.UserCode || a.Trial == nil {
		return false
	}
	return a.Trial.End-a.Trial.First == 1 || a.Sweep != nil && a.Sweep.Only != nil
}

// tryUnwatched repeats a trial that has failed, so that no record is blamed for what watching does to a command.
func (c *client) tryUnwatched(run Run) (*plan.Result, *plan.Failure) {
	c.paused = true
	result, failure := run()
	if c.paused = false; failure != nil {
		return result, failure
	}
	if result, failure = run(); failure != nil && failure.Blame == plan.UserCode { // else the first failure was chance
		failure.Blame, failure.Hint = plan.Permanent, "it fails only while it is watched; add --no-watch"
	}
	return result, failure
}

// explain adds to a failure how watching may have caused it. A process that serves many tasks cannot be tried
// unwatched, so if one that watching has hindered is about to blame a record, the job ends instead.
func explain(failure *plan.Failure, found finding, untried bool) {
	switch {
	case found.Hindrance != "" && failure.Blame == plan.UserCode:
		failure.Blame, failure.Hint = plan.Permanent, found.Hindrance+"; add --no-watch"
	case found.RingRefused && (failure.Hint == "" || untried):
		failure.Hint = "a program that is watched has no io_uring; if this one needs that, add --no-watch"
		if untried {
			failure.Blame = plan.Permanent
		}
	}
}

func (c *client) begin(a Attempt) error {
	const watchedTries = 2
	c.paused = !c.lasting && c.interrupted[a.Task.Stage] && a.Try >= watchedTries
	c.started = false
	t := &task{Work: a.Settings.Work, Publishes: a.Settings.Publishes}
	t.Item = a.Stage.Source != nil && a.Stage.Source.Format == plan.Items
	if t.Item || c.lasting {
		for _, segment := range a.Split {
			t.Inputs = append(t.Inputs, segment.File.Path)
		}
	}
	_, err := c.ask(request{Task: t})
	return err
}

func (c *client) end() (finding, error) {
	// A call that was withdrawn shows only when another follows. What this one finds is of no account.
	c.onFiltered(func() { _ = syscall.Access("/proc", 0) })
	found, err := c.ask(request{Lasting: c.lasting})
	if c.paused {
		found.Blind = "its signals kept interrupting the calls that were watched"
	}
	return found, err
}

func (c *client) ask(asked request) (found finding, err error) {
	if err = c.requests.Encode(asked); err == nil {
		err = c.findings.Decode(&found)
	}
	return found, err
}
