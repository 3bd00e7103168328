package command

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// findFiles notes each word that is a file, and the files that the script redirects into.
func (s *Script) findFiles(named, written pathSet) {
	folders := []string{"."} // where the script may be, given each cd so far
	note := func(text string, pattern bool) {
		for _, name := range namesIn(text) {
			for _, path := range filesCalled(name, pattern, folders) {
				named[path] = true
			}
		}
	}
	if s.tree == nil {
		note(s.text, false)
		return
	}
	for node := range syntax.Preorder(s.tree) {
		switch n := node.(type) {
		case *syntax.Word:
			for _, text := range expanded(n) {
				note(text, isPattern(n))
			}
		case *syntax.Redirect:
			if words := expanded(n.Word); len(words) == 1 && strings.Contains(n.Op.String(), ">") {
				written[absolute(words[0])] = true
			}
		case *syntax.CallExpr:
			if len(n.Args) == 0 {
				continue
			}
			if path, err := exec.LookPath(n.Args[0].Lit()); err == nil && isScript(path) {
				note(path, false)
			}
			for i, arg := range n.Args[1:] {
				switch before, words := n.Args[i].Lit(), expanded(arg); {
				case len(words) != 1:
				case before == "cd":
					folders = append(folders, within(folders[len(folders)-1], words[0]), words[0])
				case before == "-m": // a Python module
					module := strings.ReplaceAll(words[0], ".", "/")
					note(module+".py "+module+"/__main__.py", false)
				}
			}
		}
	}
}

// namesIn returns what could be a file's name in a word, which may be an option
// with a value, or a whole program for another shell or language.
func namesIn(word string) []string {
	names := strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune("= \t\n\"'(),;<|", r) })
	if len(word) > 2 && word[0] == '-' {
		names = append(names, word[2:])
	}
	return append(names, word)
}

// filesCalled returns the files that have a name, or that match it as a pattern, in any of the folders.
func filesCalled(name string, pattern bool, folders []string) (files []string) {
	for _, folder := range folders {
		paths := []string{within(folder, name)}
		if pattern {
			matches, _ := filepath.Glob(paths[0]) // what is no pattern matches nothing
			paths = append(paths, matches...)
		}
		for _, path := range paths {
			if readableFile(path) {
				files = append(files, absolute(path))
			}
		}
	}
	return files
}

// isPattern is true if the shell will match a word against the names of files.
func isPattern(word *syntax.Word) bool {
	return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		bare, ok := part.(*syntax.Lit)
		return ok && strings.ContainsAny(bare.Value, "*?[")
	})
}

func within(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}
