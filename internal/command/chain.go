package command

import (
	"slices"

	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/task"
)

// A Phase is a shuffle, with the work on either side of it.
type Phase struct {
	Name    string
	Ranged  bool
	Options string // those that shape what is sent
	// Send puts records into the shuffle, and Receive takes them out in the next stage.
	Send    func(*task.Attempt, Stream) error
	Receive func(*task.Attempt) (Stream, error)
	// Before and After are the commands that it runs on each side.
	Before, After *Script
}

// Chain makes a stage between each phase and the next. The input and the output are the
// outer halves of the first phase and the last.
func Chain(source *plan.Source, phases []Phase, output plan.Output, sideFiles []string) task.Program {
	program := task.Program{Job: plan.Job{Outputs: []plan.Output{output}}}
	var scripts [][]*Script
	for i, to := range phases[1:] {
		from := phases[i]
		stage := plan.Stage{Name: from.Name, Ranged: from.Ranged, Settings: []string{from.Name, from.Options, to.Name, to.Options}}
		if i == 0 {
			stage.Source = source
		}
		if i < len(phases)-2 {
			stage.Feeds = []int{i + 1}
		} else {
			stage.Writes = []int{0}
		}
		program.Job.Stages = append(program.Job.Stages, stage)
		program.Bodies = append(program.Bodies, func(a *task.Attempt) error {
			records, err := from.Receive(a)
			if err != nil {
				return err
			}
			return to.Send(a, records)
		})
		scripts = append(scripts, slices.DeleteFunc([]*Script{from.After, to.Before}, func(s *Script) bool { return s == nil }))
	}
	program.Code = func() ([]plan.Code, error) { return describeCode(scripts, sideFiles) }
	program.Files = func() []string { return codeFiles(scripts, sideFiles) }
	return program
}
