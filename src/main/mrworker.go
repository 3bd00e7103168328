//go:build ignore

// Mrworker runs a plugin's functions for a coordinator, in the current folder.
package main

import (
	"fmt"
	"os"

	"github.com/quern-mr/quern/src/internal/mrplugin"
	"github.com/quern-mr/quern/src/mr"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: mrworker PLUGIN.so SOCKET")
		os.Exit(2)
	}
	app, err := mrplugin.Load(os.Args[1])
	if err != nil {
		fmt.Fprintln(os.Stderr, "mrworker:", err)
		os.Exit(1)
	}
	mr.Worker(os.Args[2], app.Map, app.Reduce)
}
