package main

import (
	"strings"
	"testing"

	"github.com/quern-mr/quern/bench/dataset"
)

func TestResultsMustAgree(t *testing.T) {
	w := &workspace{dir: t.TempDir(), versions: map[string]string{}}
	against := func(pipeline string) (results, error) {
		return runCase(t.Context(), w, benchCase{name: "copy", data: dataset.TinyText, digest: exactBytes, contenders: []contender{
			coreutils("cat *"), coreutils(pipeline).named("other"),
		}}, 2)
	}
	if measured, err := against("cat * | cat"); err != nil || len(measured["other"]) != 2 {
		t.Errorf("equal results: got %v, %v; want two rounds", measured, err)
	}
	if _, err := against("cat * | sed 1d"); err == nil || !strings.Contains(err.Error(), "results differ") {
		t.Errorf("a lost line: got error %v", err)
	}
	if _, err := against("cat *; exit 3"); err == nil || !strings.Contains(err.Error(), "exit status 3") {
		t.Errorf("a failing command: got error %v", err)
	}
}

func TestCasesAreWellFormed(t *testing.T) {
	for _, c := range cases {
		if c.contenders[0].peer != "" {
			t.Errorf("%s: goals are judged by the first contender, which must be Quern", c.name)
		}
		seen := map[string]bool{}
		for _, who := range c.contenders {
			if seen[who.name] {
				t.Errorf("%s: two contenders are named %q", c.name, who.name)
			}
			seen[who.name] = true
		}
	}
}
