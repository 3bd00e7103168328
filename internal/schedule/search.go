package schedule

import (
	"slices"

	"github.com/quern-mr/quern/internal/plan"
)

// maxSamples is how many records of a stage may fail, with none passing, before the
// program is blamed and not the records.
const maxSamples = 20

// A search finds the records that make a map task fail. It runs trials on spans of the
// split and halves those that fail, so it needs no help from code that crashes outright.
// A record is bad only once it has failed alone, and on two nodes if there are two.
type search struct {
	trial    plan.Span
	records  int64
	suspects []plan.Span // a stack
	samples  int64
	found    bool
	cause    plan.Failure
	origin   NodeID // where the task failed
	accuser  *node  // where the trial's one record has failed
}

// beginSearch starts with an empty trial, which counts the records.
func (s *Scheduler) beginSearch(t *task, on *node, cause plan.Failure) {
	s.cancelAll(t)
	t.search = &search{cause: cause, origin: on.id}
	s.requeue(t)
}

func (s *Scheduler) trialPassed(t *task, on *node, records int64) {
	if t.search.accuser != nil {
		s.strike(t, on)
	}
	if h := t.search; h.trial == (plan.Span{}) {
		h.records, h.suspects = records, []plan.Span{{End: records}}
	} else {
		t.stage.passes = true
	}
	s.nextTrial(t)
}

func (s *Scheduler) trialFailed(t *task, on *node, cause plan.Failure) {
	h := t.search
	first, end := h.trial.First, h.trial.End
	switch at := cause.Record; {
	case first == end:
	case end-first == 1 && (h.accuser == nil || h.accuser == on) && s.hasOtherThan(on.id):
		h.accuser, t.failedOn = on, []NodeID{on.id}
		s.cancelAll(t)
		s.requeue(t)
		return
	case end-first == 1:
		t.failedOn = nil
		s.setAside(t, first, cause)
	case at != nil && first <= *at && *at < end:
		h.suspects = append(h.suspects, plan.Span{First: *at + 1, End: end}, plan.Span{First: *at, End: *at + 1})
	default:
		middle := (first + end) / 2
		h.suspects = append(h.suspects, plan.Span{First: middle, End: end}, plan.Span{First: first, End: middle})
	}
	s.nextTrial(t)
}

func (s *Scheduler) setAside(t *task, record int64, cause plan.Failure) {
	i, _ := slices.BinarySearch(t.skip, record)
	t.skip = slices.Insert(t.skip, i, record)
	t.search.found = true
	s.countSkipped(t.stage, 1, cause)
	switch {
	case !t.stage.passes && t.stage.skipped >= maxSamples:
		s.blameProgram(t)
	case s.skipped > s.policy.SkipBad:
		s.end(Abort{Task: t.id, Reason: TooManyBadRecords, Times: s.skipped, Failure: cause})
	}
}

func (s *Scheduler) countSkipped(st *stage, records int, cause plan.Failure) {
	s.skipped += records
	st.skipped += records
	st.skipCause = cause
}

// endsInVain says whether a result would finish a stage that has set aside all its records.
func (t *task) endsInVain(result *plan.Result) bool {
	st := t.stage
	return st.unfinished == 1 && t.result == nil && st.skipped > 0 && !st.passes && result.Tally.RecordsIn == 0
}

func (s *Scheduler) blameProgram(t *task) {
	s.end(Abort{Task: t.id, Reason: EveryRecordFails, Times: t.stage.skipped, Failure: t.stage.skipCause})
}

func (s *Scheduler) nextTrial(t *task) {
	s.cancelAll(t) // a second attempt at the last trial must not be taken for the next
	h := t.search
	h.accuser = nil
	for next, ok := h.next(t.stage.passes); ok; next, ok = h.next(t.stage.passes) {
		first, _ := slices.BinarySearch(t.skip, next.First)
		end, _ := slices.BinarySearch(t.skip, next.End)
		if int64(end-first) < next.End-next.First {
			h.trial = next
			s.requeue(t)
			return
		}
	}
	t.search = nil
	if h.found {
		s.requeue(t)
	} else {
		t.shun(h.origin)
		s.countFailure(t, h.cause)
	}
}

// next returns a span to try. Until some record is known to pass, it tries single ones
// from all over the split.
func (h *search) next(passes bool) (plan.Span, bool) {
	if n := min(h.records, maxSamples); !passes && h.samples < n {
		at := h.records * (2*h.samples + 1) / (2 * n)
		h.samples++
		return plan.Span{First: at, End: at + 1}, true
	}
	if len(h.suspects) == 0 {
		return plan.Span{}, false
	}
	top := h.suspects[len(h.suspects)-1]
	h.suspects = h.suspects[:len(h.suspects)-1]
	return top, true
}
