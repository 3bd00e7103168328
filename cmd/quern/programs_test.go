package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quern-mr/quern/internal/testing/doctest"
)

// A folder is where one test's commands run.
type folder struct {
	*testing.T
	dir string
}

func newFolder(t *testing.T) folder { return folder{t, t.TempDir()} }

// sh runs a script, and returns all that it printed.
func (f folder) sh(script string, args ...string) string {
	f.Helper()
	cmd := exec.CommandContext(f.Context(), "bash", append([]string{"-euc", script, "bash"}, args...)...)
	cmd.Dir, cmd.Env = f.dir, append(os.Environ(), "PYTHONDONTWRITEBYTECODE=1")
	printed, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, printed)
	}
	return string(printed)
}

func (f folder) write(name, text string) {
	f.Helper()
	path := filepath.Join(f.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		f.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o777); err != nil {
		f.Fatal(err)
	}
}

// Each mapper prints "old" until the change, which by default turns that word into "new" in every file that is named.
type dependency struct {
	name, mapper, flags, setUp string
	files                      map[string]string
	change, blamed             string
	// unrelated, if set, replaces the usual changes that must keep all work.
	unrelated string
}

// Reading the command and its scripts finds these, so --no-watch does too.
var named = []dependency{
	{
		name: "compiled program on PATH", mapper: "tool", setUp: `mkdir bin; cc -o bin/tool tool.c`,
		change: `sed -i.bak s/old/new/ tool.c; cc -o bin/tool tool.c`,
		files:  map[string]string{"tool.c": "#include <stdio.h>\nint main() { puts(\"old\"); }\n"}, blamed: "tool",
	},
	{
		name: "behind timeout", mapper: "timeout -s KILL 60 m.sh", files: map[string]string{"bin/m.sh": sayOld},
		blamed: "m.sh",
	},
	{
		name: "behind env and nice", mapper: "env X=1 nice -n 5 m.sh", files: map[string]string{"bin/m.sh": sayOld},
		blamed: "m.sh",
	},
	{
		name: "on a PATH of its own", mapper: "PATH=own:$PATH m.sh", files: map[string]string{"own/m.sh": sayOld},
		blamed: "m.sh",
	},
	{name: "below $(pwd)", mapper: `"$(pwd)/m.sh"`, files: map[string]string{"m.sh": sayOld}, blamed: "m.sh"},
	{
		name: "after cd, in sh -c", mapper: `sh -c 'cd sub && ./m'`, files: map[string]string{"sub/m": sayOld},
		blamed: "sub/m",
	},
	{
		name: "sourced by a script", mapper: "m.sh", blamed: "lib/words",
		files: map[string]string{"bin/m.sh": "#!/bin/sh\n. \"$(dirname \"$0\")/../lib/words\"\n", "lib/words": "echo old\n"},
	},
	{
		name: "sourced from the folder above", mapper: "p/bin/m.sh", blamed: "p/lib/c",
		files: map[string]string{
			"p/bin/m.sh": "#!/bin/sh\nROOT=$(cd \"$(dirname \"$0\")/..\" && pwd)\n. \"$ROOT/lib/c\"\n", "p/lib/c": "echo old\n",
		},
	},
	{name: "found by which", mapper: "$(which m)", files: map[string]string{"bin/m": sayOld}, blamed: "m"},
	{
		name: "started by find", mapper: `find bin -name m -exec m {} \;`, files: map[string]string{"bin/m": sayOld},
		blamed: "m",
	},
	{
		name: "side file that a script could write", mapper: "./m.sh", flags: "--file words", blamed: "words",
		files: map[string]string{"m.sh": "#!/bin/sh\n[ -f words ] || echo none > words\ncat words\n", "words": "old\n"},
	},
	{
		name: "module of a here-document", mapper: "./m.sh", blamed: "lib/rules.py",
		files: map[string]string{"m.sh": "#!/bin/sh\npython3 - <<EOF\nimport lib.rules\nEOF\n", "lib/rules.py": printOld},
	},
	{
		name: "module on a path in a variable", mapper: "python3 m.py", blamed: "lib/r.py",
		files: map[string]string{
			"m.py": "import pathlib, sys\nLIB = pathlib.Path(__file__).parent / 'lib'\n" +
				"sys.path.insert(0, str(LIB))\nimport r\n",
			"lib/r.py": printOld,
		},
	},
	{
		name: "data that is named", mapper: "cat - words >/dev/null; cat words", files: map[string]string{"words": "old\n"},
		blamed: "words",
	},
	{
		name: "awk's own modules", mapper: "awk -f m.awk", files: map[string]string{"m.awk": "{ print \"old\" }\n"},
		blamed: "m.awk",
	},
	{
		name: "module on PYTHONPATH", mapper: "PYTHONPATH=src python3 -m job", blamed: "src/job/say.py",
		files: map[string]string{
			"src/job/__init__.py": "", "src/job/__main__.py": "from . import say\n", "src/job/say.py": printOld,
		},
	},
	{
		name: "folder that Python runs", mapper: "python3 -u app",
		files: map[string]string{"app/__main__.py": "import say\n", "app/say.py": printOld}, blamed: "app/say.py",
	},
	{
		name: "module in a folder", mapper: "./m.py", blamed: "lib/rules.py",
		files: map[string]string{
			"m.py": "#!/usr/bin/env python3\ndef f():\n    from lib import rules\nf()\n", "lib/rules.py": printOld,
		},
	},
	{
		name: "module on an added path", mapper: "python3 jobs/m.py", blamed: "shared/rules.py",
		files: map[string]string{
			"jobs/m.py": "import os, sys\n" +
				"sys.path.insert(0, os.path.join(os.path.dirname(__file__), '..', 'shared'))\nimport rules\n",
			"shared/rules.py": printOld,
		},
	},
	{
		name: "module with a computed name", mapper: "python3 m.py one", blamed: "rules/one.py",
		files: map[string]string{
			"m.py": "import importlib, sys\nimportlib.import_module(f'rules.{sys.argv[1]}')\n", "rules/one.py": printOld,
		},
	},
	{
		name: "module of python -c", mapper: `python3 -c 'import lib.rules'`,
		files: map[string]string{"lib/rules.py": printOld}, blamed: "lib/rules.py",
	},
	{
		name: "script that Python starts", mapper: "python3 m.py", blamed: "tools/say.sh",
		files: map[string]string{"m.py": "import subprocess\nsubprocess.run(['tools/say.sh'])\n", "tools/say.sh": sayOld},
	},
	{
		name: "another virtualenv", mapper: "python3 m.py", files: map[string]string{"m.py": "import pkg\n"},
		change: `echo '. new/bin/activate' > profile`,
		setUp: `for v in old new; do python3 -m venv --without-pip $v
			(cd $v/lib/*/site-packages; echo "print('$v')" > pkg.py); done
			echo '. old/bin/activate' > profile`,
	},
	{
		name: "another version of a package", mapper: "v/bin/python3 m.py", files: map[string]string{"m.py": "import pkg\n"},
		setUp: `python3 -m venv --without-pip v; cd v/lib/*/site-packages; mkdir pkg pkg-1.dist-info
			echo 'import pkg.say' > pkg/__init__.py; echo "print('old')" > pkg/say.py`,
		change: `cd v/lib/*/site-packages; mv pkg-1.dist-info pkg-2.dist-info; echo "print('new')" > pkg/say.py`,
	},
	{
		name: "variable", mapper: "echo $LIMIT", setUp: `echo export LIMIT=old > profile`,
		change: `echo export LIMIT=new > profile`, blamed: "$LIMIT",
	},
	{
		name: "variable that was not set", mapper: `awk '{ print ENVIRON["LIMIT"] ? "new" : "old" }'`,
		change: `echo export LIMIT=1 > profile`, blamed: "$LIMIT",
	},
	{
		name: "link to a folder in --file", mapper: "cat $(echo side)/link/words", flags: "--file side",
		setUp: `mkdir side; ln -s ../far side/link`,
		files: map[string]string{"far/words": "old\n"}, blamed: "side",
	},
	{
		name: "input of the same size and time", mapper: "cat", setUp: `echo old > in`,
		change: `echo new > other; touch -r in other; mv other in`,
	},
	{
		name: "input rewritten in place", mapper: "cat", setUp: `echo old > in`,
		change: `touch -r in was; echo new > in; touch -r was in`,
	},
}

