package mrplugin

import (
	"path/filepath"
	"regexp"
	"testing"
)

func TestErrorEndsWithTheRebuildCommand(t *testing.T) {
	path := filepath.Join(t.TempDir(), "wc.so")
	_, err := Load(path)
	command := regexp.MustCompile(`go build( -\w+)* -buildmode=plugin -o ` + regexp.QuoteMeta(path+" ../mrapps/wc.go") + "$")
	if err == nil || !command.MatchString(err.Error()) {
		t.Errorf("got %v, want a match for %v", err, command)
	}
}
