package script

import (
	"encoding/json"

	"github.com/quern-mr/quern/internal/control/plan"
)

// A greeting is the script's first message.
type greeting struct {
	Protocol int `json:"protocol"`
	// Package names the script's library, and About says what the job does.
	Package string    `json:"package"`
	About   string    `json:"about"`
	Flags   []ownFlag `json:"flags"`
	// Seconds is how long the script took to start, from which the time limit of a worker's start follows.
	Seconds float64 `json:"seconds"`
}

// An ownFlag is a flag that the script declares.
type ownFlag struct {
	Name  string `json:"name"`
	Short string `json:"short"`
	Help  string `json:"help"`
	// Value is the name of the flag's value in the help. It is empty for a switch.
	Value string `json:"value"`
	// Once is true if the script would keep only the last of several values.
	Once bool `json:"once"`
}

// A describeRequest asks the script to describe its job for a command line.
type describeRequest struct {
	Flags  []string   `json:"flags"`
	Inputs []string   `json:"inputs"`
	Round  plan.Round `json:"round"`
	// Packages asks for the fingerprint of the installed packages. It is false when reads are watched: to make the
	// fingerprint lists folders, and every task would then depend on those.
	Packages bool `json:"packages"`
}

// A description is the job as the script has described it.
type description struct {
	Stages  []stage      `json:"stages"`
	Outputs []outputSpec `json:"outputs"`
	// Settings are any other values that the results depend on.
	Settings  []string `json:"settings"`
	TakesArgs bool     `json:"takes_args"`
	Again     bool     `json:"again"`
	SideFiles []string `json:"side_files"`
	// NeutralFlags names the script's flags that have no effect on the result.
	NeutralFlags []string `json:"neutral_flags"`
	// SetsUp is true if an interpreter has work to do before its first task.
	SetsUp bool `json:"sets_up"`
	// Modules are the files of the user's own code, without installed packages.
	Modules []string `json:"modules"`
	// Identity has the versions that must be the same on every node. Packages is a fingerprint of all installed packages.
	Identity map[string]string `json:"identity"`
	Packages string            `json:"packages"`
}

// A stage has a Source, or else reads the shuffles of earlier ones.
type stage struct {
	Name   string   `json:"name"`
	Source string   `json:"source"`
	Paths  []string `json:"paths"`
	Fields []string `json:"fields"`
	Ranged bool     `json:"ranged"`
	// Ordered is true if the values of each key are sorted. Join is inner, left or outer if the stage is a join.
	Ordered bool   `json:"ordered"`
	Join    string `json:"join"`
	// Fold is add, min or max if the script combines values that way. The engine can then combine integers itself.
	Fold string `json:"fold"`
	// OnlyWrites is true if the stage does nothing with its records but write them as plain lines, to one output.
	OnlyWrites bool `json:"only_writes"`
	// Size is the number of rows in each of a source's batches.
	Size int `json:"size"`
	// CallsOut is true if the script itself retries the records that fail, or sets them aside.
	CallsOut bool   `json:"calls_out"`
	Exits    []exit `json:"exits"`
}

// An exit leads to a later stage, or else to an output.
type exit struct {
	Stage  *int `json:"stage"`
	Output int  `json:"output"`
}

// An outputSpec describes one of the job's outputs.
type outputSpec struct {
	Folder string `json:"folder"`
	// Format is empty or jsonl for lines that are written as they come.
	Format    string `json:"format"`
	Collected bool   `json:"collected"`
	// Family is the same for tables that are to have the same columns.
	Family int `json:"family"`
	// AsRead is true if only filters lie between the sources and this output. Sources has the indexes of their stages.
	AsRead  bool  `json:"as_read"`
	Sources []int `json:"sources"`
	// Columns is the schema that the user has given, if that was a dict. Schema is the same, if it was Arrow's.
	Columns []heading `json:"columns"`
	Schema  []byte    `json:"schema"`
	ByKey   []string  `json:"by_key"`
}

// A taskStart starts a task.
type taskStart struct {
	Stage int `json:"stage"`
	// Sweep is true during a search for bad records. The script must then process each record at once, so that a failure
	// belongs to it.
	Sweep bool `json:"sweep"`
	// Skips is true if the script may set records aside.
	Skips bool `json:"skips"`
}

// A taskReport ends a task that has succeeded.
type taskReport struct {
	Counters map[string]int64 `json:"counters"`
}

// A fault is an exception that the script has raised.
type fault struct {
	Message string `json:"message"`
	Frames  string `json:"frames"`
	// Record is the index of the failing record in the last frame of input. A stage behind a shuffle gives its Key
	// instead.
	Record *int   `json:"record"`
	Key    string `json:"key"`
	// Batch is true if earlier records may be the cause too. Usage is true if the command line is at fault.
	Batch bool `json:"batch"`
	Usage bool `json:"usage"`
	// Tried describes a record on which the script has used up its own retries.
	Tried string `json:"tried"`
}

func (f *fault) Error() string { return f.Message }

func decodeFault(payload []byte) error {
	f := &fault{}
	if err := json.Unmarshal(payload, f); err != nil {
		return err
	}
	return f
}

func (f *fault) failure() *plan.Failure {
	failure := &plan.Failure{Blame: plan.UserCode, Message: f.Message, Frames: f.Frames}
	if f.Key != "" {
		failure.Input = "the key " + f.Key
	}
	if f.Batch {
		failure.Hint = "any record of the batch that ends there may be the cause; --skip-bad finds one that fails alone"
	}
	if f.Tried != "" { // another attempt would repeat all the calls that have succeeded
		failure.Blame, failure.Input = plan.Permanent, f.Tried
		failure.Hint = "give map more retries, or add --skip-bad 100 to set such records aside"
	}
	return failure
}
