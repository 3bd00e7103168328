//go:build !linux

package script

// openSharedFile returns nil, since only Linux has files in memory.
func openSharedFile() *sharedFile { return nil }
