package reads

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/quern-mr/quern/internal/control/plan"
)

func TestASkimmedLibraryIsKnownByItsSizeTimeAndStart(t *testing.T) {
	installed := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	padding := strings.Repeat("\x00", smallFile)
	type file struct {
		text string
		time time.Time
	}
	library, data := file{elfMagic + "a" + padding + "z", installed}, file{"a" + padding + "z", installed}
	for name, c := range map[string]struct {
		path          string
		before, after file
		skims, same   bool
	}{
		"a copy":             {"site-packages/a.so", library, library, true, true},
		"a patch":            {"site-packages/a.so", library, file{elfMagic + "a" + padding + "y", time.Now()}, true, false},
		"another build":      {"site-packages/a.so", library, file{elfMagic + "b" + padding + "z", installed}, true, false},
		"installed anew":     {"site-packages/a.so", library, file{library.text, time.Now()}, false, true},
		"data is read whole": {"site-packages/a.bin", data, file{"a" + padding + "y", installed}, true, false},
		"so is the user's":   {"tool", library, file{elfMagic + "a" + padding + "y", installed}, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), c.path)
			write := func(f file) {
				for _, err := range []error{
					os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path+".new", []byte(f.text), 0o600),
					os.Chtimes(path+".new", f.time, f.time), os.Rename(path+".new", path),
				} {
					if err != nil {
						t.Fatal(err)
					}
				}
			}
			watching, err := NewMachine()
			checking, laterErr := NewMachine()
			if err != nil || laterErr != nil {
				t.Fatal(err, laterErr)
			}
			write(c.before)
			watching.skims = c.skims
			was := &plan.Read{Kind: plan.Contents, Path: path, Digest: watching.contentsOf(path, path, stat(path)).digest}
			write(c.after)
			if same := checking.Again(was).Digest == was.Digest; same != c.same {
				t.Errorf("the file counts as the same: %v", same)
			}
		})
	}
}
