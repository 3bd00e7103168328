//go:build ignore

// Mrsequential runs a plugin in one process and writes mr-out-0. It is the reference
// that the engine is compared against, so it uses none of the engine.
package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/quern-mr/quern/src/internal/mrplugin"
	"github.com/quern-mr/quern/src/mr"
)

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: mrsequential PLUGIN.so FILE...")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "mrsequential:", err)
		os.Exit(1)
	}
}

func run(plugin string, files []string) error {
	app, err := mrplugin.Load(plugin)
	if err != nil {
		return err
	}
	var pairs []mr.KeyValue
	for _, name := range files {
		contents, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		pairs = append(pairs, app.Map(name, string(contents))...)
	}
	// Stable, so that a key's values are in input order.
	slices.SortStableFunc(pairs, func(a, b mr.KeyValue) int { return strings.Compare(a.Key, b.Key) })

	var output []byte
	for len(pairs) > 0 {
		key := pairs[0].Key
		var values []string
		for ; len(pairs) > 0 && pairs[0].Key == key; pairs = pairs[1:] {
			values = append(values, pairs[0].Value)
		}
		output = fmt.Appendf(output, "%v %v\n", key, app.Reduce(key, values))
	}
	return os.WriteFile("mr-out-0", output, 0o666)
}
