// Sessions cuts each visitor's requests into sessions, which a pause longer than --gap ends.
// It reads web logs in the Common or Combined Log Format, in any order, and writes JSON Lines.
//
//	sessions --gap 30m -o out logs
package main

import (
	"errors"
	"flag"
	"iter"
	"regexp"
	"strings"
	"time"

	"github.com/quern-mr/quern"
)

var gap = flag.Duration("gap", 30*time.Minute, "end a session at a pause longer than `TIME`")

type request struct {
	time time.Time
	path string
}

type session struct {
	Visitor  string    `json:"visitor"`
	Start    time.Time `json:"start"`
	End      time.Time `json:"end"`
	Requests int       `json:"requests"`
	Entry    string    `json:"entry"`
}

func main() {
	quern.Main(func(j *quern.Job) {
		requests := quern.Map(j.Lines(), parse)
		inOrder := quern.SortValues(requests, func(r request) time.Time { return r.time })
		quern.Reduce(inOrder, cut).WriteTo(quern.Output{Format: quern.JSON})
	})
}

// A server logs a request that it could not read as "-", so the path may be missing.
var logLine = regexp.MustCompile(`^(\S+) \S+ \S+ \[([^]]+)\] "[^ "]* ?([^ "]*)`)

func parse(_ *quern.Task, line string, emit func(visitor string, r request)) error {
	if strings.TrimSpace(line) == "" {
		return nil
	}
	fields := logLine.FindStringSubmatch(line)
	if fields == nil {
		return errors.New("the line is not in the Common Log Format")
	}
	at, err := time.Parse("02/Jan/2006:15:04:05 -0700", fields[2])
	if err != nil {
		return err
	}
	emit(fields[1], request{at.UTC(), fields[3]})
	return nil
}

func cut(_ *quern.Task, visitor string, requests iter.Seq[request], emit func(session, quern.None)) error {
	var s session
	for r := range requests {
		if s.Requests > 0 && r.time.Sub(s.End) > *gap {
			emit(s, quern.None{})
			s.Requests = 0
		}
		if s.Requests == 0 {
			s = session{Visitor: visitor, Start: r.time, Entry: r.path}
		}
		s.End = r.time
		s.Requests++
	}
	emit(s, quern.None{})
	return nil
}
