package test

import (
	"syscall"
	"testing"
)

var damages = map[string]func(*site, string){
	"missing": func(s *site, name string) { s.remove(name) },
	"corrupt": (*site).corrupt,
	"short":   func(s *site, name string) { s.write(name, s.read(name)[:100]) },
}

func TestDamagedShuffleFileRerunsItsMap(t *testing.T) {
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "count")
			r, worker := s.startUntil("reduce-2", usual+"-j 1")
			damage(s, s.shuffleFiles()[1])
			s.remove(attemptsLog)
			s.signal(worker, syscall.SIGKILL)
			r.want(0)
			s.wantAttempts("map-1 reduce-2 reduce-3")
			s.wantCounts(s.cat("in/*"))
		})
	}
}

func TestSaltedMapRerunAfterHalfTheReducers(t *testing.T) {
	for _, when := range []string{"in the run", "at resume", "between two resumes"} {
		t.Run(when, func(t *testing.T) {
			s := newSite(t, "salted")
			r, worker := s.startUntil("reduce-2", usual+"-j 1")
			s.remove(s.shuffleFiles()[1], attemptsLog)
			attempts := "map-1 " + allReduces
			if when == "in the run" {
				s.signal(worker, syscall.SIGKILL)
			} else {
				r.signal(syscall.SIGKILL).want(killed)
				if when == "between two resumes" { // the journal now has the new map, and the old reducers
					s.stopAt("reduce-0", usual)
					attempts = allReduces
				}
				r = s.start(usual)
			}
			r.want(0)
			s.wantAttempts(attempts)
			s.wantLines(s.cat("out/part-*"), linesOf(s.cat("in/*")))
		})
	}
}
