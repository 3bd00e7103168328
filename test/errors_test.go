package test

import (
	"os"
	"syscall"
	"testing"
)

func TestFailingTaskEndsTheJobWithTheUsersError(t *testing.T) {
	const frame = `in +test\.words \(.*jobs_test\.go:\d+\)`
	for line, messages := range map[string][]string{
		"!error": {"map task 2 failed 4 times: cannot parse this", `input +in/2\.txt:7\n`, frame, "job replay out map-2", "--skip-bad"},
		"!panic": {"map task 2 failed 4 times: panic: out of range", `input +in/2\.txt:7\n`, frame},
		"!exit":  {"map task 2 failed 4 times: its worker exited with status 0", `input +in/2\.txt`, `do not call os\.Exit`},
		"!crash": {"map task 2 failed 4 times", `input +in/2\.txt`, "stderr +panic: nobody recovers this"},
	} {
		t.Run(line, func(t *testing.T) {
			s := newSite(t, "count")
			s.insert("in/2.txt", 7, line)
			s.run(usual, 1, messages...)
			s.wantNothingAt("out/_SUCCESS")
			s.wantNothingAt("out/part-*")
		})
	}
}

func TestFailingReducerNamesItsKey(t *testing.T) {
	s := newSite(t, "count")
	s.write(failPrefix+"reduce-1", "")
	s.run(usual+"-j 1 --attempts 2 --skip-bad 5", 1, "reduce task 1 failed 2 times: the database is down", `input +.*key`)
	s.wantAttempts(allMaps + " reduce-0 reduce-1 reduce-1")
}

func TestMainThatDiesInWorkersOnly(t *testing.T) {
	s := newSite(t, "unborn")
	s.run(usual, 1, "workers end before they can take a task.*status 3", "stderr +no licence")
	s.wantNothingAt("out/_SUCCESS")
}

func TestBadInput(t *testing.T) {
	s := newSite(t, "count")
	s.write("cut.gz", "\x1f\x8b\x08\x00")
	s.must(os.Symlink("nowhere", s.path("link")))
	causes := map[string]string{"missing": "no such file", "*.csv": "no file matches", "link": "a link to nowhere", "cut.gz": "damaged or cut off"}
	if os.Getuid() != 0 { // root reads anything
		s.must(os.WriteFile(s.path("secret"), []byte("text"), 0))
		causes["secret"] = "permission denied"
	}
	for name, cause := range causes {
		s.run(usual+name, 1, `input \Q`+name+`\E: `+cause)
		s.wantNothingAt("out/_SUCCESS")
	}
}

func TestInputThatChangesFailsTheJob(t *testing.T) {
	for _, name := range []string{"in/0.txt", "in/5.txt"} { // one that has been read, and one that has not
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "count")
			r, worker := s.startUntil("map-3", usual+"-j 1")
			s.insert(name, 1, "news")
			s.signal(worker, syscall.SIGKILL)
			r.want(1, "input "+name+": it changed while the job was running")
			s.wantNothingAt("out/_SUCCESS")
			s.run(usual, 0)
			s.wantCounts(s.cat("in/*"))
		})
	}
}

func TestWrongUsage(t *testing.T) {
	s := newSite(t, "count")
	for _, args := range []string{"-o out", usual + "--nonsense", usual + "-j 0", usual + "--memory 12", usual + "--compress rar", usual + "--fresh --keep-finished"} {
		s.run(args, 2, "job --help")
		s.wantNothingAt("out")
	}
	s.run("replay out", 2, "job replay --help")
	s.wantNothingAt("out")
}

func TestProgramRebuiltDuringTheJobIsRefused(t *testing.T) {
	s := newSite(t, "count")
	s.rebuild()
	r, worker := s.startUntil("map-2", usual+"-j 1")
	s.rebuild()
	s.signal(worker, syscall.SIGKILL)
	r.want(1, "was it rebuilt meanwhile")
}
