// Package node keeps one machine's workers alive, tells the coordinator why each one ended,
// and deletes the shuffle files that nothing will read. On another machine than the
// coordinator's, it also serves those files.
package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/status"

	"github.com/quern-mr/quern/internal/cluster/mrpb"
	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/reads"
	"github.com/quern-mr/quern/internal/storage/store"
)

const (
	// exitGrace is how long workers have to end by themselves once the job is over.
	exitGrace  = time.Second
	pageLength = 1000
)

// A Config describes a node.
type Config struct {
	// Socket leads to the coordinator from its own machine.
	Socket string
	// JoinFile is set if the job has other machines.
	JoinFile string
	Workers  int
	// GPUs, if set, has the devices of each worker. See PlanWorkers.
	GPUs []string
	// Build and Args, with the program's name first, start a worker.
	Build Build
	Args  []string
	// Stderr receives what workers print.
	Stderr io.Writer
	Store  store.Store
	// Watch and Skim are those of reads.Options.
	Watch plan.Watch
	Skim  bool
}

type node struct {
	config Config
	id     int64
	over   context.Context
	// watcher is nil if nothing is watched.
	watcher *reads.Watcher

	mu         sync.Mutex
	stream     mrpb.Coordinator_SuperviseClient
	lastNumber int64
	kills      map[int64]context.CancelFunc
}

// Run is the coordinator's own node. It supervises workers until the job is over.
func Run(ctx context.Context, config Config) error {
	conn, err := mrpb.Dial(config.Socket)
	if err != nil {
		return err
	}
	_, err = supervise(ctx, mrpb.NewCoordinatorClient(conn), config, nil, nil)
	return errors.Join(err, conn.Close())
}

// supervise takes part in a job until the coordinator ends that or is lost. When it returns, no worker is left.
func supervise(ctx context.Context, coordinator mrpb.CoordinatorClient, config Config,
	remote *mrpb.NodeMessage_Remote, heldFiles [][]byte,
) (exit *mrpb.Exit, err error) {
	group, ctx := errgroup.WithContext(ctx)
	ctx, killAll := context.WithCancel(ctx)
	defer killAll()
	over, end := context.WithCancel(ctx)
	defer end()

	n := &node{config: config, over: over, kills: map[int64]context.CancelFunc{}}
	if config.Watch != plan.WatchNothing && config.Workers > 0 {
		options := reads.Options{Watch: config.Watch, Workers: config.Workers, JoinFile: config.JoinFile, Skim: config.Skim}
		if n.watcher, err = reads.NewWatcher(options); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, n.watcher.Close()) }()
	}
	if n.stream, err = coordinator.Supervise(ctx); err != nil {
		return nil, lost(err)
	}
	n.send(&mrpb.NodeMessage{Kind: &mrpb.NodeMessage_Enlist_{Enlist: &mrpb.NodeMessage_Enlist{Remote: remote}}})
	for page := range slices.Chunk(heldFiles, pageLength) {
		n.send(&mrpb.NodeMessage{Kind: &mrpb.NodeMessage_Holding_{Holding: &mrpb.NodeMessage_Holding{Paths: page}}})
	}
	if remote != nil {
		group.Go(n.sendHeartbeats)
	}
	exit, err = n.followOrders(func() {
		for slot := range config.Workers {
			group.Go(func() error { return n.keepWorker(ctx, slot) })
		}
	})
	end()
	defer time.AfterFunc(exitGrace, killAll).Stop()
	if workerErr := group.Wait(); workerErr != nil {
		return nil, workerErr // the cause of any error on the stream
	}
	return exit, err
}

var errLost = errors.New("lost the coordinator")

func lost(cause error) error { return fmt.Errorf("%w: %s", errLost, status.Convert(cause).Message()) }

func (n *node) sendHeartbeats() error {
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-n.over.Done():
			return nil
		case <-ticks:
			n.send(&mrpb.NodeMessage{Kind: &mrpb.NodeMessage_Alive_{Alive: &mrpb.NodeMessage_Alive{}}})
		}
	}
}

func (n *node) followOrders(startWorkers func()) (*mrpb.Exit, error) {
	for {
		order, err := n.stream.Recv()
		if err != nil {
			return nil, lost(err)
		}
		switch o := order.GetKind().(type) {
		case *mrpb.NodeOrder_Welcome:
			n.id = o.Welcome.GetNode()
			startWorkers()
		case *mrpb.NodeOrder_Kill_:
			n.kill(o.Kill.GetNumber())
		case *mrpb.NodeOrder_Delete_:
			for _, path := range o.Delete.GetPaths() {
				if err := n.config.Store.Remove(string(path)); err != nil {
					return nil, err
				}
			}
		case *mrpb.NodeOrder_Check:
			if err := n.check(o.Check.Plain()); err != nil {
				return nil, err
			}
		case *mrpb.NodeOrder_Dismiss_:
			return nil, fmt.Errorf("sent away: %s", o.Dismiss.GetCause())
		case *mrpb.NodeOrder_Exit:
			return o.Exit, nil
		}
	}
}

// check tells the coordinator the current state, on this machine, of the files and variables that tasks have read.
func (n *node) check(asked []*plan.Read) error {
	machine, err := reads.NewMachine()
	if err != nil {
		return err
	}
	for i, read := range asked {
		asked[i] = machine.Again(read)
	}
	n.send(&mrpb.NodeMessage{Kind: &mrpb.NodeMessage_Found{Found: mrpb.NewReads(asked)}})
	return nil
}

func (n *node) keepWorker(ctx context.Context, slot int) error {
	for n.over.Err() == nil {
		life, kill := context.WithCancel(ctx)
		n.mu.Lock()
		n.lastNumber++
		number := n.lastNumber
		n.kills[number] = kill
		n.mu.Unlock()
		n.send(&mrpb.NodeMessage{Kind: &mrpb.NodeMessage_Started_{Started: &mrpb.NodeMessage_Started{Number: number}}})

		cause, err := n.runWorker(life, number, slot)
		kill()
		// A node that is leaving blames no worker. gRPC may still send on a stream whose context has ended.
		if err != nil || ctx.Err() != nil {
			return err
		}
		// The exit is reported before the worker is forgotten, so that the true cause goes out before any that kill makes up.
		n.exited(number, cause)
		n.mu.Lock()
		delete(n.kills, number)
		n.mu.Unlock()
	}
	return nil
}

// kill ends a worker. If that has gone already, it reports the exit again: the worker's first message may have reached
// the coordinator after the news of its end.
func (n *node) kill(number int64) {
	n.mu.Lock()
	kill := n.kills[number]
	n.mu.Unlock()
	if kill != nil {
		kill()
	} else {
		n.exited(number, plan.Failure{Blame: plan.Machine, Message: "its worker went away"})
	}
}

func (n *node) exited(number int64, cause plan.Failure) {
	n.send(&mrpb.NodeMessage{
		Kind: &mrpb.NodeMessage_Exited_{Exited: &mrpb.NodeMessage_Exited{Number: number, Cause: mrpb.NewFailure(cause)}},
	})
}

func (n *node) send(message *mrpb.NodeMessage) {
	n.mu.Lock()
	defer n.mu.Unlock()
	_ = n.stream.Send(message) // an error ends the stream, and Recv returns its cause
}
