package resume

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/store"
)

// MaxHashed is the size up to which a file is known by its contents. Past it, size and time must do.
const MaxHashed = 256 << 20

// CodeDigests returns a digest of each stage's code and of the files that it depends on.
func CodeDigests(code []plan.Code) ([]uint64, error) {
	known := map[string]string{}
	digests := make([]uint64, len(code))
	for stage, c := range code {
		parts := append([]string{}, c.Texts...)
		for _, path := range c.Files {
			if _, ok := known[path]; !ok {
				digest, err := treeDigest(path)
				if err != nil {
					return nil, err
				}
				known[path] = digest
			}
			parts = append(parts, path, known[path])
		}
		digests[stage] = plan.DigestOf(parts...)
	}
	return digests, nil
}

func treeDigest(root string) (string, error) {
	files, err := Survey(root)
	var parts []string
	for _, file := range files {
		parts = append(parts, file.Path[len(root):], fmt.Sprint(file.Size, file.Checksum))
	}
	return fmt.Sprint(plan.DigestOf(parts...)), err
}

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
			file, err = store.Measure(store.Local{}, path)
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
