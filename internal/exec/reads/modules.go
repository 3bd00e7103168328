package reads

import (
	"bytes"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/storage/store"
)

// This file says which new names in a folder could have changed the outcome of Python's searches there. Besides the
// names that Python has reported, it reads the task's code, which covers what an interpreter imports before it
// begins to report, and one that never does.

// mayImport is true if Python may have looked for what is now at a path.
func (t taskCode) mayImport(path string) bool {
	entry, absolute := filepath.Base(path), t.rules.absolute(path)
	name := moduleName(entry)
	switch info := stat(absolute); {
	case strings.HasSuffix(entry, ".pth"): // Python follows each one as it starts, and it may hold code
		return isPackagesFolder(filepath.Dir(absolute))
	case info != nil && !info.IsDir() && name == entry: // a file with no ending
		return false
	case t.reports.ask(absolute), t.listedEntryPoints && stat(filepath.Join(absolute, entryPoints)) != nil:
		return true
	}
	var inTexts tried
	for _, text := range t.source.Texts {
		inTexts.addImports([]byte(text), true)
	}
	imports := func(file *plan.Read) bool { return t.triedFor(file).has(name, absolute) }
	return inTexts.has(name, absolute) || slices.ContainsFunc(t.files, imports) ||
		t.has("import "+path, func(code []byte) bool { return !isCompiled(code) && mayComputeName(code, path) }) ||
		t.reports[unreported] && slices.ContainsFunc(t.files, t.triesAnyName) && (isMetadata(entry) || holdsModules(absolute))
}

// importsWhatDataNames matches those of Python's own modules that take the names of modules from what they read.
var importsWhatDataNames = lazy.Regexp(`/(?:pickle|pydoc|logging/config)\.py$`)

