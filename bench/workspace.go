package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/quern-mr/quern/bench/dataset"
)

// A workspace is the checkout and the cache, and the tools made ready in them so far.
type workspace struct {
	repo, dir, books string
	versions         map[string]string // of each ready tool; empty for the checkout's own

	// Set by the tools that find them.
	python, sparkHome, hadoopClassPath string
}

// A tool is a program that must be built, installed or found before the clock starts.
type tool struct {
	name    string
	prepare func(context.Context, *workspace) (version string, err error)
}

func newWorkspace(ctx context.Context, dir, books string) (*workspace, error) {
	repo, err := firstLine(ctx, "go", "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return nil, err
	}
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("%w: name a folder with -dir", err)
		}
		dir = filepath.Join(cache, "quern-bench")
	}
	w := &workspace{repo: repo, versions: map[string]string{}}
	if w.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if books != "" {
		if w.books, err = filepath.Abs(books); err != nil {
			return nil, err
		}
	}
	return w, os.MkdirAll(filepath.Join(w.dir, "bin"), 0o755)
}

func (w *workspace) prepare(ctx context.Context, tools []tool) error {
	for _, t := range tools {
		if _, ready := w.versions[t.name]; ready {
			continue
		}
		version, err := t.prepare(ctx, w)
		if err != nil {
			return fmt.Errorf("prepare %s: %w", t.name, err)
		}
		w.versions[t.name] = version
	}
	return nil
}

// input makes a set's files, unless they are in the cache.
func (w *workspace) input(ctx context.Context, set *dataset.Set) (_ input, err error) {
	dir, cache := "", filepath.Join(w.dir, "data")
	switch {
	case set.ParquetOf != nil:
		dir, err = dataset.Keep(cache, set.Name, func(dir string) error { return w.writeParquet(ctx, set.ParquetOf, dir) })
	case set == dataset.Embeddings || set == dataset.ParquetDocuments:
		dir, err = dataset.Keep(cache, set.Name, func(dir string) error { return w.writeWithPyarrow(ctx, set, dir) })
	default:
		dir, err = set.Ensure(ctx, cache)
	}
	if err != nil {
		return input{}, err
	}
	return findInput(dir, "*-*")
}

func (w *workspace) program(pkg string) string { return filepath.Join(w.dir, "bin", path.Base(pkg)) }

func goProgram(pkg string) tool {
	return tool{pkg, func(ctx context.Context, w *workspace) (string, error) {
		_, err := firstLine(ctx, "env", "CGO_ENABLED=0", "go", "build", "-C", w.repo, "-o", w.program(pkg), "./"+pkg)
		return "", err
	}}
}

var classicPrograms = tool{"src", func(ctx context.Context, w *workspace) (string, error) {
	_, err := firstLine(ctx, "make", "-C", filepath.Join(w.repo, "src"), "build")
	return "", err
}}

var systemSort = tool{"coreutils", func(ctx context.Context, _ *workspace) (string, error) {
	return firstLine(ctx, "sort", "--version")
}}

// python is in an empty virtual environment. Otherwise a version manager's shim, and any .pth files that the machine
// has, would be timed with every start.
var python = tool{"Python", func(ctx context.Context, w *workspace) (version string, err error) {
	environment := filepath.Join(w.dir, "venv")
	if _, err = firstLine(ctx, "python3", "-m", "venv", "--clear", "--without-pip", environment); err != nil {
		return "", err
	}
	w.python = filepath.Join(environment, "bin", "python3")
	return firstLine(ctx, w.python, "--version")
}}

var (
	duckDBCLI  = condaProgram("DuckDB", "duckdb-cli", "bin/duckdb")
	ripgrepCLI = condaProgram("ripgrep", "ripgrep", "bin/rg")
)

var polarsLibrary, pyarrowLibrary = condaLibrary("Polars", "polars"), condaLibrary("pyarrow", "pyarrow")

func condaLibrary(name, pkg string) tool {
	return tool{name, func(ctx context.Context, w *workspace) (string, error) {
		if err := w.installFromConda(ctx, pkg); err != nil {
			return "", err
		}
		return firstLine(ctx, w.conda(pkg, "bin/python"), "-I", "-c", "import "+pkg+"; print("+pkg+".__version__)")
	}}
}

var arrowLibrary = tool{"pyarrow", func(ctx context.Context, w *workspace) (string, error) {
	if err := w.installFromConda(ctx, "pyarrow", "numpy"); err != nil {
		return "", err
	}
	return firstLine(ctx, w.conda("pyarrow", "bin/python"), "-I", "-c", "import pyarrow; print(pyarrow.__version__)")
}}

func condaProgram(name, pkg, program string) tool {
	return tool{name, func(ctx context.Context, w *workspace) (string, error) {
		if err := w.installFromConda(ctx, pkg); err != nil {
			return "", err
		}
		return firstLine(ctx, w.conda(pkg, program), "--version")
	}}
}

func (w *workspace) conda(pkg, file string) string { return filepath.Join(w.dir, "peers", pkg, file) }

// installFromConda marks a whole installation with a file, as an environment cannot be renamed.
func (w *workspace) installFromConda(ctx context.Context, pkg string, others ...string) error {
	prefix := w.conda(pkg, "")
	marker := prefix + ".done"
	if _, err := os.Stat(marker); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	log.Printf("installing %s", pkg)
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	args := append([]string{"create", "-q", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", pkg}, others...)
	if _, err := firstLine(ctx, "micromamba", args...); err != nil {
		return err
	}
	return os.WriteFile(marker, nil, 0o644)
}

// firstLine runs a program and returns the first line that it prints.
func firstLine(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, bytes.TrimSpace(stderr.Bytes()))
	}
	line, _, _ := strings.Cut(string(output), "\n")
	return line, nil
}

// findFiles returns the paths under dir that match pattern, sorted; there is at least one.
func findFiles(dir, pattern string) ([]string, error) {
	paths, err := fs.Glob(os.DirFS(dir), pattern)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s has no %s", dir, pattern)
	}
	for i := range paths {
		paths[i] = filepath.Join(dir, paths[i])
	}
	return paths, nil
}
