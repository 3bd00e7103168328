package script

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// openSharedFile returns nil if the system allows no such file. The pipes then carry all frames. A process has only
// one, which is never unmapped, since its interpreter may be stopped while a payload is in use.
var openSharedFile = sync.OnceValue(func() *sharedFile {
	const name = "quern-frames"
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil
	}
	shared := &sharedFile{file: os.NewFile(uintptr(fd), name)}
	if err = shared.file.Truncate(mostShared); err == nil { // if it could shrink, a read of the mapping might crash
		_, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK)
	}
	if err == nil {
		shared.bytes, err = unix.Mmap(fd, 0, mostShared, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		_ = shared.file.Close() // it holds nothing
		return nil
	}
	return shared
})
