package doctest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// HasPython is true if python3 is of a version that the package supports.
var HasPython = sync.OnceValue(func() bool {
	return exec.Command("python3", "-c", "import sys; sys.exit(sys.version_info < (3, 10))").Run() == nil
})

// setUp compiles the package, and makes a virtual environment that can import what is installed.
const setUp = `import compileall, glob, site, sys, venv
package, environment = sys.argv[1:]
venv.create(environment, symlinks=True)
with open(glob.glob(glob.escape(environment) + "/lib/*/site-packages")[0] + "/installed.pth", "w") as file:
    print(*site.getsitepackages(), sep="\n", file=file)
sys.exit(not compileall.compile_dir(package, quiet=1))`

// UsePython lets each python3 that the tests start import the checkout's package, from a copy in dir. That Python
// starts quickly: with no shim such as pyenv's, no code from the machine's .pth files, and nothing to compile.
func UsePython(checkout, dir string) error {
	if !HasPython() {
		return nil // the tests that need Python say what is wrong
	}
	path, environment := filepath.Join(dir, "path"), filepath.Join(dir, "environment")
	if err := os.CopyFS(filepath.Join(path, "quern"), os.DirFS(filepath.Join(checkout, "python/quern"))); err != nil {
		return err
	}
	if printed, err := exec.Command("python3", "-c", setUp, path, environment).CombinedOutput(); err != nil {
		return fmt.Errorf("set up Python: %w\n%s", err, printed)
	}
	return errors.Join(
		os.Setenv("PATH", filepath.Join(environment, "bin")+":"+os.Getenv("PATH")),
		os.Setenv("PYTHONPATH", path), os.Setenv("MYPYPATH", path), os.Setenv("PYTHONDONTWRITEBYTECODE", "1"),
	)
}
