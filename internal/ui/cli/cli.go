// Package cli is the command line that all jobs share: flags, subcommands, messages and exit status.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/quern-mr/quern/internal/cluster/launch"
	"github.com/quern-mr/quern/internal/cluster/node"
	"github.com/quern-mr/quern/internal/control/driver"
	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/task"
	"github.com/quern-mr/quern/internal/step/parts"
	"github.com/quern-mr/quern/internal/storage/store"
	"github.com/quern-mr/quern/internal/storage/store/s3"
	"github.com/quern-mr/quern/internal/ui/console"
	"github.com/quern-mr/quern/internal/ui/human"
)

// A Face is one way to describe a job.
type Face struct {
	// Name is its subcommand. Without one, the program itself is the job.
	Name           string
	Short, Example string
	// Help replaces the usual text about INPUT, for a face that names its input in another way.
	Help string
	// Arguments names the arguments of a face that has its own Help.
	Arguments string
	// Common names the flags that most of its jobs need, which its help shows first.
	Common []string
	// Flags declares its own flags, beside those of every job.
	Flags func(*pflag.FlagSet) error
	// Build makes the program, once the flags are parsed. It may adjust the options;
	// given says whether the command line has a flag, even with its default value.
	Build func(options *driver.Options, given func(flag string) bool) (task.Program, error)
}

// An Entry says how a program was started, if that was for a script.
type Entry struct {
	// Name is the script's, and Command is what the user typed to start it.
	Name, Command string
	// Lead is the number of arguments between the program's name and the script's own arguments.
	Lead int
	// Lifeline, if set, is a pipe from the script. The job is interrupted when that pipe closes.
	Lifeline io.Reader
}

// A UsageError is a mistake in the command line.
type UsageError struct{ error }

// Usagef returns a UsageError.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// AsUsage marks the errors of planning, now and once the input has been seen, as mistakes in the command line.
func AsUsage(program task.Program, err error) (task.Program, error) {
	if err != nil {
		return program, UsageError{WithDetails(err)}
	}
	if replan := program.Replan; replan != nil {
		program.Replan = func(probes []plan.Probe) (task.Program, error) { return AsUsage(replan(probes)) }
	}
	return program, nil
}

var errInterrupted = errors.New("interrupted")

// An app is one use of a program's command line.
type app struct {
	name  string
	entry Entry
	short string
	// subcommand is the one that the command line names, if any.
	subcommand string
	faces      []Face
	host       driver.Host
	view
	console *console.Console
	// placement has the flags that say where the job runs.
	placement placement
	// shape has --part-size, --keep-names and --shuffle.
	shape parts.Options
	// act does something with the job that the command line describes: it runs it, works for it, or replays a task.
	act func(context.Context, task.Program, driver.Options) error
	// oneJob is true in a worker or a replay. Those take part in one round only, even if the job is a loop.
	oneJob bool
}

func newApp(entry Entry, short string, faces []Face) *app {
	entry.Command = cmp.Or(entry.Command, human.ShellWord(os.Args[0]))
	a := &app{
		name: cmp.Or(entry.Name, filepath.Base(os.Args[0])), entry: entry, short: short, faces: faces,
		console: console.New(os.Stderr),
	}
	a.host = driver.Host{
		Args: os.Args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: a.console, Notice: a.notice, Warn: a.warn,
	}
	a.host.Store = withObjects(store.Local{}, a.notice)
	a.act = a.placeJob
	return a
}

// Main runs the command line of this process, and returns its exit status.
func Main(short string, faces ...Face) int { return MainFrom(Entry{}, short, faces...) }

// MainFrom is Main for a script.
func MainFrom(entry Entry, short string, faces ...Face) int {
	delayFirstCollection()
	a := newApp(entry, short, faces)
	spec, err := node.ReadWorkerSpec()
	if err != nil {
		return a.exitStatus(err)
	}
	ctx, interrupt := context.WithCancelCause(context.Background())
	defer interrupt(nil)
	if entry.Lifeline != nil {
		go func() {
			_, _ = io.Copy(io.Discard, entry.Lifeline) // an error ends it as well
			interrupt(errInterrupted)
		}()
	}
	if a.oneJob = spec != nil; a.oneJob {
		a.act = func(ctx context.Context, program task.Program, _ driver.Options) error {
			defer tuneWorker(spec.Workers)()
			return a.work(ctx, program, spec)
		}
	} else {
		defer onInterrupt(func() { interrupt(errInterrupted) })()
	}
	return a.exitStatus(a.execute(ctx, os.Args[1+entry.Lead:]))
}

// Run runs a job inside this process, one task at a time, and prints nothing but its results.
func Run(ctx context.Context, face Face, s store.Store, args []string) error {
	a := newApp(Entry{}, "", []Face{face})
	a.host.Notice, a.host.Warn = func(string) {}, func(string) {}
	a.host.Store = withObjects(s, a.host.Notice)
	a.host.Args = append([]string{a.name}, args...)
	a.act = func(ctx context.Context, program task.Program, options driver.Options) error {
		options.Sequential = true
		if err := CheckRules(gpuRules(options)); err != nil {
			return err
		}
		// Nothing can watch what this process reads, so earlier work is kept only if a flag asks for that.
		options.Fresh = options.Fresh || !options.NoWatch && !options.KeepFinished
		summary, err := driver.Run(ctx, program, options, a.host)
		return a.explain(err, options, summary)
	}
	return a.execute(ctx, args)
}

// onInterrupt calls stop at the first Ctrl-C, SIGTERM or SIGHUP. A second ends the process at once.
func onInterrupt(stop func()) (undo func()) {
	// With SIGPIPE caught, a closed standard output is an error, and the job can still clean up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, undo := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() {
		stop()
		// timeout(1) signals a process and then its group. The pause keeps that from counting as a second signal.
		time.Sleep(250 * time.Millisecond)
		undo()
	})
	return undo
}

func (a *app) exitStatus(err error) int {
	_, usage := errors.AsType[UsageError](err)
	remote, alreadyReported := errors.AsType[launch.ExitError](err)
	switch {
	case err == nil:
		return 0
	case alreadyReported:
		return remote.Status
	case usage:
		a.print(fmt.Sprintf("%v\n  see     %s --help", err, strings.TrimSpace(a.name+" "+a.subcommand)))
		return 2
	case errors.Is(err, errInterrupted):
		a.print(err.Error())
		return 130
	}
	a.print(err.Error())
	return 1
}

// withObjects adds S3 to a store of files.
func withObjects(files store.Store, notice func(string)) store.Store {
	return store.Mixed{Files: files, Objects: s3.New(notice)}
}