// Only watching finds these.
var computed = []dependency{
	{
		name: "table of a Python mapper", mapper: "python3 m.py", blamed: "words changed",
		files:  map[string]string{"m.py": "print(open('wor' + 'ds').read(), end='')\n", "words": "old\n"},
		change: "echo new > words",
	},
	{
		name: "table of awk", mapper: `awk '{ getline < ("t/" $1); print }'`, blamed: "t/line changed",
		files: map[string]string{"t/line": "old\n"},
	},
	{
		name: "file that was absent", mapper: `read x; cat $x.txt 2>/dev/null || echo old`, change: "echo new > line.txt",
		blamed: "line.txt is new",
	},
	{
		name: "file that has gone", mapper: `read x; [ -e $x ] && echo old || echo new`, setUp: ": > line", change: "rm line",
		blamed: "line is gone",
	},
	{
		name: "new file in a listed folder", mapper: "ls t | head -1", setUp: "mkdir t; : > t/old", change: ": > t/new",
		blamed: "t/new is new",
	},
	{
		name: "folder of a Python script that lists it", unrelated: ":", mapper: "python3 m.py", change: ": > new.txt",
		blamed: "new.txt is new",
		files: map[string]string{
			"m.py": "import glob, json\nprint(min(glob.glob('*.txt'))[:3])\n", "old.txt": "",
		},
	},
	{
		name: "link to a folder", mapper: "cd current && cat words", blamed: "current", change: "ln -sfn b current",
		setUp: "mkdir a b; echo old > a/words; echo new > b/words; ln -s a current",
	},
	{
		name: "variable of a script", mapper: "./m.sh", files: map[string]string{"m.sh": "#!/bin/sh\necho ${WORD:-old}\n"},
		change: "echo export WORD=new > profile", blamed: "$WORD changed",
	},
	{
		name: "time zone", mapper: "date +%Z", setUp: "echo export TZ=old0 > profile",
		change: "echo export TZ=new0 > profile", blamed: "$TZ changed",
	},
	{
		name: "package that was missed", mapper: "v/bin/python3 m.py", blamed: "quick.py is new",
		files: map[string]string{"m.py": "try:\n    import quick\nexcept ImportError:\n    print('old')\n"},
		setUp: "python3 -m venv --without-pip v", change: `cd v/lib/*/site-packages; echo "print('new')" > quick.py`,
	},
	{
		name: "module that hides another", mapper: "python3 m.py",
		files:  map[string]string{"m.py": "import colorsys\nprint(getattr(colorsys, 'WORD', 'old'))\n"},
		change: `echo "WORD = 'new'" > colorsys.py`, blamed: "colorsys.py is new",
	},
	{
		name: "source of a compiled module", mapper: "env -u PYTHONDONTWRITEBYTECODE python3 m.py", blamed: "say.py",
		files: map[string]string{"m.py": "import say, json\n", "say.py": printOld}, change: `echo "print('new') " > say.py`,
	},
	{
		name: "time of a file that is not opened", mapper: "ls -t t | head -1", blamed: "t/new changed",
		change: "touch t/new",
		setUp:  "mkdir t; touch -t 200001010000 t/new; touch -t 200101010000 t/old",
	},
	{
		name: "time of a folder", mapper: "ls -t t | head -1", blamed: "t/new has another time", change: "touch t/new",
		setUp: "mkdir -p t/new t/old; touch -t 200001010000 t/new; touch -t 200101010000 t/old",
	},
	{
		name: "time of a file that is opened", mapper: "python3 m.py", blamed: "words has another time",
		files: map[string]string{
			"m.py": "import os\nf = open('words')\nprint('new' if os.fstat(f.fileno()).st_mtime > 1e9 else 'old')\n",
		},
		setUp: "touch -t 200001010000 words", change: "touch words",
	},
	{
		name: "permissions", mapper: "./m.sh", blamed: "words changed", setUp: ": > words; chmod 644 words",
		change: "chmod 600 words",
		files:  map[string]string{"m.sh": "#!/bin/sh\n[ $(stat -c %a words) = 600 ] && echo new || echo old\n"},
	},
	{
		name: "file that the task made", mapper: "./m.sh", blamed: "words changed", change: "echo new > words",
		files: map[string]string{"m.sh": "#!/bin/sh\n[ -e words ] || echo old > words\ncat words\n"},
	},
	{
		name: "module whose name is in a record", mapper: "python3 m.py", blamed: "plug_line.py is new",
		files:  map[string]string{"m.py": "try:\n    __import__('plug_' + input())\nexcept ImportError:\n    print('old')\n"},
		change: `echo "print('new')" > plug_line.py`,
	},
	{
		name: "package that an installed one tries", mapper: "v/bin/python3 m.py", blamed: "quick.py is new",
		files: map[string]string{
			"m.py": "import pkg\n",
			"pkg.py": "def import_optional(name):\n    try: __import__(name)\n" +
				"    except ImportError: print('old')\nimport_optional('quick')\n",
		},
		setUp:  installPkg,
		change: `cd v/lib/*/site-packages; echo "print('new')" > quick.py`,
	},
	{
		name: "package whose name an installed one computes", mapper: "v/bin/python3 m.py", blamed: "quick.py is new",
		files: map[string]string{
			"m.py": "import pkg\n", "pkg.py": "for name in ['quick']:\n" + tryImport,
		},
		setUp: installPkg, change: `cd v/lib/*/site-packages; echo "print('new')" > quick.py`,
	},
	{
		name: "package that the input names", mapper: "v/bin/python3 m.py", blamed: "quick.py is new", files: loadsByInput,
		setUp: installPkg, change: `cd v/lib/*/site-packages; echo "print('new')" > quick.py`,
	},
	{
		name: "package that an interpreter does not report", mapper: "v/bin/python3 -I m.py", blamed: "quick.py is new",
		files: loadsByInput, setUp: installPkg, unrelated: "mkdir days; touch days/a.csv",
		change: `cd v/lib/*/site-packages; echo "print('new')" > quick.py`,
	},
	{
		name: "package that a child interpreter misses", mapper: "v/bin/python3 m.py", blamed: "quick.py is new",
		files: map[string]string{
			"m.py":   "import subprocess, sys\nsubprocess.run([sys.executable, '-m', 'pkg'])\n",
			"pkg.py": "if name := input().replace('line', 'QUICK').lower():\n" + tryImport,
		},
		setUp: installPkg, unrelated: ":", change: `cd v/lib/*/site-packages; echo "print('new')" > quick.py`,
	},
	{
		name: "version of a package that the input names", mapper: "v/bin/python3 m.py", blamed: "Qui.ck-1.dist-info is new",
		files: map[string]string{
			"m.py": "import pkg\n",
			"pkg.py": "from importlib.metadata import version\ntry: print(version(input().replace('line', 'QUI-CK')))\n" +
				"except ImportError: print('old')\n",
		},
		setUp:  installPkg,
		change: `cd v/lib/*/site-packages; mkdir Qui.ck-1.dist-info; echo 'Version: new' > Qui.ck-1.dist-info/METADATA`,
	},
	askedByPackage("hides a namespace", "print(getattr(importlib.import_module(name), 'WORD', 'old'))", "mkdir job/quick", ""),
	askedByPackage("a finder is asked for", "print('new' if importlib.machinery.PathFinder.find_spec(name) else 'old')",
		"", ""),
	askedByPackage("is among all modules", "print('new' if name in {m.name for m in pkgutil.iter_modules()} else 'old')",
		"", ":"),
	{
		name: "package that is among all packages", mapper: "v/bin/python3 m.py", blamed: "dist-info is new", unrelated: ":",
		files: map[string]string{
			"m.py":   "import pkg\n",
			"pkg.py": "import importlib.metadata as m\nprint(*[d.version for d in m.distributions()] or ['old'])\n",
		},
		setUp:  installPkg + "; echo unset PYTHONPATH > profile",
		change: `cd v/lib/*/site-packages; mkdir extra-1.dist-info; echo 'Version: new' > extra-1.dist-info/METADATA`,
	},
	runByChild("apart", "'-m', name"),
	runByChild("in one word", "'-Bm' + name"),
	{
		name: "namespace package that is named in a string", mapper: "v/bin/python3 m.py", blamed: "acme is new",
		files: map[string]string{
			"m.py": "import pkg\nnames = 'days', 'rates.csv'\npkg.load('acme.engine.fast')\n", "rates.csv": "",
			"pkg.py": "def load(name):\n" + tryImport,
		},
		setUp: installPkg, unrelated: "mkdir days; touch days/a.csv rates.py",
		change: `mkdir -p acme/engine; echo "print('new')" > acme/engine/fast.py`,
	},
	{
		name: "module that the standard library is given", mapper: "python3 m.py", blamed: "quick.py is new",
		files: map[string]string{
			"m.py": "import pickle\ntry:\n    pickle.Unpickler(open('m.py', 'rb')).find_class('quick', '__name__')\n" +
				"except ImportError:\n    print('old')\n",
		},
		change: `echo "print('new')" > quick.py`,
	},
	{
		name: "string that no package is given", mapper: "python3 m.py", blamed: "say.py",
		files:  map[string]string{"m.py": "import logging, pickle, say\nname = 'unrelated'\n", "say.py": printOld},
		change: "echo \"print('new')\" > say.py",
	},
	{
		name: "plugin that an installed package finds by its prefix", mapper: "v/bin/python3 m.py",
		blamed: "pkg_line.py is new",
		files: map[string]string{
			"m.py": "import pkg\n", "pkg.py": "if name := f'pkg_{input()}':\n" + tryImport,
		},
		setUp: installPkg, change: `cd v/lib/*/site-packages; echo "print('new')" > pkg_line.py`,
	},
	{
		name: "plugin inside an installed package", mapper: "v/bin/python3 m.py", blamed: "line.py is new",
		files: map[string]string{
			"m.py":            "import pkg.load\n",
			"pkg/__init__.py": "", "pkg/load.py": "if name := __package__ + '.' + input():\n" + tryImport,
		},
		setUp: installPkg, change: `cd v/lib/*/site-packages; echo "print('new')" > pkg/line.py`,
	},
	{
		name: "entry point, where a package lists it", unrelated: ":", mapper: "v/bin/python3 m.py", blamed: "dist-info is new",
		files: map[string]string{
			"m.py": "import pkg\n", "pkg-1.dist-info/METADATA": "Name: pkg\n",
			"pkg.py": "from importlib.metadata import entry_points\n" +
				"print(*entry_points(group='words').names or ['old'])\n",
		},
		setUp: installPkg,
		change: `cd v/lib/*/site-packages; mkdir extra-1.dist-info
			printf '[words]\nnew = extra\n' > extra-1.dist-info/entry_points.txt`,
	},
	{
		name: "path file that Python runs as it starts", mapper: "v/bin/python3 m.py", blamed: "extra-1.0.pth is new",
		files: map[string]string{"m.py": "import sys\nprint(getattr(sys, 'word', 'old'))\n", "pkg.py": ""},
		setUp: installPkg, change: `cd v/lib/*/site-packages; echo "import sys; sys.word = 'new'" > extra-1.0.pth`,
	},
	{
		name: "permissions that an installed program copies", mapper: "./m.sh", blamed: "words.sh changed",
		setUp: "echo 1 > words.sh; chmod 644 words.sh", change: "chmod 600 words.sh",
		files: map[string]string{
			"m.sh": "#!/bin/sh\ntar cf - words.sh | tar tvf - | grep -e ^-rw-r > /dev/null && echo old || echo new\n",
		},
	},
	{
		name: "permissions that a program with a filter's name asks for", mapper: "./sort", blamed: "words changed",
		setUp: "cc -o sort sort.c; echo 1 > words; chmod 644 words", change: "chmod 600 words",
		files: map[string]string{
			"sort.c": "#include <stdio.h>\n#include <sys/stat.h>\nint main() { struct stat s; stat(\"words\", &s); " +
				"fopen(\"words\", \"r\"); puts(s.st_mode & 4 ? \"old\" : \"new\"); }\n",
		},
	},
	{
		name: "file behind the folder of another process", mapper: "./m.sh", blamed: "words changed",
		change: "echo new > words",
		files:  map[string]string{"m.sh": "#!/bin/sh\ncat /proc/$$/cwd/words\n", "words": "old\n"},
	},
	{
		name: "program that another hides", mapper: "say", blamed: "say is another program on the PATH",
		change: `echo 'PATH=$PWD/first:$PATH' > profile`,
		files:  map[string]string{"bin/say": sayOld, "first/say": "#!/bin/sh\necho new\n"},
	},
}

