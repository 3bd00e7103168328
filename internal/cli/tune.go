package cli

import (
	"os"
	"runtime"
)

// tuneWorker sets Go's runtime up for one of some workers, with a small heap
// and a steady stream of short-lived input blocks. Call the result when the work is over.
func tuneWorker(workers int) (done func()) {
	if os.Getenv("GOMAXPROCS") == "" {
		// With more than its share of the cores, it would wake a thread for each message and collection.
		runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0)/workers, 1))
	}
	// Never touched, so it takes no memory; but the collector counts it, and so runs less often.
	ballast := make([]byte, 8<<20)
	return func() { runtime.KeepAlive(ballast) }
}
