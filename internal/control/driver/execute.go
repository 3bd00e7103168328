package driver

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/quern-mr/quern/internal/cluster/node"
	"github.com/quern-mr/quern/internal/control/coordinator"
	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/control/schedule"
	"github.com/quern-mr/quern/internal/exec/process"
	"github.com/quern-mr/quern/internal/exec/task"
	"github.com/quern-mr/quern/internal/exec/worker"
	"github.com/quern-mr/quern/internal/storage/input"
	"github.com/quern-mr/quern/internal/storage/spool"
)

const (
	maxLosses = 10
	// leastStartLimit is how long any worker may take to start.
	leastStartLimit = 10 * time.Second
)

// Patience is how long a worker may be silent, and an attempt run before it can get a backup. Only tests change it.
var Patience = 10 * time.Second

var processStart = time.Now()

// execute runs the tasks, on a coordinator and a node in this process.
func (r *run) execute(ctx context.Context, kept []plan.Kept) (outcome coordinator.Outcome, err error) {
	build, err := thisBuild()
	if err == nil && !r.Idle {
		err = task.CheckMemory(r.record.Settings.Memory)
	}
	if err != nil {
		return outcome, err
	}
	listener, err := listenPrivately()
	if err != nil {
		return outcome, err
	}
	socket := listener.Addr().String()
	defer func() { err = errors.Join(err, os.RemoveAll(filepath.Dir(socket))) }()

	spooler := spool.New(spool.Config{
		Store: r.host.Store, Job: r.program.Job, Layout: r.record.Layout, Settings: r.record.Settings,
		Compress: r.nodes != nil, Notice: r.host.Notice,
	})
	defer func() { err = errors.Join(err, spooler.Close()) }()
	if err := spooler.Keep(kept); err != nil {
		return outcome, errors.Join(err, listener.Close())
	}
	if !r.Sequential && r.nodes == nil && !spooler.HasWork() {
		// This process only answers messages now, and each idle thread that one wakes takes time from a worker.
		const workersPerThread = 16
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(min(1+r.Workers/workersPerThread, runtime.GOMAXPROCS(0))))
	}
	forecast := newForecast(r.program.Job, &r.record, kept, r.host.Notice)
	run := coordinator.Config{
		Job: r.program.Job, PlanDigest: r.outline.Job.Digest(), Layout: r.record.Layout, Settings: r.record.Settings,
		Policy: r.policy(), Program: build.ID, Identity: r.outline.Identity, Run: r.id, Kept: kept, Notice: r.host.Notice,
		Tracker: r.host.Tracker, Profile: r.profiles.add,
		// A worker's main repeats what ours did, and so may take as long.
		StartLimit: leastStartLimit + 4*time.Since(processStart) + r.outline.Startup,
		Spooler:    spooler, Examine: r.examine,
		Verify: r.history.verify,
		Won: func(won schedule.Won) error {
			if r.nodes == nil && r.Limit == 0 { // nodes have disks of their own
				forecast.add(won.Task, won.Result)
			}
			won.Result.Extent = spooler.Extent(won.Task)
			return r.history.accept(won)
		},
	}
	if r.history.ledger != nil {
		run.Recall = func(stage int) ([]plan.Kept, error) {
			kept, err := r.history.recall(stage)
			return kept, errors.Join(err, spooler.Keep(kept))
		}
	}
	config := node.Config{Socket: socket, Build: build, Args: r.host.Args, Stderr: r.host.Stderr, Store: r.host.Store}
	config.Watch, config.Skim = r.watchOf(r.outline), !r.Update && r.nodes == nil
	if r.nodes != nil {
		run.RemoteAccess, err = r.nodes.admit(&r.record, slices.Concat(r.inputs.files...), r.id, config.Watch)
		if err != nil {
			return outcome, errors.Join(err, listener.Close())
		}
		run.Settings.CompressShuffle, config.JoinFile = true, r.nodes.joinFile
	}
	c := coordinator.Start(run, listener)
	defer c.Close()

	var helpers sync.WaitGroup
	defer helpers.Wait()
	start := func(helper func(context.Context) error) {
		helpers.Go(func() {
			if err := helper(context.WithoutCancel(ctx)); err != nil { // they end when the coordinator says so
				c.Abort(err)
			}
		})
	}
	config.Workers, config.GPUs = min(r.Workers, r.widestStage()), r.gpus
	inProcess := r.Sequential || r.isTiny()
	if inProcess || r.Idle {
		config.Workers = 0
	}
	if inProcess {
		start(func(ctx context.Context) error {
			defer process.TrapExit()()
			return worker.Run(ctx, worker.Config{Socket: socket, Program: r.outline, ProgramID: build.ID, Store: r.host.Store})
		})
	}
	start(func(ctx context.Context) error { return node.Run(ctx, config) })
	if r.Launch != nil {
		defer r.nodes.launch(ctx, c)()
	}
	return c.Wait(ctx)
}

// isTiny is true of a job that would take less time than a worker takes to start, and has no code that could crash one.
func (r *run) isTiny() bool {
	const mostBytes = 1 << 20
	return r.program.BuiltIn && r.nodes == nil && r.widestStage() == 1 &&
		input.Weight(slices.Concat(r.inputs.files...)...) <= mostBytes
}

func (r *run) widestStage() (tasks int) {
	for _, n := range r.record.Settings.Tasks {
		tasks = max(tasks, n)
	}
	return tasks
}

func (r *run) policy() schedule.Policy {
	policy := schedule.Policy{
		MaxFailures: r.Attempts, MaxLosses: maxLosses, SkipBad: r.SkipBad, SkipBadFiles: r.SkipBadFiles - len(r.inputs.bad),
	}
	policy.Linger = r.Linger
	if !r.Sequential { // a debugger may stop it for any time, and nothing could replace it
		policy.Silence, policy.Stall, policy.Backups, policy.EarliestBackup = Patience, r.TaskTimeout, !r.NoBackups, Patience
	}
	return policy
}

// listenPrivately listens on a Unix socket in a new folder that only this user can enter.
func listenPrivately() (net.Listener, error) {
	const longestBase = 70 // a socket's whole path must fit in 104 bytes
	base := os.TempDir()
	if len(base) > longestBase || !filepath.IsAbs(base) {
		base = "/tmp"
	}
	dir, err := os.MkdirTemp(base, "quern-")
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	return listener, nil
}
