package cli

import (
	"os"
	"runtime"
)

// tuneWorker sets Go's runtime up for a process that works on one core, with a small heap
// and a steady stream of short-lived input blocks. Call the result when the work is over.
func tuneWorker() (done func()) {
	if os.Getenv("GOMAXPROCS") == "" {
		// On a large machine each worker would otherwise start a collector thread for every core.
		runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), 4))
	}
	// Never touched, so it takes no memory; but the collector counts it, and so runs less often.
	ballast := make([]byte, 8<<20)
	return func() { runtime.KeepAlive(ballast) }
}