const sayOld, printOld = "#!/bin/sh\necho old\n", "print('old')\n"

const installPkg = "python3 -m venv --without-pip v; mv pkg* v/lib/*/site-packages"

// loadsByInput has an installed package try the module quick, whose name is in no file.
var loadsByInput = map[string]string{
	"m.py": "import pkg\npkg.load(input().replace('line', 'QUICK').lower())\n", "pkg.py": "def load(name):\n" + tryImport,
}

// askedByPackage has an installed package run a line, in which name is that of the module quick.
func askedByPackage(what, line, setUp, unrelated string) dependency {
	return dependency{
		name: "module that " + what, mapper: "cat | timeout 60 env A=1 v/bin/python3 job/m.py",
		blamed: "quick.py is new", unrelated: unrelated,
		files: map[string]string{
			"job/m.py": "import pkg\n",
			"pkg.py":   "import importlib.machinery, pkgutil\nname = input().replace('line', 'QUICK').lower()\n" + line + "\n",
		},
		setUp: installPkg + "; " + setUp, change: `cd v/lib/*/site-packages; echo "WORD = 'new'" > quick.py`,
	}
}

// runByChild starts another interpreter with some arguments, in which name is that of the module quick.
func runByChild(how, arguments string) dependency {
	return dependency{
		name: "module that a child is to run, " + how, mapper: "v/bin/python3 m.py", blamed: "quick.py is new",
		files: map[string]string{
			"m.py": "import subprocess, sys\nname = input().replace('line', 'QUICK').lower()\n" +
				"if subprocess.run([sys.executable, " + arguments + "]).returncode: print('old')\n", "pkg.py": "",
		},
		setUp: installPkg, change: `cd v/lib/*/site-packages; echo "print('new')" > quick.py`,
	}
}

