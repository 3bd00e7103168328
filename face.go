package quern

import (
	"flag"
	"io"

	"github.com/spf13/pflag"

	"github.com/quern-mr/quern/internal/cli"
	"github.com/quern-mr/quern/internal/driver"
	"github.com/quern-mr/quern/internal/task"
)

// newFace gives a Go job, with its own flags, to the command line.
func newFace(describe func(*Job), own *flag.FlagSet) cli.Face {
	job := &Job{collect: map[int]func(io.Reader) error{}}
	return cli.Face{
		Short: "A MapReduce job, built with Quern.",
		Flags: func(flags *pflag.FlagSet) error {
			own.VisitAll(func(f *flag.Flag) {
				converted := pflag.PFlagFromGoFlag(f)
				converted.Value = noted{converted.Value, f.Name, job}
				flags.AddFlag(converted)
			})
			return nil
		},
		Build: func(options *driver.Options, _ func(string) bool) (task.Program, error) {
			job.args = options.Inputs
			describe(job)
			program, err := job.compile()
			if err != nil {
				return program, err
			}
			return program, job.checkInputs(program.Job, options.InputsFrom)
		},
	}
}

// noted is a flag of the job's own. What it is set to may shape any stage.
type noted struct {
	pflag.Value
	name string
	job  *Job
}

func (n noted) Set(text string) error {
	n.job.settings = append(n.job.settings, n.name, text)
	return n.Value.Set(text)
}
