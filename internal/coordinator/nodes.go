package coordinator

import (
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/quern-mr/quern/internal/mrpb"
	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/schedule"
)

// maxStillborn is how many workers in a row may end before they say hello.
const maxStillborn = 20

type node struct {
	id       schedule.NodeID
	orders   *mailbox[*mrpb.NodeOrder]
	workers  map[int64]*worker
	starting map[int64]time.Duration // since when
}

// Supervise implements the contract.
func (c *Coordinator) Supervise(stream mrpb.Coordinator_SuperviseServer) error {
	n := &node{orders: newMailbox[*mrpb.NodeOrder](), workers: map[int64]*worker{}, starting: map[int64]time.Duration{}}
	admitted := false
	c.event(func() {
		c.lastID++
		n.id, admitted = schedule.NodeID(c.lastID), true
		c.nodes[n.id] = n
		n.orders.put(&mrpb.NodeOrder{Kind: &mrpb.NodeOrder_Welcome{Welcome: &mrpb.NodeOrder_NodeWelcome{Node: int64(n.id)}}})
	})
	if !admitted {
		return stream.Send(c.nodeExit())
	}
	defer c.event(func() {
		delete(c.nodes, n.id)
		for _, w := range n.workers {
			delete(c.workers, w.id)
		}
		c.scheduler.NodeLost(n.id)
	})
	return serve(stream.Context(), n.orders, stream.Send, stream.Recv, func(message *mrpb.NodeMessage) error {
		switch m := message.GetKind().(type) {
		case *mrpb.NodeMessage_Started_:
			c.event(func() { c.started(n, m.Started.GetNumber()) })
		case *mrpb.NodeMessage_Exited_:
			c.event(func() { c.exited(n, m.Exited.GetNumber(), m.Exited.GetCause().Plain()) })
		default:
			return status.Errorf(codes.InvalidArgument, "unexpected message %T", m)
		}
		return nil
	})
}

func (c *Coordinator) nodeExit() *mrpb.NodeOrder {
	return &mrpb.NodeOrder{Kind: &mrpb.NodeOrder_Exit{Exit: c.exit}}
}

// started may come after the worker's own hello, which travels on another connection.
func (c *Coordinator) started(n *node, number int64) {
	if n.workers[number] == nil {
		n.starting[number] = c.clock.now()
	}
}

func (c *Coordinator) exited(n *node, number int64, cause plan.Failure) {
	if w := n.workers[number]; w != nil {
		delete(n.workers, number)
		c.forget(w, cause)
		return
	}
	if _, ok := n.starting[number]; !ok {
		return
	}
	delete(n.starting, number)
	if c.stillborn++; c.stillborn == maxStillborn {
		cause.Message, cause.Hint = "workers end before they can take a task: "+cause.Message,
			"main runs again in every worker, with the same arguments and no standard input"
		c.end(&cause)
	}
}

func (c *Coordinator) killLateStarters() {
	now := c.clock.now()
	for _, n := range c.nodes {
		for number, since := range n.starting {
			if now-since > c.config.StartLimit {
				n.starting[number] = now
				n.kill(number)
			}
		}
	}
}

func (n *node) kill(number int64) {
	n.orders.put(&mrpb.NodeOrder{Kind: &mrpb.NodeOrder_Kill_{Kill: &mrpb.NodeOrder_Kill{Number: number}}})
}

// discard has a file deleted by its node. Any node will do for that of an earlier run.
func (c *Coordinator) discard(d schedule.Discard) {
	order := &mrpb.NodeOrder_Delete{}
	for _, file := range d.Result.Shuffles {
		order.Paths = append(order.Paths, []byte(file.Path))
	}
	for id, n := range c.nodes {
		if len(order.Paths) > 0 && (id == d.Node || d.Node == schedule.NoNode) {
			n.orders.put(&mrpb.NodeOrder{Kind: &mrpb.NodeOrder_Delete_{Delete: order}})
			return
		}
	}
}
