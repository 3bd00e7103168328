package resume

import (
	"fmt"

	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/store"
)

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
	files, err := store.Survey(root)
	var parts []string
	for _, file := range files {
		parts = append(parts, file.Path[len(root):], fmt.Sprint(file.Size, file.Checksum))
	}
	return fmt.Sprint(plan.DigestOf(parts...)), err
}
