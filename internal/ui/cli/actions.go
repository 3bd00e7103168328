package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/quern-mr/quern/internal/cluster/mrpb"
	"github.com/quern-mr/quern/internal/cluster/node"
	"github.com/quern-mr/quern/internal/control/driver"
	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/control/resume"
	"github.com/quern-mr/quern/internal/exec/task"
	"github.com/quern-mr/quern/internal/exec/worker"
	"github.com/quern-mr/quern/internal/storage/output"
	"github.com/quern-mr/quern/internal/ui/human"
	"github.com/quern-mr/quern/internal/ui/status"
)

func (a *app) runJob(ctx context.Context, program task.Program, options driver.Options) error {
	stopShowing, err := a.showProgress(options, program.Again)
	if err != nil {
		return err
	}
	a.host.Explain = func(err error, s driver.Summary) status.Explanation { return a.explanation(err, options, s) }
	summary, err := driver.Run(ctx, program, options, a.host)
	stopShowing()
	if a.page != nil && summary.Reported {
		a.page.savedIn(options.Output)
	}
	for _, warning := range summary.Tally.Warnings {
		a.warn(warning)
	}
	switch {
	case errors.Is(err, syscall.EPIPE) && options.Output == "":
		return nil // its reader, such as head, has had enough
	case err != nil:
		return a.explain(err, options, summary)
	case program.Again:
		a.earlierSeconds += a.host.Tracker.Report().Seconds
		a.notice(a.describeRound(summary, options))
		return nil
	// Without an output folder or a summary, this is the only record of what was skipped.
	case summary.SkippedList != "" && a.quiet:
		a.print("skipped these records:\n" + summary.SkippedList)
	}
	if a.quiet && options.Limit > 0 && options.Output != "" { // the folder looks like any finished result
		a.warn(options.Output + " holds the result of a trial on the first " + human.Count(options.Limit, "record") +
			" of each source")
	}
	a.notice(a.describeSuccess(summary, options))
	return nil
}

func (a *app) work(ctx context.Context, program task.Program, spec *node.WorkerSpec) error {
	id, err := driver.WorkerProgramID(spec.Build)
	if err != nil {
		return err
	}
	err = worker.Run(ctx, worker.Config{
		Socket: spec.Socket, JoinFile: spec.JoinFile, Program: program, ProgramID: id, Store: a.host.Store,
		Name: &mrpb.WorkerName{Node: spec.Node, Number: spec.Number},
	})
	if errors.Is(err, worker.ErrJobFailed) || errors.Is(err, worker.ErrCoordinatorGone) ||
		errors.Is(err, worker.ErrRefused) {
		// The coordinator reports these, so that the user sees each only once.
		return nil
	}
	return err
}

// replay parses the command line that the journal holds, as the job's workers did.
func (a *app) replay(ctx context.Context, out, name string) error {
	work, err := output.WorkOf(out)
	if err != nil {
		return err
	}
	replay := &driver.Replay{Task: name}
	replay.Run, replay.Entries, err = resume.Read(a.host.Store, work)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(replay.Run.Args) == 0 {
		return fmt.Errorf("%s holds no unfinished job", out)
	} else if err != nil {
		return err
	}
	// The job may have run in a folder that only a pod had.
	if err := os.Chdir(replay.Run.Dir); errors.Is(err, fs.ErrNotExist) {
		a.print(fmt.Sprintf("the job ran in %s, which this machine lacks; taking its scripts from the current folder",
			replay.Run.Dir))
	} else if err != nil {
		return err
	}
	a.act = func(ctx context.Context, program task.Program, _ driver.Options) error {
		tally, err := replay.Do(ctx, program, a.host)
		if failure, ok := errors.AsType[*plan.Failure](err); ok {
			failure.Stderr = ""
			if failure.Blame == plan.MissingInput { // stderr went to the terminal as it came
				failure.Hint = "its shuffle files are gone, or on another machine; try the job here with --limit and another -o, " +
					"or keep them with a shared --scratch"
			}
			return WithDetails(fmt.Errorf("%s failed: %w", name, err))
		} else if err != nil {
			return err
		}
		a.print(fmt.Sprintf("%s succeeded on %s; run the job again to carry on",
			name, human.Count(tally.RecordsIn, "record")))
		return nil
	}
	a.oneJob = true
	return a.execute(ctx, replay.Run.Args[min(1+a.entry.Lead, len(replay.Run.Args)):])
}

// tuneWorker sets up Go's runtime for a worker that shares the machine with others. A worker has a small heap and a
// steady stream of short-lived input blocks. Call done when the work is over.
func tuneWorker(workers int) (done func()) {
	if os.Getenv("GOMAXPROCS") == "" {
		// With more than its share of the cores, it would wake a thread for each message and collection.
		runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0)/workers, 1))
	}
	// The ballast is never touched, so it takes no memory. The collector counts it as live, and so runs less often.
	ballast := make([]byte, 8<<20)
	return func() { runtime.KeepAlive(ballast) }
}

// delayFirstCollection lets the heap grow to 16 MiB, and not 4, before it is first collected. A small job then needs no
// collection at all.
func delayFirstCollection() {
	const usual = 100
	if set := debug.SetGCPercent(4 * usual); set != usual { // the user has chosen
		debug.SetGCPercent(set)
		return
	}
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
