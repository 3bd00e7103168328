// Package graph is the one way in which a face builds a program: stages, joined by shuffles.
// It knows nothing of what their records are.
package graph

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/exec/task"
	"github.com/quern-mr/quern/internal/format"
	"github.com/quern-mr/quern/internal/storage/input"
	"github.com/quern-mr/quern/internal/storage/libraries"
)

// A Graph is a program in the making. Its stages may be added in any order.
type Graph struct {
	Outputs []plan.Output
	// ReadsTops is as in task.Program.
	ReadsTops bool
	stages    []*Stage
}

// A Stage is one of a graph's. Program fills in the numbers by which its plan refers to others.
type Stage struct {
	plan.Stage
	Body task.Body
	// Want is as in task.Program's Wants.
	Want func(*format.Origin) (input.Want, error)
	// Index is its place in the program.
	Index int

	graph   *Graph
	partner *Stage
	readers []*Stage
}

// plainName leaves the length to CheckName: a counted repeat would cost each process milliseconds to compile.
var plainName = lazy.Regexp(`^\pL[\pL\pN_-]*$`)

// CheckName refuses a user's name for a stage that would not do in a file's name or on a command line.
func CheckName(name string) error {
	if !plainName().MatchString(name) || utf8.RuneCountInString(name) > 40 {
		return fmt.Errorf("%q cannot name a stage; give a letter and up to 39 more, or digits, _ and -", name)
	}
	return nil
}

// Add adds a stage. One without a name is called map or reduce, and a second of the same name gets a number after it.
func (g *Graph) Add(planned plan.Stage) *Stage {
	g.stages = append(g.stages, &Stage{Stage: planned, graph: g})
	return g.stages[len(g.stages)-1]
}

// Pair adds a stage that has a task for each of s's. Given a source, they read the same splits.
func (s *Stage) Pair(name string, source *plan.Source) *Stage {
	paired := s.graph.Add(plan.Stage{Name: name, Source: source, Width: plan.Paired})
	paired.partner = s
	switch s.Width {
	case plan.Paired:
		paired.partner = s.partner
	case plan.Single:
		paired.Width, paired.partner = plan.Single, nil
	case plan.OwnWidth:
	}
	return paired
}

// Feed adds a shuffle from s to a reader, and returns its slot.
func (s *Stage) Feed(reader *Stage, route plan.Route) (slot int) {
	s.readers, s.Routes = append(s.readers, reader), append(s.Routes, route)
	return len(s.readers) - 1
}

// IsReadBy is true if s has a shuffle to the reader.
func (s *Stage) IsReadBy(reader *Stage) bool { return slices.Contains(s.readers, reader) }

// Write has s write one of the graph's outputs, and returns its slot.
func (s *Stage) Write(output int) (slot int) {
	s.Writes = append(s.Writes, output)
	return len(s.Writes) - 1
}

// Stages returns them in the program's order: as they were added, but each after those that feed it.
func (g *Graph) Stages() (ordered []*Stage) {
	parents, placed := map[*Stage][]*Stage{}, map[*Stage]bool{}
	for _, s := range g.stages {
		for _, reader := range s.readers {
			parents[reader] = append(parents[reader], s)
		}
	}
	var place func(*Stage)
	place = func(s *Stage) {
		if placed[s] {
			return
		}
		placed[s] = true
		for _, parent := range parents[s] {
			place(parent)
		}
		s.Index, ordered = len(ordered), append(ordered, s)
	}
	for _, s := range g.stages {
		place(s)
	}
	return ordered
}

// Program numbers the stages, and returns their plan and bodies.
func (g *Graph) Program() task.Program {
	program := task.Program{Job: plan.Job{Outputs: g.Outputs}, Libraries: libraries.All{}, ReadsTops: g.ReadsTops}
	named := map[string]int{}
	for _, s := range g.Stages() {
		planned := s.Stage
		name := cmp.Or(s.Name, "reduce")
		if s.Source != nil {
			name = cmp.Or(s.Name, "map")
		}
		for planned.Name = name; named[planned.Name] > 0; planned.Name = fmt.Sprint(name, named[name]) {
			named[name]++
		}
		named[planned.Name]++
		if s.partner != nil {
			planned.Partner = s.partner.Index
		}
		for _, reader := range s.readers {
			planned.Feeds = append(planned.Feeds, reader.Index)
		}
		program.Wants = append(program.Wants, s.Want)
		program.Job.Stages, program.Bodies = append(program.Job.Stages, planned), append(program.Bodies, s.Body)
	}
	return program
}
