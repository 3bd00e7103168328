package store

import (
	"io/fs"
	"strings"
	"syscall"
	"time"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
)

// contentETag matches an ETag that follows from an object's bytes, or is unique to them.
var contentETag = lazy.Regexp(`^"?[0-9a-fA-F]{32}(-[0-9]+)?"?$`)

// Version returns a number that changes whenever a file is written.
func Version(info fs.FileInfo) int64 {
	if object, ok := info.(*Object); ok {
		return int64(plan.DigestOf(object.ETag))
	}
	return info.ModTime().UnixNano()
}

// Stamp returns a number that differs between any two files, and between two states of one, whatever their times were
// set to. Objects whose ETags show that they have the same bytes have the same stamp.
func Stamp(info fs.FileInfo) uint64 {
	facts := plan.Preimage(nil).Int(info.Size(), Version(info))
	if object, ok := info.(*Object); ok &&
		(!contentETag().MatchString(object.ETag) || strings.Contains(object.ETag, "0000000000000000")) {
		facts = facts.Text(object.URL)
	} else if stat, ok := info.Sys().(*syscall.Stat_t); ok { // without the device, whose number may change with a restart
		facts = facts.Int(int64(stat.Ino), changeTime(stat))
	}
	return facts.Digest().Lo
}

// Inode returns the number of a local file, and 0 for an object.
func Inode(info fs.FileInfo) uint64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ino
	}
	return 0
}

// TimeVouches is true if nothing has been done to a file since it was last written, so that its Version cannot have
// been set back. Such a file is trusted even if its stamp differs, since inode numbers change on some mounts.
func TimeVouches(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return !ok || changeTime(stat) == info.ModTime().UnixNano()
}

// AwaitTick returns once a write to a file would change its stamp.
func AwaitTick(info fs.FileInfo) { time.Sleep(untilTick(info)) }

// Settled is true if a write to a file would change its stamp.
func Settled(info fs.FileInfo) bool { return untilTick(info) <= 0 }

// untilTick returns how long it is until the file system's clock has moved on from a file's last change. That clock
// ticks every 2 s where its times have no fractions.
func untilTick(info fs.FileInfo) time.Duration {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return 0
	}
	changed, tick := time.Unix(0, changeTime(stat)), 20*time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	// A change that lies further in the future shows only that the file server's clock is ahead of ours.
	if age := time.Since(changed); age > -tick {
		return tick - age
	}
	return 0
}
