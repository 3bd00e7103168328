// Package samebytes draws jobs at random, and demands the same bytes however each is run.
// It knows Quern only by its command lines, messages and files, so that it can guard any change to the engine.
package samebytes

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quern-mr/quern/internal/testing/doctest"
)

var (
	firstSeed = flag.Uint64("first", 0, "the first job's `SEED`")
	jobCount  = flag.Uint64("jobs", 0, "draw `N` jobs (default: 12, or 2,000 in a soak)")
	eachKind  = flag.Bool("each-kind", false, "draw one job of each kind")
	keep      = flag.String("keep", "", "work in the new folder `DIR`, and leave the programs and files there")
)

// root has the programs, and a folder for each job.
var root string

func TestMain(m *testing.M) {
	flag.Parse()
	err := makeRoot()
	if err == nil {
		if err = install(); err == nil {
			m.Run()
		}
		if *keep == "" {
			err = errors.Join(err, os.RemoveAll(root))
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func makeRoot() (err error) {
	if *keep == "" {
		root, err = os.MkdirTemp("", "samebytes")
	} else if root, err = filepath.Abs(*keep); err == nil {
		err = os.Mkdir(root, 0o777)
	}
	return err
}

// install puts quern and gojob on the PATH, and lets Python import a copy of the package.
func install() error {
	bin, python := filepath.Join(root, "bin"), filepath.Join(root, "python")
	build := exec.Command("go", "build", "-ldflags=-s", "-o", bin+"/", "../../cmd/quern", "./gojob")
	if printed, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, printed)
	}
	return errors.Join(
		doctest.UsePython("../..", python),
		os.Setenv("PATH", bin+":"+os.Getenv("PATH")),
		os.Setenv("PYTHONHASHSEED", "0"), // or each script would start again to set it
	)
}

// namesAFlag is true if a refusal has one of the flags among args, as a whole word.
func namesAFlag(refusal string, args []string) bool {
	for said := range strings.FieldsFuncSeq(refusal, func(r rune) bool { return r != '-' && (r < 'a' || r > 'z') }) {
		for _, arg := range args {
			if flag, _, _ := strings.Cut(arg, "="); flag == said && strings.HasPrefix(flag, "-") {
				return true
			}
		}
	}
	return false
}
