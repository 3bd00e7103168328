package node

import (
	"os"
	"strings"
	"testing"
)

func TestCrashReportStartsAtTheCause(t *testing.T) {
	for printed, want := range map[string]string{
		"panic: first\n\ngoroutine 1\n":               "panic: first\n\ngoroutine 1\n",
		"a log line\nfatal error: stack overflow\n":   "fatal error: stack overflow\n",
		"do not panic: all is well\n":                 "",
		"panic: long" + strings.Repeat("\nframe", 99): "panic: long\n" + strings.Repeat("frame\n", 7),
	} {
		if got := crashReport(printed); got != want {
			t.Errorf("crashReport(%q) = %q, want %q", printed, got, want)
		}
	}
}

func TestSummonsIsNotPassedOn(t *testing.T) {
	want := Summons{Node: 3, Number: 14, Workers: 2, Build: Build{"/bin/job", 5, 6, "f00"}, JoinFile: "/a \"b\"/\xff"}
	t.Setenv(summonsVariable, strings.TrimPrefix(want.variable(), summonsVariable+"="))
	if got, err := Summoned(); err != nil || *got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, set := os.LookupEnv(summonsVariable); set {
		t.Error("a worker's children would be workers too")
	}
}
