package rules

import (
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/quern-mr/quern/src/internal/mrtest"
)

func TestStaleSocketIsReplacedAndALiveOneIsNot(t *testing.T) {
	s := newSite(t, map[string]string{"a": "x", "b": "y"})
	killed := s.coordinator(1, "b")
	killed.Signal(os.Kill)
	s.wantStatus(-1, killed)
	if !exists(s.socket) {
		t.Fatal("there is no stale socket")
	}
	live := s.coordinator(1, "a")
	s.wantExit(s.coordinator(1, "b"), 1, "another coordinator")
	s.wantStatus(0, s.worker("only"), live)
	s.wantResult("x a")
}

func TestFileIsNeverTakenForAStaleSocket(t *testing.T) {
	s := newSite(t, nil)
	mrtest.Must(t, os.WriteFile(s.socket, []byte("a book"), 0o666))
	s.wantExit(s.coordinator(1, "a"), 1, "is not a socket")
	if text, err := os.ReadFile(s.socket); string(text) != "a book" {
		t.Errorf("the file now has %q: %v", text, err)
	}
}

func TestLongSocketNameIsExplained(t *testing.T) {
	s := newSite(t, nil)
	s.socket += strings.Repeat("x", 100)
	s.wantExit(s.coordinator(1, "a"), 1, "is longer than")
}

func TestSocketIsPrivateAndGoesOnInterrupt(t *testing.T) {
	s := newSite(t, nil)
	coordinator := s.coordinator(1, "a")
	info, err := os.Stat(s.socket)
	mrtest.Must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the socket has mode %v", info.Mode())
	}
	coordinator.Signal(syscall.SIGTERM)
	s.wantStatus(130, coordinator)
	s.wantNoSocket()
}

func TestWorkerMayStartFirst(t *testing.T) {
	s := newSite(t, map[string]string{"a": "x"})
	// A listener that hangs up shows when the worker has made its first try.
	decoy, err := net.Listen("unix", s.socket)
	mrtest.Must(t, err)
	worker := s.worker("early")
	firstTry, err := decoy.Accept()
	mrtest.Must(t, err)
	mrtest.Must(t, decoy.Close())
	mrtest.Must(t, firstTry.Close())
	s.wantStatus(0, s.coordinator(1, "a"), worker)
	s.wantResult("x a")
}

func TestWorkerAfterTheEndGivesUp(t *testing.T) {
	s := newSite(t, map[string]string{"a": "who"})
	s.runJob(1, "a")
	start := time.Now()
	s.wantExit(s.worker("late"), 0, "no coordinator at "+s.socket)
	if took := time.Since(start); took < 5*time.Second || took > 20*time.Second {
		t.Errorf("it waited %v", took)
	}
	s.wantResult("who only,only")
}

func TestStalledWorkerEndsWithItsCoordinator(t *testing.T) {
	s := newSite(t, map[string]string{"a": "x"})
	coordinator := s.coordinator(1, "a")
	worker, _ := s.stuckWorker("stuck", "reduce")
	coordinator.Signal(os.Kill)
	s.wantExit(worker, 1, "the coordinator is gone")
	s.wantNames("mr-out*")
	s.wantNames(".mr-*")
}

func TestFrozenWorkerDoesNotHoldUpTheEnd(t *testing.T) {
	s := newSite(t, map[string]string{"a": "who"})
	coordinator := s.coordinator(1, "a")
	frozen, release := s.stuckWorker("frozen", "reduce")
	frozen.Signal(syscall.SIGSTOP)
	s.wantStatus(0, s.worker("spare"), coordinator)
	release()
	frozen.Signal(syscall.SIGCONT)
	s.wantStatus(0, frozen)
	s.wantResult("who frozen,spare")
}
