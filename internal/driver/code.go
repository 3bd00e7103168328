package driver

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/store"
)

// describeCode knows a side file that is an object by its version. Every node can read it, so it is none of the files to ship.
func (r *run) describeCode() ([]plan.Code, error) {
	code, err := r.program.Code()
	if err != nil {
		return nil, err
	}
	versions := map[string][]string{}
	for i, c := range code {
		for _, path := range c.Files {
			if store.IsURL(path) && versions[path] == nil {
				info, err := r.host.Store.Lstat(path)
				if err == nil {
					versions[path], err = r.versionsIn(path, info)
				}
				if err != nil {
					return nil, fmt.Errorf("side file: %w", err)
				}
			}
			code[i].Texts = slices.Concat(code[i].Texts, versions[path])
		}
		code[i].Files = slices.DeleteFunc(slices.Clone(c.Files), store.IsURL)
	}
	return code, nil
}

func (r *run) versionsIn(url string, info fs.FileInfo) ([]string, error) {
	versions := []string{url, fmt.Sprint(store.Version(info))}
	if !info.IsDir() {
		return versions, nil
	}
	entries, err := r.host.Store.List(url, store.Deep)
	for ; len(entries) > 0; entries = entries[1:] {
		object := entries[0].(*store.Object)
		versions, entries = append(versions, object.URL, object.ETag), append(entries, object.Entries...)
	}
	return versions, err
}

// sideFiles lists what all stages need, each once.
func sideFiles(code []plan.Code, dir string) (files []plan.SideFile, err error) {
	var roots []string
	for _, stage := range code {
		for _, path := range stage.Files {
			if inside, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(inside) {
				path = inside
			}
			roots = append(roots, path)
		}
	}
	slices.Sort(roots)
	for _, root := range slices.Compact(roots) {
		found, err := store.Survey(root)
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			file.Path = filepath.Clean(file.Path)
			files = append(files, file)
		}
	}
	return files, nil
}
