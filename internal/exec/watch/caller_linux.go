//go:build amd64 || arm64

package watch

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/quern-mr/quern/internal/exec/lazy"
)

// describe tells an observer of the paths in the call that is waiting.
func (l *Listener) describe(c call, o Observer) (err error) {
	arguments := &l.call.arguments
	for _, operand := range c.operands {
		access := Access{Action: operand.action, Thread: int(l.call.thread)}
		switch {
		case l.call.number == unix.SYS_OPENAT2: // its flags start a struct
			if err := l.read(l.buffer[:8], arguments[c.openFlags]); err != nil {
				return err
			}
			access.Flags = int(binary.NativeEndian.Uint64(l.buffer[:]))
			access.Action = opening(access.Flags)
		case c.openFlags > 0:
			access.Flags = int(int32(arguments[c.openFlags]))
			access.Action = opening(access.Flags)
		case c.atFlags > 0 && arguments[c.atFlags]&unix.AT_SYMLINK_NOFOLLOW != 0:
			access.Action = LookLink
		}
		asks := func(bits uint64) bool { return c.permissions > 0 && arguments[c.permissions]&bits != 0 }
		access.AsksToRun, access.AsksStatus = asks(unix.X_OK), c.status || asks(unix.R_OK|unix.W_OK)
		if operand.path != none {
			if access.Path, err = l.text(arguments[operand.path]); err != nil {
				return err
			}
		}
		if access.Relative = !strings.HasPrefix(access.Path, "/"); access.Relative {
			folder, err := l.folder(operand)
			if err != nil {
				return err
			}
			access.Path = strings.TrimSuffix(folder+"/"+access.Path, "/")
		}
		if err := l.leaveProc(&access); err != nil {
			return err
		}
		if strings.HasPrefix(access.Path, "/") { // else the descriptor is a pipe's, or the like
			o.Access(access)
		}
	}
	return nil
}

// procLink matches a path that starts with one of the links by which /proc shows a process's folders and open files.
var procLink = lazy.Regexp(`^/proc/+(self|thread-self|\d+)/+((?:task/\d+/)?(cwd|root|exe|fd/\d+))(/.*)?$`)

// leaveProc replaces such a link by the path that it stands for. The link itself means another file to the listener,
// and none at all once its process has ended.
func (l *Listener) leaveProc(a *Access) error {
	path := a.Path
	if descriptor, ok := strings.CutPrefix(path, "/dev/fd/"); ok {
		path = "/proc/self/fd/" + descriptor
	} else if !strings.HasPrefix(path, "/proc/") {
		return nil
	}
	parts := procLink().FindStringSubmatch(path)
	if parts == nil {
		return nil
	}
	process, inProcess, kind, rest := parts[1], parts[2], parts[3], parts[4]
	link := "/proc/" + process + "/" + inProcess
	if strings.HasSuffix(process, "self") {
		link = l.proc(inProcess)
	}
	target, _ := os.Readlink(link) // if that fails, so does the call
	if !strings.HasPrefix(target, "/") || strings.HasSuffix(target, " (deleted)") || rest == "" && a.Action == LookLink {
		return nil // a pipe, a file with no name, or a question about the link alone
	}
	linked, err := os.Stat(link)
	if named, namedErr := os.Stat(target); err == nil && (namedErr != nil || !os.SameFile(linked, named)) {
		return errors.New("it uses " + a.Path + ", which leads into other mounts")
	}
	a.Path, a.Relative = cmp.Or(strings.TrimSuffix(target, "/")+rest, "/"), kind == "cwd"
	if rest == "" {
		return nil
	}
	return l.leaveProc(a)
}

// folder returns the folder from which an operand's relative path starts.
func (l *Listener) folder(o operand) (string, error) {
	link := "cwd"
	if o.folder != none && int32(l.call.arguments[o.folder]) != unix.AT_FDCWD {
		link = "fd/" + strconv.Itoa(int(int32(l.call.arguments[o.folder])))
	}
	n, err := unix.Readlink(l.proc(link), l.buffer[:])
	if errors.Is(err, unix.ENOENT) {
		err = unix.EBADF
	}
	return string(l.buffer[:max(n, 0)]), err
}

// text reads a C string from the caller. It asks for a page at most at a time, since the next may not be mapped.
func (l *Listener) text(address uint64) (string, error) {
	const page, mostPaths = 4096, 256
	for have, want := 0, mostPaths; have < len(l.buffer); want = page {
		at := address + uint64(have)
		part := l.buffer[have:min(have+want, have+page-int(at%page), len(l.buffer))]
		if err := l.read(part, at); err != nil {
			return "", err
		}
		if end := bytes.IndexByte(part, 0); end >= 0 {
			return string(l.buffer[:have+end]), nil
		}
		have += len(part)
	}
	return "", unix.EFAULT // it is too long for a path
}

func (l *Listener) read(into []byte, address uint64) error {
	return l.transfer(unix.ProcessVMReadv, into, address)
}

type vectorCall func(pid int, local []unix.Iovec, remote []unix.RemoteIovec, flags uint) (int, error)

func (l *Listener) transfer(call vectorCall, data []byte, address uint64) error {
	local := []unix.Iovec{{Base: &data[0], Len: uint64(len(data))}}
	n, err := call(int(l.call.thread), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0)
	if err == nil && n < len(data) {
		return unix.EFAULT
	}
	return err
}

// smallShells handle SIGCHLD without SA_RESTART, and would take a call that the signal interrupts for a missing file.
// They wait in sigsuspend, which is never restarted, so setting the flag for them changes nothing else.
var smallShells = []string{"dash", "ash", "busybox"}

// inspectHandler looks at a sigaction. A call that waits for the listener, unlike one that works on a local file, is
// ended by a signal, and fails with EINTR unless the handler has SA_RESTART.
func (l *Listener) inspectHandler(o Observer) error {
	const ignore, restart, flagsAt = 1, 0x10000000, 8 // SIG_IGN, SA_RESTART, and the layout of struct sigaction
	signal, address, action := unix.Signal(l.call.arguments[0]), l.call.arguments[1], l.buffer[:flagsAt+8]
	if address == 0 {
		return nil
	}
	if err := l.read(action, address); err != nil {
		return err
	}
	handler, flags := binary.NativeEndian.Uint64(action), binary.NativeEndian.Uint64(action[flagsAt:])
	if handler <= ignore || flags&restart != 0 {
		return nil
	}
	switch program := Program(int(l.call.thread)); {
	case program == "bash": // for an EXIT trap it catches every signal that would end it, only to end
	case signal == unix.SIGCHLD && slices.Contains(smallShells, program) &&
		l.transfer(unix.ProcessVMWritev, binary.NativeEndian.AppendUint64(nil, flags|restart), address+flagsAt) == nil:
	default:
		o.Trouble(Interruptible, "")
	}
	return nil
}

func (l *Listener) proc(name string) string {
	return "/proc/" + strconv.Itoa(int(l.call.thread)) + "/" + name
}

// program names the caller for a message.
func (l *Listener) program() string {
	name, err := os.ReadFile(l.proc("comm"))
	if err != nil {
		return "a process"
	}
	return strings.TrimSpace(string(name))
}
