package process

import "syscall"

// DieWithParent has the kernel kill a child when this process ends, even a child that is frozen.
// The signal comes when the starting thread ends, which in Go only a locked one does.
func DieWithParent(attributes *syscall.SysProcAttr) *syscall.SysProcAttr {
	attributes.Pdeathsig = syscall.SIGKILL
	return attributes
}
