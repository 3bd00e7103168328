//go:build !linux

package process

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// DieWithParent does nothing here. A worker still ends when its stream to the coordinator does.
func DieWithParent(attributes *syscall.SysProcAttr) *syscall.SysProcAttr { return attributes }

// Pipe returns an ordinary pipe, since none can be widened here.
func Pipe() (r, w *os.File, err error) { return os.Pipe() }

// AwaitBriefly only saves time on Linux.
func AwaitBriefly(...*os.File) {}

// Wait is cmd.Wait.
func Wait(cmd *exec.Cmd) error { return cmd.Wait() }

func mayHaveLeftSome(int, time.Time, int, string) bool { return true }

// BytesWaiting is the ioctl that counts what is in a pipe: FIONREAD.
const BytesWaiting = 0x4004667f
