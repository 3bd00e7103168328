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

// AwaitBriefly is PollBriefly for one pipe. Any error is left for the read that follows to find.
func AwaitBriefly(pipe *os.File) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		_, _ = PollBriefly([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 50*time.Millisecond)
	})
}
