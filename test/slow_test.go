package test

import (
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// TestSlowWorkers mostly waits, so it runs its cases all at once, whatever -parallel says.
func TestSlowWorkers(t *testing.T) {
	t.Parallel()
	var cases sync.WaitGroup
	for name, test := range map[string]func(*site){
		"frozen": frozenWorker, "straggler": straggler, "no backups": noBackups, "stuck": stuckTask, "advancing": advancingTask,
	} {
		cases.Go(func() { t.Run(name, func(t *testing.T) { test(newSerialSite(t, "count")) }) })
	}
	cases.Wait()
}

func frozenWorker(s *site) {
	start := time.Now()
	r, worker := s.startUntil("map-2", usual+"-j 1")
	s.signal(worker, syscall.SIGSTOP)
	r.want(0, "retried 1 attempt")
	s.wantCounts(s.cat("in/*"))
	s.wantTenSecondsSince(start)
}

func straggler(s *site) {
	start := time.Now()
	r, _ := s.startUntil("map-2", usual+"-j 2")
	r.want(0)
	s.wantAttempts("map-0 map-1 map-2 map-2 map-3 map-4 map-5 " + allReduces)
	s.wantCounts(s.cat("in/*"))
	s.wantTenSecondsSince(start)
}

// noBackups lets the timeout end a task that a backup would have saved first.
func noBackups(s *site) {
	r, _ := s.startUntil("map-2", usual+"-j 2 --no-backups --task-timeout 12s --attempts 1")
	r.want(1, "map task 2 failed: it made no progress for 12s", "--task-timeout")
}

func stuckTask(s *site) {
	r, _ := s.startUntil("reduce-2", usual+"-j 1 --task-timeout 3s")
	r.want(0, "retried")
	s.wantCounts(s.cat("in/*"))
}

func advancingTask(s *site) {
	text := strings.Repeat("!slow\n", 90)
	s.write("slow.txt", text)
	s.run("slow.txt -o out --task-timeout 6s --attempts 1", 0)
	s.wantCounts(text)
}

func (s *site) wantTenSecondsSince(start time.Time) {
	if took := time.Since(start); took < 10*time.Second {
		s.Errorf("the task was given to another after %v", took)
	}
}
