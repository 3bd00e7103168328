//go:build amd64 || arm64

package watch

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// FileInMemory returns a path at which this user's processes can read some data, for as long as this one lives.
func FileInMemory(data []byte) (path string, err error) {
	fd, err := unix.MemfdCreate("quern", unix.MFD_CLOEXEC)
	if err != nil {
		return "", os.NewSyscallError("memfd_create", err)
	}
	if n, err := unix.Write(fd, data); n != len(data) {
		return "", errors.Join(errors.New("cannot fill a file in memory"), err, unix.Close(fd))
	}
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), fd), nil
}
