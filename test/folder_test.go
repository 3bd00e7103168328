package test

import (
	"syscall"
	"testing"
)

func TestFolderInUse(t *testing.T) {
	s := newSite(t, "count")
	first, worker := s.startUntil("map-3", usual+"-j 1")
	s.run(usual+"--overwrite --fresh", 1, "out is in use by another run")
	s.signal(worker, syscall.SIGKILL)
	first.want(0)
	s.wantCounts(s.cat("in/*"))
}

func TestForeignFolderIsLeftAlone(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"a user's files":         {"thesis.tex": "mine"},
		"parts without _SUCCESS": {"part-00000": "mine"},
		"a user's own _work":     {"_work/thesis.tex": "mine"},
		"another tool's list":    {"_SUCCESS": "{}", "part-00000": "theirs"},
		"another tool's parts":   {"_SUCCESS": "", "part-r-00000": "theirs"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "count")
			for name, text := range files {
				s.write("out/"+name, text)
			}
			s.run(usual+"--overwrite", 1, "out")
			s.wantTree("out", files)
			s.wantAttempts("")
		})
	}
}

func TestOverwriteRefusesAStrayPart(t *testing.T) {
	s := newSite(t, "count")
	s.run(usual, 0)
	s.write("out/part-00009", "mine")
	old := s.tree("out")
	s.run(usual+"--overwrite", 1, "out/part-00009 is in the way")
	s.wantTree("out", old)
	s.wantAttempts("")
}

func TestOverwriteReplacesOnlyTheOldResult(t *testing.T) {
	s := newSite(t, "stages")
	s.run(usual+"-r 7", 0)
	s.write("out/notes.txt", "mine")
	s.write("out/counts/notes.txt", "mine too")
	old := s.tree("out")

	s.job = "count"
	s.run(usual, 1, "finished result; add --overwrite")
	s.run("out/part-00000 -o out --overwrite", 1, "is in the output folder")
	s.wantTree("out", old)

	s.write(failPrefix+"reduce-3", "")
	s.run(usual+"--overwrite", 1)
	s.remove(failPrefix+"reduce-3", "out/_work")
	s.wantTree("out", old)

	s.run(usual+"--overwrite", 0)
	s.wantCounts(s.cat("in/*"))
	s.wantNothingAt("out/counts/part-*")
	if s.read("out/notes.txt") != "mine" || s.read("out/counts/notes.txt") != "mine too" {
		t.Error("--overwrite removed the user's files")
	}
}
