package command

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/store"
)

var scriptExtensions = []string{".awk", ".bash", ".jl", ".jq", ".js", ".lua", ".mjs", ".php", ".pl", ".py", ".r", ".rb", ".sed", ".sh", ".tcl", ".ts"}

type pathSet map[string]bool

// describeCode checks that each stage's scripts can start, and finds their code.
func describeCode(stages [][]*Script, sideFiles []string) ([]plan.Code, error) {
	for _, path := range sideFiles {
		if store.IsURL(path) {
			return nil, fmt.Errorf("--file %s: commands read their files from the disk, so download it first", path)
		}
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("--file: %w", err)
		}
	}
	for _, s := range slices.Concat(stages...) {
		if err := s.preflight(); err != nil {
			return nil, err
		}
	}
	return findCode(stages, sideFiles), nil
}

func codeFiles(stages [][]*Script, sideFiles []string) (files []string) {
	for _, code := range findCode(stages, sideFiles) {
		files = append(files, code.Files...)
	}
	return files
}

// findCode finds the files that each stage's results depend on: those that it names, side files,
// and the likely modules of its scripts. A script that only another stage names is left to that stage.
func findCode(stages [][]*Script, sideFiles []string) []plan.Code {
	code := make([]plan.Code, len(stages))
	named, anyNamed, written := make([]pathSet, len(stages)), pathSet{}, pathSet{}
	for i, scripts := range stages {
		named[i] = pathSet{}
		for _, s := range scripts {
			code[i].Texts = append(code[i].Texts, s.source, fmt.Sprint(s.okExit))
			s.findFiles(named[i], written)
		}
		maps.Copy(anyNamed, named[i])
	}
	for i, files := range named {
		if len(stages[i]) == 0 {
			continue
		}
		others := slices.Clone(sideFiles)
		for path := range files {
			others = append(others, modulesBeside(path)...)
			if target, err := filepath.EvalSymlinks(path); err == nil && isLink(path) {
				others = append(others, modulesBeside(target)...)
			}
		}
		for _, path := range others {
			if path = absolute(path); !anyNamed[path] || !isScript(path) {
				files[path] = true
			}
		}
		code[i].Files = slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(path string) bool { return written[path] })
	}
	return code
}

// readableFile leaves out names such as /dev/stdin, which lead to another file in each process.
func readableFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && unix.Access(path, unix.R_OK) == nil &&
		!strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/proc/")
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&os.ModeSymlink != 0
}

func isScript(path string) bool {
	if slices.Contains(scriptExtensions, strings.ToLower(filepath.Ext(path))) {
		return true
	}
	start, err := store.Head(path)
	return err == nil && strings.HasPrefix(start, "#!")
}

func modulesBeside(script string) (modules []string) {
	extension := filepath.Ext(script)
	if extension == "" || !isScript(script) {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Dir(script)) // a folder that cannot be listed has none to find
	for _, entry := range entries {
		if path := filepath.Join(filepath.Dir(script), entry.Name()); filepath.Ext(path) == extension && readableFile(path) {
			modules = append(modules, path)
		}
	}
	return modules
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}
