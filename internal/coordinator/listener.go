package coordinator

import (
	"context"
	"net"
)

// A severingListener closes the connections that it has accepted once its context ends.
// gRPC's own Stop waits minutes for a peer that connected and then said nothing.
type severingListener struct {
	net.Listener
	ctx context.Context
}

func (l severingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	sever := func() { _ = conn.Close() } // its reader reports the end, and may have closed it already
	return severableConn{conn, context.AfterFunc(l.ctx, sever)}, nil
}

type severableConn struct {
	net.Conn
	forget func() bool
}

func (c severableConn) Close() error {
	c.forget()
	return c.Conn.Close()
}
