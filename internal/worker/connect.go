package worker

import (
	"errors"
	"fmt"
	"io/fs"

	"google.golang.org/grpc"

	"github.com/quern-mr/quern/internal/auth"
	"github.com/quern-mr/quern/internal/mrpb"
)

// connect returns the way to the coordinator, and a way to any node.
func connect(config Config) (*grpc.ClientConn, func(address string) (*grpc.ClientConn, error), error) {
	if config.JoinFile == "" {
		conn, err := mrpb.Dial(config.Socket)
		return conn, func(string) (*grpc.ClientConn, error) { return nil, errors.New("the job has no other machines") }, err
	}
	ticket, err := auth.Read(config.JoinFile)
	if errors.Is(err, fs.ErrNotExist) { // the job has just ended
		return nil, nil, fmt.Errorf("%w: %w", ErrCoordinatorGone, err)
	} else if err != nil {
		return nil, nil, err
	}
	credentials, err := ticket.TLS()
	if err != nil {
		return nil, nil, err
	}
	dial := func(address string) (*grpc.ClientConn, error) { return mrpb.DialTLS(address, credentials) }
	if config.Socket != "" {
		conn, err := mrpb.Dial(config.Socket)
		return conn, dial, err
	}
	conn, err := dial(ticket.Address)
	return conn, dial, err
}
