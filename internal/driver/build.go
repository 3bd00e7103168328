package driver

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/quern-mr/quern/internal/node"
	"github.com/quern-mr/quern/internal/store"
)

var thisBuild = sync.OnceValues(func() (node.Build, error) { return identify(node.Build{}) })

// ProgramID identifies this executable by its contents.
func ProgramID() (string, error) {
	build, err := thisBuild()
	return build.ID, err
}

// WorkerProgramID is ProgramID for the worker of a node that runs the given build.
func WorkerProgramID(nodes node.Build) (string, error) {
	build, err := identify(nodes)
	return build.ID, err
}

// identify reads the executable, which is a tenth of a small job's time, unless it is a known one.
func identify(known node.Build) (node.Build, error) {
	path, pathErr := os.Executable()
	info, err := os.Stat(path)
	if err := errors.Join(pathErr, err); err != nil {
		return node.Build{}, err
	}
	build := node.Build{Path: path, Size: info.Size(), Modified: info.ModTime().UnixNano(), ID: known.ID}
	if build == known {
		return known, nil
	}
	file, err := store.Measure(store.Local{}, path)
	build.ID = fmt.Sprintf("%016x", file.Checksum)
	return build, err
}
