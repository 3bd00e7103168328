package reads

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
)

// Some things reach a program without a call that names them, as a variable does. A change to one of those counts only
// if the user's code could have asked for it, and this file searches the code for that.

// A Source is the code of a stage that is known without watching.
type Source struct{ Texts, Files []string }

// longestSettings is the size up to which a file of the user's that is no code, such as .env, is searched for names.
const longestSettings = 64 << 10

var (
	// expansion asks for the dollar, since data may have any word in it.
	expansion = lazy.Regexp(`\$[{(]?(\w+)`)
	// asksAttributes matches the usual ways to get a file's time, owner or permissions. docs/update.md has examples.
	asksAttributes = lazy.Regexp(`mtime|st_(?:mode|uid|gid|ctime)|getctime|[lL]astModified|\bos\.access\(|` +
		`\.owner\(|\bfile\.info\(|\bstat\b[^\n]*\)\[|\s-(?:nt|ot|newer\w*|mmin|perm)\s|(?:\[|\btest) +-[wOG] |` +
		`\bstat["', ]+-|\bls["', ]+(?:-\w+["', ]+)*-\w*[lt]|\bdate [^\n|;]*-r |\bfind [^\n|;]*-(?:printf|user|ls)\b|` +
		`\b(?:tarfile|zipfile|make_archive|copy2|copystat|copytree)\b`)
	// listsFolders matches Python's ways to list a folder.
	listsFolders = lazy.Regexp(`\b(?:[ir]?glob|iterdir|listdir|scandir|walk)\(`)
	// quernsPackage matches the modules of Quern's Python package, which are not the user's even in a checkout.
	quernsPackage = lazy.Regexp(`(^|/)quern/_\w+\.py$`)
)

// A codeCache has what searches of files have found, since most tasks share their code.
type codeCache struct {
	// answers are by a file's path and a question. The others are by path.
	answers  map[[2]string]bool
	tried    map[string]*tried
	expanded map[string][]string
}

func newCodeCache() codeCache {
	return codeCache{map[[2]string]bool{}, map[string]*tried{}, map[string][]string{}}
}

// taskCode answers questions about the code of one task.
type taskCode struct {
	codeCache
	rules  *rules
	source Source
	// files are those that the task opened, and searched has the folders in which it searched for modules.
	files    []*plan.Read
	searched map[string]bool
	// listedEntryPoints is true if it asked the installed packages for their plugins.
	listedEntryPoints bool
	reports           reports
}

func (c *Checker) codeOf(reads *plan.Reads, source Source) taskCode {
	code := taskCode{codeCache: c.code, rules: &c.rules, source: source}
	code.searched, code.reports = map[string]bool{}, reports{}
	for _, read := range plan.Distinct(reads) {
		code.listedEntryPoints = code.listedEntryPoints || filepath.Base(read.Path) == entryPoints
		switch {
		case read.Kind == plan.Contents && read.Digest != 0:
			code.files = append(code.files, read)
		case read.Kind == plan.Modules || read.Kind == plan.Search:
			code.searched[read.Path] = true
		case read.Kind == plan.Import:
			code.reports[strings.Join(read.Names, "")] = true
		}
	}
	return code
}

// has is true if some of the user's code passes a test, whose answers are cached under the question.
func (t taskCode) has(question string, test func(code []byte) bool) bool {
	inFile := func(path string) bool { return t.fileHas(path, question, test) }
	return slices.ContainsFunc(t.source.Texts, func(text string) bool { return test([]byte(text)) }) ||
		slices.ContainsFunc(t.source.Files, inFile) ||
		slices.ContainsFunc(t.files, func(file *plan.Read) bool {
			return file.Code && !quernsPackage().MatchString(file.Path) && inFile(file.Path)
		})
}

func (t taskCode) fileHas(path, question string, test func(code []byte) bool) bool {
	key := [2]string{path, question}
	if _, known := t.answers[key]; !known {
		text, err := os.ReadFile(t.rules.absolute(path))
		t.answers[key] = err != nil || test(text) // a file that only a node has may hold anything
	}
	return t.answers[key]
}

func isCompiled(code []byte) bool { return bytes.HasPrefix(code, []byte(elfMagic)) }

// matches passes over compiled programs, whose libraries would match any such pattern.
func (t taskCode) matches(pattern *regexp.Regexp) bool {
	return t.has(pattern.String(), func(code []byte) bool { return !isCompiled(code) && pattern.Match(code) })
}

func (t taskCode) namesVariable(name string) bool {
	return t.has("$"+name, func(code []byte) bool { return hasName(code, name) }) ||
		slices.ContainsFunc(t.files, func(file *plan.Read) bool {
			return !file.Code && !IsInstalled(file.Path) && slices.Contains(t.expandedIn(file.Path), name)
		})
}

// hasName asks for a whole word, except in a compiled program, whose strings may run into each other.
func hasName(code []byte, name string) bool {
	if !bytes.Contains(code, []byte(name)) {
		return false
	}
	pattern, err := regexp.Compile(`\b` + regexp.QuoteMeta(name) + `\b`)
	return err != nil || isCompiled(code) || pattern.Match(code)
}

// expandedIn returns the variables that a file of settings expands.
func (t taskCode) expandedIn(name string) []string {
	variables, known := t.expanded[name]
	if known {
		return variables
	}
	for _, match := range expansion().FindAllSubmatch(t.settingsIn(name), -1) {
		variables = append(variables, string(match[1]))
	}
	t.expanded[name] = variables
	return variables
}

// settingsIn returns the text of a file that is short enough to hold settings.
func (t taskCode) settingsIn(name string) (text []byte) {
	path := t.rules.absolute(name)
	if info := stat(path); info != nil && info.Mode().IsRegular() && info.Size() <= longestSettings {
		text, _ = os.ReadFile(path) // what cannot be read has told a task nothing
	}
	return text
}
