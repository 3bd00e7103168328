package resume

import (
	"strings"

	"github.com/quern-mr/quern/internal/journal"
	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/store"
)

// Read reads the journal in a work folder, given by its absolute path or its URL. If the folder
// was moved or copied there, the paths that led into the original lead into this one.
func Read(s store.Store, work string) (journal.Run, map[plan.TaskID]journal.Entry, error) {
	run, entries, err := journal.Read(s, store.Join(work, journal.Name))
	if err != nil {
		return run, nil, err
	}
	original := run.Settings.Work + "/"
	follow := func(path *string) {
		if inside, ok := strings.CutPrefix(*path, original); ok {
			*path = store.Join(work, inside)
		}
	}
	run.Settings.Work = work
	follow(&run.Settings.Scratch)
	for i := range run.Scratch {
		follow(&run.Scratch[i])
	}
	for _, entry := range entries {
		for i := range entry.Result.Shuffles {
			follow(&entry.Result.Shuffles[i].Path)
		}
	}
	return run, entries, nil
}
