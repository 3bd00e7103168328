//go:build ignore

// Mrcoordinator hands out the tasks of one job, and exits when its output is in place.
package main

import (
	"fmt"
	"os"

	"github.com/quern-mr/quern/src/mr"
)

const reduceTasks = 10

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: mrcoordinator SOCKET FILE...")
		os.Exit(2)
	}
	mr.MakeCoordinator(os.Args[1], os.Args[2:], reduceTasks).Wait()
}
