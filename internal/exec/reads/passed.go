package reads

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
)

// Installed code may import whatever module its caller names, and go on if there is none. This file says which names
// the user may have given it.

var (
	// unspacedString leaves out prose, which has too many words that could be a module's name.
	unspacedString = lazy.Regexp(`["']([^\s"']+)["']`)
	importFailure  = lazy.Regexp(`\b(?:ImportError|ModuleNotFoundError)\b`)
)

// mayPassOn is true if the user may have given a name to code that tries it as a module's.
func (t taskCode) mayPassOn(name string) bool {
	inText := func(text string) bool { return hasName([]byte(text), name) }
	inFile := func(file *plan.Read) bool { return t.mentions(file, name) }
	inVariable := func(variable string) bool {
		variable, value, _ := strings.Cut(variable, "=")
		return !sessionVariables().MatchString(variable) && inText(value) && t.namesVariable(variable)
	}
	return slices.ContainsFunc(t.files, t.triesAnyName) && (slices.ContainsFunc(t.source.Texts, inText) ||
		slices.ContainsFunc(t.files, inFile) || slices.ContainsFunc(os.Environ(), inVariable))
}

// triesAnyName is true of code that may look for a module that its caller names, without failing the task. Nearly every
// script loads some of Python's own modules that take such names, but those leave a failure to the caller.
func (t taskCode) triesAnyName(file *plan.Read) bool {
	return t.triedFor(file).takesAnyName && (strings.Contains(file.Path, "-packages/") || t.matches(importFailure()))
}

// mentions is true if one of the user's files has a name where it could be meant for a module.
func (t taskCode) mentions(file *plan.Read, name string) bool {
	switch {
	case !isUsers(file.Path) || quernsPackage().MatchString(file.Path):
		return false
	case !file.Code:
		return t.answer(file.Path, "setting "+name, func() bool {
			onlyOnNodes := stat(t.rules.absolute(file.Path)) == nil
			return onlyOnNodes || hasName(t.settingsIn(file.Path), name)
		})
	case strings.HasSuffix(file.Path, ".py"):
		return t.fileHas(file.Path, "string "+name, func(code []byte) bool { return t.hasInString(code, name) })
	}
	return t.fileHas(file.Path, "word "+name, func(code []byte) bool { return !isCompiled(code) && hasName(code, name) })
}

// hasInString passes over the paths of files, since a script is often named after its data.
func (t taskCode) hasInString(code []byte, name string) bool {
	return slices.ContainsFunc(unspacedString().FindAllSubmatch(code, -1), func(match [][]byte) bool {
		if !hasName(match[1], name) {
			return false
		}
		info := stat(t.rules.absolute(string(match[1])))
		return info == nil || info.IsDir()
	})
}

// holdsModules is false of a folder of data, which Python could import only as an empty package.
func holdsModules(path string) (found bool) {
	err := filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && (entry.Type()&fs.ModeSymlink != 0 || isModuleFile(entry.Name())) {
			found = true
			return fs.SkipAll
		}
		return err
	})
	return found || err != nil // what cannot be listed may hold anything
}

func isModuleFile(name string) bool { return moduleName(name) != "" && moduleName(name) != name }
