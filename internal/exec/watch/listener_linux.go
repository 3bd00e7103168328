//go:build amd64 || arm64

package watch

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/quern-mr/quern/internal/exec/process"
)

// These are struct seccomp_notif and struct seccomp_notif_resp.
type (
	notification struct {
		id                   uint64
		thread, flags        uint32
		number, architecture uint32
		instruction          uint64
		arguments            [6]uint64
	}
	response struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}
)

// A Listener hears the calls of all processes under one filter. Once it has gone, those calls fail with ENOSYS.
type Listener struct {
	file          *os.File
	fd            uintptr
	stopped, stop *os.File

	call   notification
	nextID uint64 // 0 before the first call
	buffer [unix.PathMax]byte
}

// NewListener takes over what Install has returned in another process. Call Serve, and at last Stop.
func NewListener(file *os.File) (_ *Listener, err error) {
	l := &Listener{file: file, fd: file.Fd()}
	if l.stopped, l.stop, err = os.Pipe(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	// From Linux 6.6, this has the caller and the listener take turns on one core, which is several times as quick.
	_ = unix.IoctlSetInt(int(l.fd), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return l, nil
}

// Stop ends Serve, although some processes may be left.
func (l *Listener) Stop() error { return l.stop.Close() }

// Serve tells an observer of each call, until no process is left or Stop is called. It keeps one of Go's
// processors to itself while calls come.
func (l *Listener) Serve(o Observer) (err error) {
	defer func() { err = errors.Join(err, l.file.Close(), l.stopped.Close()) }()
	waits := []unix.PollFd{{Fd: int32(l.fd), Events: unix.POLLIN}, {Fd: int32(l.stopped.Fd()), Events: unix.POLLIN}}
	for {
		switch err := await(waits); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return fmt.Errorf("wait for a watched process: %w", err)
		case waits[1].Revents != 0 || waits[0].Revents&unix.POLLHUP != 0:
			return nil
		case waits[0].Revents&unix.POLLIN != 0:
			if err := l.answer(o); err != nil {
				return fmt.Errorf("answer a watched process: %w", err)
			}
		}
	}
}

// await is poll, for calls that come in bursts.
func await(waits []unix.PollFd) error {
	if ready, err := process.PollBriefly(waits, 100*time.Millisecond); ready || err != nil {
		return err
	}
	_, err := unix.Poll(waits, -1)
	return err
}

func (l *Listener) answer(o Observer) error {
	l.call = notification{}
	switch err := l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&l.call)); {
	case errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EINTR): // it was withdrawn, or is still to be had
		return nil
	case err != nil:
		return err
	}
	if l.nextID != 0 && l.call.id != l.nextID { // calls are numbered in turn, so one was withdrawn
		o.Trouble(Interrupted, "")
	}
	l.nextID = l.call.id + 1
	reply := response{id: l.call.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	var err error
	switch number := l.call.number; {
	case l.call.architecture != architecture || number&otherABI != 0:
		o.Trouble(Hidden, l.program()+" is a 32-bit program")
	case slices.Contains(remounts, number):
		o.Trouble(Hidden, l.program()+" uses mounts or namespaces of its own")
	case number == unix.SYS_IO_URING_SETUP: // as in most containers, so programs know how to do without
		reply.flags, reply.errno = 0, -int32(unix.ENOSYS)
		o.Trouble(RingRefused, "")
	case number == unix.SYS_RT_SIGACTION:
		err = l.inspectHandler(o)
	default:
		err = l.describe(calls[number], o)
	}
	if err != nil && !failsAnyway(err) &&
		l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&l.call.id)) == nil {
		o.Trouble(Hidden, fmt.Sprintf("%s cannot be looked into: %v", l.program(), err))
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply))
	}
	if errors.Is(err, unix.ENOENT) {
		o.Trouble(Interrupted, "")
		return nil
	}
	return err
}

// failsAnyway is true if a call's arguments are such that the kernel will refuse it.
func failsAnyway(err error) bool { return errors.Is(err, unix.EFAULT) || errors.Is(err, unix.EBADF) }

func (l *Listener) ioctl(request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, l.fd, request, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}
