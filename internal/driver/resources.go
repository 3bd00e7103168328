package driver

import "runtime"

const (
	defaultMemory = 512 << 20
	leastDefault  = 64 << 20
)

// chooseResources fills in the options that depend on the machine. None of them shapes the result.
func (r *run) chooseResources() error {
	if r.Workers == 0 {
		r.Workers = runtime.GOMAXPROCS(0) // which heeds the limits of a cgroup
	}
	if r.Memory == 0 {
		total, err := machineMemory()
		if err != nil {
			return err
		}
		// Half is left for the page cache, and for commands.
		r.Memory = min(max(total/2/int64(r.Workers), leastDefault), defaultMemory)
	}
	r.record.Settings.Memory, r.record.Settings.Compression = r.Memory, r.Compression
	r.record.Settings.Publishes = r.folder != nil
	return nil
}
