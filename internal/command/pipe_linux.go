package command

import "golang.org/x/sys/unix"

const bytesWaiting = unix.TIOCINQ

// widen spares switches between processes. It stays well below what would use up a user's share of pipe memory.
func widen(fd int) error {
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, 256<<10) // a narrow pipe works too
	return nil
}