// tryImport is the body of a block in which name is set.
const tryImport = "    try: __import__(name)\n    except ImportError: print('old')\n"

func TestPythonFindsItsPathAsItWouldUnwatched(t *testing.T) {
	t.Parallel()
	doctest.Need(t, "bash", "python3")
	f := newFolder(t)
	f.write("wrap.sh", "#!/bin/sh\necho ${PYTHONPATH:-none}\nexec \"$@\"\n")
	f.write("m.py", "#!/usr/bin/env python3\nimport os, sys\nprint(os.environ.get('PYTHONPATH'), sys.path, getattr(sys, 'word', ''), "+
		"sys.modules.get('sitecustomize'))\n")
	f.write("lib/sitecustomize.py", "import sys\nsys.word = 'customized'\n")
	for _, setting := range []string{"unset PYTHONPATH", "export PYTHONPATH=other::lib"} {
		for _, mapper := range []string{
			"A=1 ./m.py; ./wrap.sh true; echo \"$(python3 m.py) é\" | cat; python3 -S m.py; ./wrap.sh python3 m.py",
			"echo ${PYTHONPATH:-none}; python3 m.py",
		} {
			got := f.sh(setting+`; echo line | quern run -q --map "$1" -`, mapper)
			want := f.sh(setting + "; " + mapper)
			if got != want || strings.Contains(setting, "lib") != strings.Contains(got, "customized") {
				t.Errorf("after %s, %s printed\n%s and not\n%s", setting, mapper, got, want)
			}
		}
	}
}

