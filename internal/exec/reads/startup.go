package reads

import (
	"archive/zip"
	"bytes"
	"embed"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/exec/watch"
	"github.com/quern-mr/quern/internal/storage/store"
)

// This file gives interpreters the code that reports their imports. That goes through PYTHONPATH, which only Python
// itself may see changed: a script that wraps it may test the variable.

//go:embed startup/*.py
var startupFiles embed.FS

// startupArchive returns the path of an archive with that code. Python writes no cache for a module in one.
var startupArchive = sync.OnceValues(func() (string, error) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	names, err := fs.Glob(startupFiles, "*/*")
	for i := 0; i < len(names) && err == nil; i++ {
		err = addUncompressed(archive, names[i])
	}
	if err != nil {
		return "", err
	} else if err := archive.Close(); err != nil {
		return "", err
	}
	return watch.FileInMemory(data.Bytes())
})

// addUncompressed spares Python the import of zlib.
func addUncompressed(archive *zip.Writer, name string) error {
	text, err := startupFiles.ReadFile(name)
	if err != nil {
		return err
	}
	module, err := archive.CreateHeader(&zip.FileHeader{Name: filepath.Base(name)})
	if err == nil {
		_, err = module.Write(text)
	}
	return err
}

// askForReports changes a command that is Python, or a shell's text that runs it.
func (c *client) askForReports(cmd *exec.Cmd) {
	archive, err := startupArchive()
	if err != nil { // they will report nothing
		return
	}
	if at := slices.Index(cmd.Args, "-c") + 1; shellName().MatchString(cmd.Path) && 0 < at && at < len(cmd.Args) {
		text := cmd.Args[at]
		if c.texts[text] == "" {
			c.texts[text] = beforeEachPython(text, "PYTHONPATH="+archive+"${PYTHONPATH:+:$PYTHONPATH} ")
		}
		cmd.Args = slices.Replace(slices.Clone(cmd.Args), at, at+1, c.texts[text])
	} else if startsPython(append([]string{cmd.Path}, cmd.Args[1:]...)) {
		cmd.Env = withFirstOnPath(cmd.Environ(), archive)
	}
}

func withFirstOnPath(environment []string, archive string) []string {
	for _, variable := range environment {
		if others, ok := strings.CutPrefix(variable, "PYTHONPATH="); ok && others != "" {
			archive += ":" + others
		}
	}
	return append(environment, "PYTHONPATH="+archive)
}

// beforeEachPython puts an assignment in front of each command of a shell's text that is plainly Python.
func beforeEachPython(text, assignment string) string {
	tree, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil || strings.Contains(text, "PYTHONPATH") || strings.Contains(text, "`") { // those have escapes
		return text
	}
	var starts []int
	for node := range syntax.Preorder(tree) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && startsPython(plainWords(call.Args)) {
			starts = append(starts, int(call.Args[0].Pos().Offset()))
		}
	}
	slices.Sort(starts)
	for _, at := range slices.Backward(starts) {
		text = text[:at] + assignment + text[at:]
	}
	return text
}

// plainWords returns nothing in place of a word that only the shell can work out.
func plainWords(words []*syntax.Word) (plain []string) {
	for _, word := range words {
		if quoted, ok := word.Parts[0].(*syntax.SglQuoted); ok && len(word.Parts) == 1 {
			plain = append(plain, quoted.Value)
		} else {
			plain = append(plain, word.Lit())
		}
	}
	return plain
}

var (
	shellName  = lazy.Regexp(`/(?:ba|da|a)?sh$`)
	pythonName = lazy.Regexp(`^(?:python|pypy)[\d.]*t?$`)
	// prefixWord matches the programs that only run the rest of their command, and their usual arguments.
	prefixWord = lazy.Regexp(`^(?:env|exec|nice|nohup|stdbuf|timeout|-\S+|\w+=.*|[\d.]+[smhd]?)$`)
	// pythonScript matches the start of a script for Python, with no option.
	pythonScript = lazy.Regexp(`^#!.*[/ ](?:python|pypy)[\d.]*t?\s*\n`)
	// skipsStartup matches the options under which Python would leave the variable as it is given.
	skipsStartup = lazy.Regexp(`^-[a-zA-Z]*[EIS]`)
)

// startsPython is true if nothing but Python, which restores the variable, will read the PYTHONPATH of a command.
func startsPython(words []string) bool {
	for len(words) > 1 && prefixWord().MatchString(words[0]) {
		words = words[1:]
	}
	path, err := exec.LookPath(words[0])
	if err != nil {
		return false
	}
	head, err := store.Head(path)
	if err != nil || !pythonName().MatchString(filepath.Base(path)) {
		return pythonScript().MatchString(head)
	}
	if strings.HasPrefix(head, "#!") { // a version manager's shim, or the like
		if text, err := os.ReadFile(path); err != nil || bytes.Contains(text, []byte("PYTHONPATH")) {
			return false
		}
	}
	options := words[1:]
	if script := slices.IndexFunc(options, func(word string) bool { return !strings.HasPrefix(word, "-") }); script >= 0 {
		options = options[:script]
	}
	return !slices.ContainsFunc(options, skipsStartup().MatchString)
}
