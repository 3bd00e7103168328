package reads

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/watch"
)

// A worker hands its listener over a socket, and then sends requests there, in gob.
type (
	// A request has a task when an attempt begins. Without one, it asks for the finding of the attempt that has ended.
	request struct {
		Task *task
		// Lasting is true if the user's code outlives the attempt.
		Lasting bool
	}
	task struct {
		// Work and Publishes are copied from plan.Settings.
		Work      string
		Publishes bool
		// Inputs are the files of its split, and Item is true if that is an item of --each.
		Inputs []string
		Item   bool

		inputs map[string]bool // by absolute path
	}
	finding struct {
		plan.Trace
		Uses plan.Uses
		// Hindrance, if set, says how watching has kept a program from doing as it would.
		Hindrance   string
		RingRefused bool
		// Interrupted is true if a signal may have failed a call, which it could not have done unwatched.
		Interrupted bool
	}
)

// A Watcher watches the workers of one node.
type Watcher struct {
	watch       plan.Watch
	machine     *Machine
	environment *plan.Read
	// program is this executable, and previousFolder the one that a shell looks at as it starts.
	program, previousFolder string
	// logs are this process's standard output and error. They grow as the job runs, which is no change to its input.
	logs []fs.FileInfo
	// created has the names that tasks have made, which their listings leave out. Those then stay the same in a run.
	created  nameSet
	commands sync.Map // see commandAt

	restore   func()
	mu        sync.Mutex
	listeners []*watch.Listener
	err       error

	serving, listening sync.WaitGroup
}

// Options describe a Watcher.
type Options struct {
	Watch   plan.Watch
	Workers int
	// JoinFile is set if the job has other machines. The workers' reads of it do not count.
	JoinFile string
	// Skim spares reading all of each large library, of which a task may load gigabytes and use little. Such a library
	// then counts as changed if it is installed anew, or has another time on another machine.
	Skim bool
}

// NewWatcher takes the current folder for the job's.
func NewWatcher(o Options) (*Watcher, error) {
	machine, err := NewMachine()
	program, programErr := os.Executable()
	if err := errors.Join(err, programErr); err != nil {
		return nil, err
	}
	machine.rules.ignore(o.JoinFile)
	machine.skims = o.Skim
	var logs []fs.FileInfo
	for _, file := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := file.Stat(); err == nil { // else it is closed
			logs = append(logs, info)
		}
	}
	// Each listener needs a processor of its own.
	processors := runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + o.Workers)
	return &Watcher{
		watch: o.Watch, machine: machine, environment: environment(), program: program, logs: logs,
		previousFolder: os.Getenv("OLDPWD"), restore: func() { runtime.GOMAXPROCS(processors) },
	}, nil
}

// Start starts a worker, which must have no extra files.
func (w *Watcher) Start(worker *exec.Cmd) error {
	socket, workers, err := watch.Pair()
	if err != nil {
		return err
	}
	worker.ExtraFiles, worker.Env = []*os.File{workers}, append(worker.Env, variable+"="+modes[w.watch])
	if err := errors.Join(worker.Start(), workers.Close()); err != nil {
		return errors.Join(err, socket.Close())
	}
	r := &recorder{Watcher: w, worker: worker.Process.Pid, rules: w.machine.rules, notes: newNotes()}
	r.installed, r.libraryFolders = map[use]*plan.Read{}, map[string]string{}
	w.serve(&w.serving, func() error { return errors.Join(w.serveWorker(socket, r), socket.Close()) })
	return nil
}

func (w *Watcher) serve(group *sync.WaitGroup, work func() error) {
	group.Go(func() {
		err := work()
		w.mu.Lock()
		defer w.mu.Unlock()
		w.err = errors.Join(w.err, err)
	})
}

// serveWorker answers one worker's requests until it ends.
func (w *Watcher) serveWorker(socket *net.UnixConn, r *recorder) error {
	defer w.created.names.Clear() // the coordinator may never hear of what it made
	listener, err := watch.TakeOver(socket)
	refusal, refused := errors.AsType[watch.Refusal](err)
	if err == nil {
		w.listen(listener, r, socket)
	} else if !refused {
		return unlessGone(err)
	}
	requests, findings := gob.NewDecoder(socket), gob.NewEncoder(socket)
	for {
		var asked request
		if err := requests.Decode(&asked); err != nil {
			return unlessGone(err)
		}
		var found finding
		if asked.Task != nil {
			r.begin(*asked.Task)
		} else if found = r.end(asked.Lasting); refused {
			found.Blind = string(refusal)
		}
		if err := findings.Encode(found); err != nil {
			return unlessGone(err)
		}
	}
}

func unlessGone(err error) error {
	for _, gone := range []error{io.EOF, io.ErrUnexpectedEOF, syscall.EPIPE, syscall.ECONNRESET} {
		if errors.Is(err, gone) {
			return nil
		}
	}
	return fmt.Errorf("watch a worker: %w", err)
}

// listen goes on after the worker has ended, for any process that outlives it.
func (w *Watcher) listen(listener *watch.Listener, r *recorder, worker *net.UnixConn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.listeners = append(w.listeners, listener)
	w.serve(&w.listening, func() error {
		err := listener.Serve(r)
		if err != nil { // the calls of its processes fail from now on, so none of its attempts may count
			err = errors.Join(err, worker.CloseWrite())
		}
		return errors.Join(err, w.stop(listener))
	})
}

func (w *Watcher) stop(listener *watch.Listener) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	at := slices.Index(w.listeners, listener)
	if at < 0 {
		return nil
	}
	w.listeners = slices.Delete(w.listeners, at, at+1)
	return listener.Stop()
}

// Close stops watching. Call it once no worker is left.
func (w *Watcher) Close() (err error) {
	defer w.restore()
	w.serving.Wait()
	w.mu.Lock()
	left := slices.Clone(w.listeners)
	w.mu.Unlock()
	for _, listener := range left {
		err = errors.Join(err, w.stop(listener))
	}
	w.listening.Wait()
	return errors.Join(err, w.err)
}

// commandAt returns nil unless a program is the one that the PATH has under its name.
func (w *Watcher) commandAt(path string) *plan.Read {
	known, ok := w.commands.Load(path)
	if !ok {
		var command *plan.Read
		if found, _ := exec.LookPath(filepath.Base(path)); found != "" && w.machine.rules.absolute(found) == path {
			command = w.machine.command(filepath.Base(path))
		}
		known, _ = w.commands.LoadOrStore(path, command)
	}
	return known.(*plan.Read)
}
