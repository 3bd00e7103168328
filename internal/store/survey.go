package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/quern-mr/quern/internal/plan"
)

// MaxHashed is the size up to which a file is known by its contents. Past it, size and time must do.
const MaxHashed = 256 << 20

// Survey describes a file that code depends on, or each file in such a folder.
func Survey(root string) (files []plan.SideFile, err error) {
	target, err := filepath.EvalSymlinks(root)
	if err != nil {
		return nil, err
	}
	err = filepath.WalkDir(target, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == "__pycache__" { // running the job fills it
			return fs.SkipDir
		}
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		file := plan.Written{Size: info.Size(), Checksum: uint64(info.ModTime().UnixNano())}
		if file.Size <= MaxHashed {
			file, err = Measure(Local{}, path)
		}
		inside, relErr := filepath.Rel(target, path)
		if file.Path = root; inside != "." {
			file.Path += "/" + inside
		}
		files = append(files, plan.SideFile{Written: file, Executable: info.Mode()&0o100 != 0})
		return errors.Join(err, relErr)
	})
	return files, err
}