// triesAnyName is true of installed code that may look for a module whose name stands nowhere in it.
func (t taskCode) triesAnyName(file *plan.Read) bool {
	if strings.Contains(file.Path, "-packages/") {
		return strings.HasSuffix(file.Path, ".so") || t.triedFor(file).takesAnyName
	}
	return importsWhatDataNames().MatchString(file.Path)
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

func (t taskCode) triedFor(file *plan.Read) *tried {
	if t.tried[file.Path] == nil {
		t.tried[file.Path] = new(triedFor(t.rules.absolute(file.Path), file.Code))
	}
	return t.tried[file.Path]
}

// entryPoints is the file in which an installed package offers its plugins.
const entryPoints = "entry_points.txt"

// moduleName returns the name by which code would ask for an entry of a folder, or nothing if none would.
func moduleName(entry string) string {
	switch name, ending, _ := strings.Cut(entry, "."); {
	case isMetadata(entry):
		project, _, _ := strings.Cut(name, "-") // the version follows
		return project
	case ending == "" || ending == "py" || ending == "pyc" || strings.HasSuffix(entry, ".so") ||
		strings.HasSuffix(entry, ".pth"):
		return name
	}
	return ""
}

func isMetadata(entry string) bool {
	return strings.HasSuffix(entry, ".dist-info") || strings.HasSuffix(entry, ".egg-info")
}

// modulesAmong returns, in order, those names of a listing that Python could have use for.
func modulesAmong(names []string) (modules []string) {
	for _, name := range names {
		if name = strings.TrimSuffix(name, "/"); moduleName(name) != "" {
			modules = append(modules, name)
		}
	}
	slices.Sort(modules)
	return modules
}

var compiled = lazy.Regexp(`^(.*)/__pycache__/([^./]+)\.[^/]*\.pyc$`)

// sourceOf returns the module that a file of Python's cache stands for.
func sourceOf(path string) (source string, ok bool) {
	if !strings.HasSuffix(path, ".pyc") {
		return "", false
	}
	parts := compiled().FindStringSubmatch(path)
	if parts == nil {
		return "", false
	}
	return parts[1] + "/" + parts[2] + ".py", true
}

var (
	importing = lazy.Regexp(`^\s*(?:try:\s*)?(?:from\s+([\w.]+)\s+)?import\s+([^#;]*)`)
	word      = lazy.Regexp(`\w+`)
	// importingByName matches a call such as import_optional("name").
	importingByName = lazy.Regexp(`(?:import|find_spec)\w*\(\s*["']([\w.]+)`)
	// quotedName matches a string that is a module's name, or the fixed start of one.
	quotedName = lazy.Regexp(`["']([\w-]+)["'.{%]`)
	// computing matches a call that finds modules by a value. Its groups are the literal start of that value, and the
	// closing quote if the literal is all of it.
	computing = lazy.Regexp(`\b(?:import_module|__import__|find_spec|run_module|iter_modules|walk_packages|` +
		`resolve_name|entry_points|distributions|metadata\.version)\(\s*(?:f?["']([\w.]*)(["']\s*[,)])?)?`)
)

// tried has the modules that Python may have looked for, given some code.
type tried struct {
	names map[string]bool
	// prefixes start the names that the code may compute. So does its own folder, if that is set.
	prefixes []string
	folder   string
	// takesAnyName is true if the code may import whatever module its caller names.
	takesAnyName bool
}

func (t *tried) add(name string) {
	if t.names == nil {
		t.names = map[string]bool{}
	}
	t.names[name] = true
}

func (t *tried) has(name, path string) bool {
	return t.names[name] || t.folder != "" && in(t.folder, path) ||
		slices.ContainsFunc(t.prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// addImports adds the names on the lines that import. In the user's own code that is any word on a line with "import",
// which takes in import_module("name") and python -c.
func (t *tried) addImports(code []byte, own bool) {
	for line := range bytes.Lines(code) {
		if !bytes.Contains(line, []byte("import")) && !bytes.Contains(line, []byte("find_spec")) {
			continue
		}
		if !own {
			line = importedBy(line)
		}
		for _, name := range word().FindAll(line, -1) {
			t.add(string(name))
		}
	}
}

// addComputed is for an installed package's module that computes names. Most large packages have one, so it cannot
// stand for any name, as the user's own does. It stands for the names in its strings, and for those of its own package.
func (t *tried) addComputed(code []byte, path string) {
	for _, parts := range quotedName().FindAllSubmatch(code, -1) {
		name := strings.ReplaceAll(string(parts[1]), "-", "_")
		if t.add(name); strings.HasSuffix(name, "_") && name[0] != '_' {
			t.prefixes = append(t.prefixes, name)
		}
	}
	for dir := range packagesAbove(path) {
		t.folder = dir
	}
}

// importedBy returns the part of a line that names modules. That leaves out the b of "from a import b", which is
// seldom one, unless the import is relative.
func importedBy(line []byte) []byte {
	if parts := importing().FindSubmatch(line); parts != nil {
		if from := parts[1]; len(from) > 0 && from[0] != '.' {
			return from
		}
		return parts[2]
	}
	if parts := importingByName().FindSubmatch(line); parts != nil {
		return parts[1]
	}
	return nil
}

func computesNames(code []byte) bool {
	calls := computing().FindAllSubmatch(code, -1)
	return slices.ContainsFunc(calls, func(call [][]byte) bool { return len(call[2]) == 0 })
}

// mayComputeName is true if some code computes the names of modules, and one of those could lead to a path. Only the
// literal start of a name can rule a module out.
func mayComputeName(code []byte, path string) bool {
	return slices.ContainsFunc(computing().FindAllSubmatch(code, -1), func(call [][]byte) bool {
		start, _, _ := strings.Cut(string(call[1]), ".")
		return len(call[2]) == 0 && strings.Contains("/"+path, "/"+start)
	})
}

// triedFor returns the modules that Python may have looked for, given that it read a file: those that lead to the file,
// and those that it imports.
func triedFor(path string, own bool) (t tried) {
	t.add("sitecustomize")
	t.add("usercustomize")
	if strings.HasSuffix(path, ".py") || strings.HasSuffix(path, ".so") {
		t.add(moduleName(filepath.Base(path)))
		for dir := range packagesAbove(path) {
			t.add(filepath.Base(dir))
		}
	}
	if !own && !strings.HasSuffix(path, ".py") {
		return t
	}
	if head, err := store.Head(path); err == nil && !strings.HasPrefix(head, elfMagic) {
		code, _ := os.ReadFile(path) // if it has gone, that is found as a change
		if t.addImports(code, own); strings.Contains(path, "-packages/") && computesNames(code) {
			t.addComputed(code, path)
			t.takesAnyName = mayComputeName(code, "")
		}
	}
	return t
}

// packagesAbove yields the folders of the packages that hold a module, the innermost first.
func packagesAbove(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		dir := filepath.Dir(path)
		for len(dir) > 1 && stat(dir+"/__init__.py") != nil && yield(dir) {
			dir = filepath.Dir(dir)
		}
	}
}
