package mr

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"syscall"
)

// listenAsOwner listens on a Unix socket that only its owner can connect to. Closing the listener removes it.
func listenAsOwner(path string) (listener net.Listener, err error) {
	if longest := len(syscall.RawSockaddrUnix{}.Path) - 1; len(path) > longest {
		return nil, fmt.Errorf("the socket's name %s is longer than %d bytes; use a relative one", path, longest)
	}
	if err := removeStaleSocket(path); err != nil {
		return nil, err
	}
	// net.Listen would accept connections before the mode could be set.
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	socket := os.NewFile(uintptr(fd), path)
	defer func() { err = errors.Join(err, socket.Close()) }() // the listener has its own copy
	if err := syscall.Bind(fd, &syscall.SockaddrUnix{Name: path}); err != nil {
		return nil, fmt.Errorf("listen at %s: %w", path, err)
	}
	if err = os.Chmod(path, 0o600); err == nil {
		err = os.NewSyscallError("listen", syscall.Listen(fd, syscall.SOMAXCONN))
	}
	if err == nil {
		listener, err = net.FileListener(socket)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	listener.(*net.UnixListener).SetUnlinkOnClose(true)
	return listener, nil
}

func removeStaleSocket(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode().Type() != fs.ModeSocket:
		return fmt.Errorf("%s exists and is not a socket; the socket's name comes before the input files", path)
	}
	conn, err := net.Dial("unix", path)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return os.Remove(path)
	} else if err != nil {
		return err
	}
	return errors.Join(fmt.Errorf("another coordinator is listening at %s; choose another name", path), conn.Close())
}
