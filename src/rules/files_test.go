package rules

import (
	"os"
	"strings"
	"testing"

	"github.com/quern-mr/quern/src/internal/mrtest"
)

func TestEachNameIsOneMapTask(t *testing.T) {
	s := newSite(t, map[string]string{"empty": "", "two words": "x", "twice.gz": "x y", "*\xff": "\xfe\x00"})
	coordinator, worker := s.coordinator(2, "twice.gz", "empty", "./two words", "twice.gz", "*\xff"), s.worker("only")
	s.wantStatus(0, coordinator, worker)
	s.wantResult("x twice.gz,./two words,twice.gz", "y twice.gz,twice.gz", "\xfe\x00 *\xff")
	s.awaitText(worker, `map "empty"`)
	s.wantNames("*mr-*", "mr-0-0", "mr-0-1", "mr-1-0", "mr-1-1", "mr-2-0", "mr-2-1",
		"mr-3-0", "mr-3-1", "mr-4-0", "mr-4-1", "mr-out-0", "mr-out-1")
	s.wantNoSocket()
}

func TestKeysAreInOrder(t *testing.T) {
	s := newSite(t, map[string]string{"a": "z b", "b": "é B b"})
	s.runJob(1, "a", "b")
	if got, want := s.read("mr-out-0"), "B b\nb a,b\nz a\né b\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNoFilesGiveEmptyOutputs(t *testing.T) {
	s := newSite(t, map[string]string{"mr-out-0": "old\n"})
	s.runJob(2)
	s.wantNames("*", "mr-out-0", "mr-out-1")
	s.wantResult()
}

func TestNoReduceTasksAreRefused(t *testing.T) {
	s := newSite(t, nil)
	s.wantExit(s.coordinator(0, "a"), 1, "reduce tasks, not 0")
	s.wantNoSocket()
}

func TestLeftoversOfALargerJobStayOut(t *testing.T) {
	s := newSite(t, map[string]string{"a": "p q r s t u v w", "b": "old", "c": "new", "99": "", "mr-out-notes": ""})
	s.runJob(12, "a", "b", "a")
	s.runJob(2, "c")
	s.wantResult("new c")
	s.wantNames("mr-out*", "mr-out-0", "mr-out-1", "mr-out-notes")
	s.wantNames("99", "99")
}

func TestMissingInputEndsTheJob(t *testing.T) {
	s := newSite(t, map[string]string{"a": "x"})
	coordinator, worker := s.coordinator(2, "a", "absent.txt"), s.worker("only")
	s.wantExit(coordinator, 1, "map-1 cannot succeed: open absent.txt: no such file")
	s.wantExit(worker, 1, "absent.txt")
	s.wantNames("mr-out*")
	s.wantNoSocket()
}

func TestUnwritableOutputEndsTheJob(t *testing.T) {
	s := newSite(t, map[string]string{"a": "x"})
	mrtest.Must(t, os.Mkdir(s.path("mr-out-0"), 0o777))
	coordinator := s.coordinator(1, "a")
	s.wantStatus(1, s.worker("only"))
	s.wantExit(coordinator, 1, "reduce-0 cannot succeed")
}

func TestBadIntermediateFileRerunsItsMap(t *testing.T) {
	for name, harm := range map[string]func(*site){
		"missing":   func(s *site) { mrtest.Must(s.T, os.Remove(s.path("mr-0-0"))) },
		"cut short": func(s *site) { s.write("mr-0-0", s.read("mr-0-0")[:40]) },
		"altered":   func(s *site) { s.write("mr-0-0", strings.Replace(s.read("mr-0-0"), "word", "ward", 1)) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, map[string]string{"a": "word", "b": "word"})
			coordinator := s.coordinator(1, "a", "b")
			first, _ := s.stuckWorker("first", "reduce")
			harm(s)
			first.Signal(os.Kill)
			second := s.worker("second")
			s.wantStatus(0, coordinator, second)
			s.wantResult("word a,b")
			if said := second.Output(); !strings.Contains(said, `map "a"`) || strings.Contains(said, `map "b"`) {
				t.Error("want map a to run again, and no other")
			}
		})
	}
}
