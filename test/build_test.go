package test

import (
	"os"
	"syscall"
	"testing"
)

// rebuild puts a program that differs from the site's in one place, as a compiler would, and returns its path.
func (s *site) rebuild() string {
	program, err := os.ReadFile(s.program)
	s.must(err)
	s.remove("rebuilt")
	syscall.ForkLock.RLock() // or a child of another test could inherit the file while it is open for writing
	defer syscall.ForkLock.RUnlock()
	s.must(os.WriteFile(s.path("rebuilt"), append(program, 0), 0o777))
	return s.path("rebuilt")
}

func TestProgramRebuiltDuringTheJobIsRefused(t *testing.T) {
	s := newSite(t, "count")
	s.program = s.rebuild()
	r, worker := s.startUntil("map-2", usual+"-j 1")
	s.rebuild()
	s.signal(worker, syscall.SIGKILL)
	r.want(1, "was it rebuilt meanwhile")
}
