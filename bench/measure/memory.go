package measure

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

const sampleInterval = 25 * time.Millisecond

type memoryPeaks struct{ largest, together int64 }

// sampleMemory watches the trees under roots until the returned function is called.
func sampleMemory(roots []int) (stop func() (memoryPeaks, error)) {
	if runtime.GOOS != "linux" {
		return func() (memoryPeaks, error) { return memoryPeaks{}, nil }
	}
	tree := processTree{}
	for _, pid := range roots {
		tree[pid] = true
	}
	var peaks memoryPeaks
	quit, done := make(chan struct{}), make(chan error, 1)
	go func() {
		ticker := time.NewTicker(sampleInterval)
		defer ticker.Stop()
		for {
			select {
			case <-quit:
				done <- nil
				return
			case <-ticker.C:
				if err := peaks.addSample(tree); err != nil {
					done <- err
					return
				}
			}
		}
	}()
	return func() (memoryPeaks, error) {
		close(quit)
		err := <-done
		return peaks, err
	}
}

func (m *memoryPeaks) addSample(tree processTree) error {
	members, err := tree.members()
	if err != nil {
		return err
	}
	var together int64
	for _, pid := range members {
		status, err := readStatus(pid)
		if err != nil {
			return err
		}
		together += status.resident
		m.largest = max(m.largest, status.peak)
	}
	m.together = max(m.together, together)
	return nil
}

// addExited catches a peak after the last sample. Linux counts this program's own peak into
// that of every child it starts, so only a figure above that says anything about the child.
func (m *memoryPeaks) addExited(state *os.ProcessState) {
	child, ok := state.SysUsage().(*syscall.Rusage)
	if !ok || runtime.GOOS != "linux" {
		return
	}
	if own, err := readStatus(os.Getpid()); err == nil && child.Maxrss<<10 > own.peak {
		m.largest = max(m.largest, child.Maxrss<<10)
	}
}

// A processTree remembers for each process whether it descends from a root, so that a
// stranger is read only once. It follows parents: a child may leave its group and session.
type processTree map[int]bool

// members leaves out a process at first sight: between vfork and exec it shows its
// parent's memory, which would count twice.
func (t processTree) members() ([]int, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var members []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue // not a process
		}
		_, seenBefore := t[pid]
		inside, err := t.contains(pid)
		if err != nil {
			return nil, err
		}
		if inside && seenBefore {
			members = append(members, pid)
		}
	}
	return members, nil
}

func (t processTree) contains(pid int) (bool, error) {
	if inside, known := t[pid]; known || pid == 0 {
		return inside, nil
	}
	status, err := readStatus(pid)
	if err != nil {
		return false, err
	}
	t[pid], err = t.contains(status.parent)
	return t[pid], err
}

type processStatus struct {
	parent         int
	resident, peak int64
}

// readStatus returns zeros for a process that is gone or hidden.
func readStatus(pid int) (processStatus, error) {
	text, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ESRCH) {
		return processStatus{}, nil
	}
	if err != nil {
		return processStatus{}, err
	}
	parent, parentErr := statusField(text, "PPid")
	resident, residentErr := statusField(text, "VmRSS")
	peak, peakErr := statusField(text, "VmHWM")
	return processStatus{int(parent), resident << 10, peak << 10}, errors.Join(parentErr, residentErr, peakErr)
}

// statusField returns zero for a missing field: a zombie has no memory.
func statusField(text []byte, name string) (int64, error) {
	_, rest, found := bytes.Cut(text, []byte("\n"+name+":"))
	if !found {
		return 0, nil
	}
	value, _, _ := bytes.Cut(rest, []byte("\n"))
	return strconv.ParseInt(string(bytes.Trim(value, " \tkB")), 10, 64)
}
