package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/quern-mr/quern/internal/driver"
	"github.com/quern-mr/quern/internal/output"
	"github.com/quern-mr/quern/internal/store"
)

func describeSuccess(s driver.Summary, out string, took time.Duration) string {
	var m message
	precision := 10 * time.Millisecond
	if took >= time.Minute {
		precision = time.Second
	}
	fmt.Fprintf(&m.Builder, "done in %v", took.Round(precision))
	read := fmt.Sprintf("%s, %s", count(s.Tally.RecordsIn, "record"), byteSize(s.Tally.BytesIn))
	if s.SkippedNames > 0 {
		read += fmt.Sprintf("; skipped %s (hidden, excluded or not files)", count(s.SkippedNames, "name"))
	}
	m.detail("read", read)
	wrote := fmt.Sprintf("%s, %s", count(s.Tally.RecordsOut, "record"), byteSize(s.Tally.BytesOut))
	if out != "" {
		wrote += ", to " + out
	}
	m.detail("wrote", wrote)
	if s.Retries > 0 {
		m.detail("retried", count(s.Retries, "attempt"))
	}
	if s.SkippedRecords > 0 && out != "" {
		m.detail("skipped", fmt.Sprintf("%s, listed in %s", count(s.SkippedRecords, "bad record"), store.Join(out, output.SkippedName)))
	} else if s.SkippedRecords > 0 {
		m.detail("skipped", count(s.SkippedRecords, "bad record")+":\n"+s.SkippedList)
	}
	if n := s.Tally.UnreadInput; n > 0 {
		m.detail("unread", count(n, "command")+" exited 0 without reading all input")
	}
	var counters strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s.Tally.Counters)) {
		fmt.Fprintf(&counters, "%s: %s\n", name, grouped(s.Tally.Counters[name]))
	}
	m.detail("counted", counters.String())
	m.detail("stderr", s.Tally.Stderr)
	return m.String()
}
