package worker

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/quern-mr/quern/internal/mrpb"
	"github.com/quern-mr/quern/internal/plan"
)

// A vanishing coordinator ends the stream after a worker's hello.
type vanishing struct {
	mrpb.UnimplementedCoordinatorServer
	welcomes bool
}

func (v vanishing) Work(stream mrpb.Coordinator_WorkServer) error {
	_, err := stream.Recv()
	if err == nil && v.welcomes {
		err = stream.Send(&mrpb.WorkerOrder{Kind: &mrpb.WorkerOrder_Welcome{Welcome: mrpb.NewWelcome(plan.Settings{Memory: 1 << 20})}})
	}
	return errors.Join(err, status.Error(codes.Unavailable, "closing"))
}

// A worker that arrives while a finished job's coordinator closes must not take that for a crash.
func TestCoordinatorIsGoneOnlyAfterItsWelcome(t *testing.T) {
	for welcomes, want := range map[bool]error{false: ErrNoCoordinator, true: ErrCoordinatorGone} {
		dir, err := os.MkdirTemp("/tmp", "quern-")
		if err != nil {
			t.Fatal(err)
		}
		socket := filepath.Join(dir, "socket")
		listener, err := net.Listen("unix", socket)
		if err != nil {
			t.Fatal(err)
		}
		server, served := mrpb.NewServer(), make(chan error)
		mrpb.RegisterCoordinatorServer(server, vanishing{welcomes: welcomes})
		go func() { served <- server.Serve(listener) }()
		if err := Run(t.Context(), Config{Socket: socket}); !errors.Is(err, want) {
			t.Errorf("welcomed %v: got %v, want %v", welcomes, err, want)
		}
		server.Stop()
		if err := errors.Join(<-served, os.Remove(dir)); err != nil {
			t.Fatal(err)
		}
	}
}
