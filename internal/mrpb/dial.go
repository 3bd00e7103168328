// Package mrpb is the generated code of the gRPC contract, src/mr/mrpb/mr.proto,
// with the translation of its messages to and from the types of package plan.
package mrpb

import (
	"context"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/local"
)

// MaxMessage leaves room for a report with the most files, samples and counters that an
// attempt may have. gRPC's own limit is 4 MiB.
const MaxMessage = 128 << 20

// Dial prepares a connection to the coordinator at a Unix socket. It does not wait for it.
func Dial(socket string) (*grpc.ClientConn, error) {
	// A dialer of our own takes the path as it is, where a unix: target would parse it as a URL.
	dial := func(ctx context.Context, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	return grpc.NewClient("passthrough:///coordinator",
		grpc.WithContextDialer(dial),
		grpc.WithTransportCredentials(local.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxMessage)),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 5 * time.Millisecond, Multiplier: 1.5, MaxDelay: 100 * time.Millisecond},
			MinConnectTimeout: time.Minute,
		}))
}

// window is fixed because gRPC, left to size it, follows each message with a ping.
const window = 4 << 20

// NewServer returns a server that matches Dial.
func NewServer() *grpc.Server {
	return grpc.NewServer(grpc.Creds(local.NewCredentials()), grpc.MaxRecvMsgSize(MaxMessage),
		grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window))
}
