package main

import (
	"errors"
	"syscall"
)

func adviseHugePages(mem []byte) {
	// A kernel without transparent huge pages answers EINVAL.
	if err := syscall.Madvise(mem, syscall.MADV_HUGEPAGE); !errors.Is(err, syscall.EINVAL) {
		must(err)
	}
}
