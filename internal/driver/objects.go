package driver

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/store"
)

// joinFile returns where the nodes' credentials are kept. They never go to a bucket, and a
// restarted coordinator must find them again.
func (r *run) joinFile() (string, error) {
	if r.JoinFile != "" {
		return filepath.Abs(r.JoinFile)
	} else if !store.IsURL(r.folder.Work) {
		return filepath.Join(r.folder.Work, joinName), nil
	}
	cache, err := os.UserCacheDir()
	if err == nil {
		err = os.MkdirAll(filepath.Join(cache, "quern"), 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("no place for the join file; name one with --join-file: %w", err)
	}
	return filepath.Join(cache, "quern", fmt.Sprintf("%s-%016x", joinName, plan.DigestOf(r.folder.Work))), nil
}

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