func TestNoStaleWorkIsKept(t *testing.T) {
	t.Parallel()
	doctest.Need(t, "bash", "awk", "python3", "cc", "timeout")
	for _, c := range named {
		t.Run(c.name, func(t *testing.T) { c.try(t, "updated --update", "guessed --update --no-watch") })
	}
	for _, c := range computed {
		t.Run(c.name, func(t *testing.T) { c.try(t, "updated --update") })
	}
}

// try runs a job that stops, and some updates, and each again after the change.
func (c dependency) try(t *testing.T, updates ...string) {
	t.Parallel()
	f, change := newFolder(t), c.change
	for name, text := range c.files {
		f.write(name, text)
		if c.change == "" {
			change += "sed -i.bak s/old/new/ " + name + "; rm " + name + ".bak\n"
		}
	}
	f.sh(`echo line > in; : > profile; mkdir results; ` + c.setUp)
	run := func(out string) (said, result string) {
		said = f.sh(`set +u; PATH=$PWD/bin:$PATH; . ./profile
			quern run -j 1 --attempts 1 --no-sync --map "$1" in `+c.flags+" -o results/"+out, c.mapper)
		return said, f.sh("cat results/" + strings.Fields(out)[0] + "/part-* || true")
	}
	run("stopped --reduce false || true")
	for _, out := range updates {
		run(out)
	}
	// None of this can change a result: a script and a package beside those that are used, and another session.
	unrelated := "touch unrelated.sh unrelated.py"
	if c.unrelated != "" {
		unrelated = c.unrelated
	} else if !strings.Contains(strings.Join(updates, " "), "--no-watch") {
		unrelated += "; for p in v/lib/*/site-packages; do [ ! -d $p ] || mkdir $p/unrelated-1.dist-info; done"
	}
	f.sh(unrelated + `; cp profile results/; echo 'export TERM=dumb SSH_TTY=1 UNNAMED_VARIABLE=1' >> profile
		rm -rf __pycache__; for p in v/lib/*/site-packages; do [ ! -d $p ] || mkdir $p/unrelated; done`)
	for _, out := range updates {
		if said, got := run(out); !strings.Contains(said, "nothing has changed") || got != "old\n" {
			t.Errorf("%s holds %q before the change:\n%s", out, got, said)
		}
	}
	f.sh("rm -f unrelated.*; cp results/profile .; " + change)
	for _, out := range append(updates, "stopped --reduce cat") {
		if said, got := run(out); got != "new\n" || !strings.Contains(said, c.blamed) {
			t.Errorf("%s holds %q, after:\n%s", out, got, said)
		}
	}
}
