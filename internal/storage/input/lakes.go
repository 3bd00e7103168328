package input

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/format"
	"github.com/quern-mr/quern/internal/storage/store"
)

// This file refuses the tables of data lakes. Their folders keep deleted and replaced rows, and only a log says which
// count.

// lakeLogs names each kind of table, by the folder that holds its log.
var lakeLogs = map[string]string{"_delta_log": "a Delta table", ".hoodie": "a Hudi table"}

// Iceberg's folders have everyday names, so such a table is known by a file in its folder "metadata".
const icebergTable, icebergLog, icebergData = "an Iceberg table", "metadata", "data"

var icebergVersion = lazy.Regexp(`^(v[0-9]+|[0-9]+-[0-9a-f-]{36})(\.gz|\.gzip)?\.metadata\.json(\.gz)?$`)

func lakeError(dir, table string) error {
	return format.Misfit(strings.TrimSuffix(dir, "/"),
		fmt.Sprintf("it is %s, whose files also hold rows that were deleted or replaced", table),
		"export the table to Parquet with a program that reads its log, or leave the folder out with --exclude")
}

// refuseLake fails if a folder's entries are those of a table.
func (l *Lister) refuseLake(dir string, entries []fs.DirEntry) error {
	for _, entry := range entries {
		if table := lakeLogs[entry.Name()]; table != "" && leadsToFolder(join(dir, entry), entry) {
			return lakeError(cmp.Or(dir, "."), table)
		} else if entry.Name() == icebergLog && entry.IsDir() {
			info, _ := entry.(fs.FileInfo) // an object may have its entries already
			if err := l.refuseIceberg(cmp.Or(dir, "."), join(dir, entry), info); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Lister) refuseIceberg(dir, log string, info fs.FileInfo) error {
	entries, err := l.entries(log, info, store.Shallow)
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return icebergVersion().MatchString(e.Name()) }) {
		return lakeError(dir, icebergTable)
	}
	return unlessAbsent(log, err)
}

// refuseLakeAround fails if a folder is a table, or holds some of a table's rows. It is safe from any goroutine.
func (l *Lister) refuseLakeAround(dir string) error {
	resolved, err := l.results.resolve(dir)
	if err != nil {
		return inputError(cmp.Or(dir, "."), err)
	}
	var logs []string
	for i := 0; i < deepestInResult && resolved != "" && resolved+"/" != store.Scheme; i++ {
		for log := range lakeLogs {
			logs = append(logs, resolved+"/"+log)
		}
		above, name := path.Split(resolved)
		if hidden(name) { // a log is itself a folder of plain files
			break
		} else if name == icebergData && above != store.Scheme {
			logs = append(logs, above+icebergLog)
		}
		resolved = strings.TrimSuffix(above, "/")
	}
	slices.Sort(logs)
	return store.Each(dir, logs, func(log string) error {
		look, _ := l.logs.LoadOrStore(log, sync.OnceValue(func() error { return l.refuseLog(log) }))
		return look.(func() error)()
	})
}

// refuseLog fails if a table's log is at a path.
func (l *Lister) refuseLog(log string) error {
	dir, name := path.Split(log)
	if name == icebergLog {
		return l.refuseIceberg(dir, log, nil)
	} else if _, err := l.Store.Lstat(log + "/"); err != nil {
		return unlessAbsent(log, err)
	}
	return lakeError(dir, lakeLogs[name])
}

// unlessAbsent returns nil for an error that means a path is not there. A denial counts too, since permission to read a
// folder need not cover the folders around it.
func unlessAbsent(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return inputError(path, err)
}

// lakeOfMember takes the names in a member's path. If the member is in the log of a table, it returns the table's kind
// and folder.
func lakeOfMember(names []string) (table, dir string) {
	for i, name := range names[:len(names)-1] {
		if table = lakeLogs[name]; name == icebergLog && icebergVersion().MatchString(names[i+1]) {
			table = icebergTable
		}
		if table != "" {
			return table, path.Join(names[:i]...)
		}
	}
	return "", ""
}
