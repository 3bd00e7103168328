package reads

import (
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/quern-mr/quern/internal/exec/watch"
)

// A file is usually noted under the name that a process used, and checked through the same links. This file handles the
// cases in which that name is lost, or will lead nowhere.

// upward yields a name and then each folder that it has in it.
func upward(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name != "." && name != ".." && name != "/" && yield(name) {
			name = filepath.Dir(name)
		}
	}
}

// noteLinks notes the links that lead to a folder. The kernel names what is opened from there without them.
func (r *recorder) noteLinks(folder string) {
	for name := range upward(folder) {
		if IsInstalled(name) || !r.rules.counts(name) {
			return
		} else if link := r.machine.link(name); link.Digest != 0 {
			r.add(link)
		}
	}
}

// noteLinksBeforeDots notes the links that clean takes out of a path.
func (r *recorder) noteLinksBeforeDots(a watch.Access) {
	if folder, _, found := strings.Cut(a.Path+"/", "/../"); found && folder != "" {
		r.noteLinks(r.rules.name(filepath.Clean(folder), false))
	}
}

// pastOwnLink returns where a name leads, if that is through a link which the processes have made. Such a link is no
// input, but what it leads to is.
func (r *recorder) pastOwnLink(a watch.Access, name string) string {
	if len(r.writes) == 0 {
		return name
	}
	followsLast := a.Flags != 0 || a.Action == watch.Read || a.Action == watch.Run || a.Action == watch.Look
	for link := range upward(name) {
		if w := r.writes[link]; w == nil || w.before != 0 || link == name && !followsLast {
			continue
		}
		path := r.rules.absolute(link)
		target, err := os.Readlink(path)
		if err != nil {
			continue
		}
		if !filepath.IsAbs(target) {
			target = filepath.Dir(path) + "/" + target
		}
		return r.rules.name(r.clean(target+name[len(link):]), false)
	}
	return name
}
