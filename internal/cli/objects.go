package cli

import (
	"regexp"

	"github.com/quern-mr/quern/internal/driver"
	"github.com/quern-mr/quern/internal/store"
	"github.com/quern-mr/quern/internal/store/s3"
)

// withObjects adds S3 to a store of files.
func withObjects(files store.Store, notice func(string)) store.Store {
	return store.Mixed{Files: files, Objects: s3.New(notice)}
}

var anyURL = regexp.MustCompile(`^[A-Za-z0-9]+://`)

// checkURLs keeps a URL from being taken for the name of a new local folder.
func checkURLs(o driver.Options) error {
	switch {
	case anyURL.MatchString(o.Output) && !store.IsURL(o.Output):
		return Usagef("-o takes a local folder or an %s URL, not %s", store.Scheme, o.Output)
	case anyURL.MatchString(o.Scratch) || anyURL.MatchString(o.JoinFile):
		return Usagef("--scratch and --join-file must be local")
	}
	return nil
}
