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
	t.Setenv(workerVariable, "3:14:/a:b/socket")
	socket, name, err := Summons()
	if err != nil || socket != "/a:b/socket" || name.GetNode() != 3 || name.GetNumber() != 14 {
		t.Errorf("got %q, %v, %v", socket, name, err)
	}
	if _, set := os.LookupEnv(workerVariable); set {
		t.Error("a worker's children would be workers too")
	}
}
