package depend

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/quern-mr/quern/internal/exec/lazy"
)

// Needed returns the files that another machine needs for some commands: those that they name, side files, and the
// scripts below the current folder that those import. A file is never sent away only because it lies beside a script.
func Needed(stages [][]Command, sideFiles []string) []string {
	needed, written, guessed := pathSet{}, pathSet{}, pathSet{}
	for _, c := range slices.Concat(stages...) {
		c.findFiles(needed, written)
	}
	for _, stage := range Find(stages, nil) {
		for _, d := range stage.Found {
			switch path, inside := belowHere(d.Path); {
			case !inside || !readableFile(path):
			case d.Runs && isText(path):
				needed[path] = true
			case isScript(path):
				guessed[path] = true
			}
		}
	}
	for unread := slices.Collect(maps.Keys(needed)); len(unread) > 0; unread = unread[1:] {
		for _, path := range mentionedIn(unread[0], guessed) {
			if !needed[path] {
				needed[path], unread = true, append(unread, path)
			}
		}
	}
	maps.DeleteFunc(needed, func(path string, _ bool) bool { return written[path] })
	for _, path := range sideFiles {
		needed[absolute(path)] = true
	}
	return slices.Sorted(maps.Keys(needed))
}

// belowHere also knows a file by its real path, as Python gives it, when a link leads to the current folder.
func belowHere(path string) (_ string, inside bool) {
	here := absolute(".")
	if strings.HasPrefix(path, here+"/") {
		return path, true
	}
	target, err := filepath.EvalSymlinks(here)
	if err != nil || !strings.HasPrefix(path, target+"/") {
		return path, false
	}
	return here + path[len(target):], true
}

var comment = lazy.Regexp(`(?m)^\s*(#|//|--|;).*`)

// mentionedIn picks the modules whose names, without their endings, are words in a script whose imports cannot be read.
func mentionedIn(script string, modules pathSet) (mentioned []string) {
	if len(modules) == 0 || !isScript(script) {
		return nil
	}
	text, _ := os.ReadFile(script) // one that cannot be read fails when it is sent
	text = comment().ReplaceAll(text, nil)
	for path := range modules {
		name := strings.ToValidUTF8(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "")
		if regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(name) + `([^\w-]|$)`).Match(text) {
			mentioned = append(mentioned, path)
		}
	}
	return mentioned
}
