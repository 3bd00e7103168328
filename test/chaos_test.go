package test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/quern-mr/quern/internal/testing/effort"
)

var chaosRounds = flag.Int("chaos.rounds", 0, "rounds of TestChaos, if not the usual number")

// TestChaos does harm at random to a job of four stages, until it has succeeded all the same.
// A round's number seeds the harm, though not the timing that it meets.
func TestChaos(t *testing.T) {
	const args = "in -o out -j 3 -r 5 --split-size 1500 --attempts 1000 --overwrite"
	clean := newSite(t, "stages")
	clean.run(args, 0)
	want := clean.tree("out")
	for round := range cmp.Or(*chaosRounds, effort.Cases(6)) {
		t.Run(fmt.Sprint(round), func(t *testing.T) {
			c := &chaos{site: newSite(t, "stages"), random: rand.New(rand.NewPCG(uint64(round), 0)), done: map[string]int{}}
			c.neverThaw = round%20 == 19
			if round%2 == 1 {
				c.run(args+" -r 7", 0) // a result to replace
			}
			for !c.torment(c.start(args)) {
				// Whatever became of the run, _SUCCESS promises a whole result.
				if c.read("out/_SUCCESS") == want["_SUCCESS"] && c.cat("out/part-*") != clean.cat("out/part-*") {
					t.Fatal("_SUCCESS stands beside wrong parts")
				}
			}
			c.wantTree("out", want)
			t.Log("harm done:", c.done)
		})
	}
}

type chaos struct {
	*site
	random *rand.Rand
	done   map[string]int
	// neverThaw leaves the next frozen worker so. That costs 10 s, so few rounds do.
	neverThaw bool
}

// torment says whether a run succeeded. It paces itself by the job's attempts, and not by
// the clock, so that harm meets every stage on any machine.
func (c *chaos) torment(r *run) (succeeded bool) {
	const mostStops = 4
	for {
		next := len(linesOf(c.read(attemptsLog))) + 1 + c.random.IntN(3)
		for deadline := time.Now().Add(patience); !r.over() && len(linesOf(c.read(attemptsLog))) < next; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				c.Fatal("the job has stopped advancing")
			}
		}
		time.Sleep(time.Duration(c.random.IntN(3000)) * time.Microsecond)
		if r.over() {
			r.want(0)
			return true
		}
		if c.random.IntN(4) > 0 || c.done["stops"] == mostStops {
			c.harm(r)
			continue
		}
		c.done["stops"]++
		r.signal([]syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGINT}[c.random.IntN(3)])
		c.await("the job to end", r.over)
		status := r.cmd.ProcessState.ExitCode()
		if status != 0 && status != killed { // it may have been too late to stop it
			status = 130
		}
		r.want(status)
		return status == 0
	}
}

func (c *chaos) harm(r *run) {
	const mostLosses = 3
	victim, workers, files := r.cmd.Process.Pid, c.workers(), c.shuffleFiles()
	choice := c.random.IntN(6)
	if choice > 1 && len(workers) > 0 {
		victim = workers[c.random.IntN(len(workers))]
	}
	switch {
	case choice == 0 && len(files) > 0 && c.done["lost files"] < mostLosses:
		c.done["lost files"]++
		c.remove(files[c.random.IntN(len(files))])
	case c.neverThaw && victim != r.cmd.Process.Pid:
		c.neverThaw = false
		c.done["lasting freezes"]++
		c.signal(victim, syscall.SIGSTOP)
	case choice > 2 && len(workers) > 0:
		c.done["kills"]++
		c.signal(victim, syscall.SIGKILL)
	default:
		c.done["freezes"]++
		c.signal(victim, syscall.SIGSTOP)
		time.Sleep(time.Duration(c.random.IntN(40)) * time.Millisecond)
		c.signal(victim, syscall.SIGCONT)
	}
}
