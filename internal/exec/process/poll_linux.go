package process

import (
	"os"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// PollBriefly is poll, for a process that is about to answer. It does not tell Go's scheduler, whose monitor would wake
// every 20 µs after each such wait. So other goroutines get this processor only every 10 ms meanwhile.
func PollBriefly(waits []unix.PollFd, most time.Duration) (ready bool, err error) {
	for left := unix.NsecToTimespec(int64(most)); ; runtime.Gosched() { // the kernel counts left down
		n, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&waits[0])), uintptr(len(waits)),
			uintptr(unsafe.Pointer(&left)), 0, 0, 0)
		if errno == 0 {
			return n > 0, nil
		} else if errno != unix.EINTR { // that is the scheduler's signal
			return false, errno
		}
	}
}

// AwaitBriefly is PollBriefly until one of some pipes can be read. Any error is left for the read that follows to find.
func AwaitBriefly(pipes ...*os.File) {
	var waits []unix.PollFd
	for _, pipe := range pipes {
		if raw, err := pipe.SyscallConn(); err == nil { // if it is closed meanwhile, the wait only ends early or late
			_ = raw.Control(func(fd uintptr) { waits = append(waits, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}) })
		}
	}
	if len(waits) == len(pipes) {
		_, _ = PollBriefly(waits, 50*time.Millisecond)
	}
}
