package main

import (
	"os"
	"testing"

	"github.com/quern-mr/quern/internal/doctest"
)

func TestHadoopManualRunsAsWritten(t *testing.T) {
	t.Parallel()
	doctest.Need(t, "bash", "awk", "python3")
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../examples/hadoop")); err != nil {
		t.Fatal(err)
	}
	doctest.Run(t, "../../docs/hadoop.md", dir)
}
