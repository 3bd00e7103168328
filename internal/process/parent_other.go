//go:build !linux

package process

import "syscall"

// DieWithParent does nothing here. A worker still ends when its stream to the coordinator does.
func DieWithParent(attributes *syscall.SysProcAttr) *syscall.SysProcAttr { return attributes }
