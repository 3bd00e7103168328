package hadoop

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/quern-mr/quern/internal/control/driver"
	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/exec/task"
)

// longestValue keeps a long list of inputs from making the environment too large to start a command with.
const longestValue = 100_000

var (
	notInVariable = lazy.Regexp(`[^a-zA-Z0-9]`)
	// tuning matches the properties that say how a job runs or where its files are, and not what it makes of a record.
	tuning = lazy.Regexp(
		`^(yarn|dfs|fs)\.|^mapred.*(attempts|timeout|speculative|\.mb|\.opts|name|priority|putdir)$`)
)

// jobProperties are those that were set, and those that Hadoop sets for every job.
func (c *config) jobProperties(o *driver.Options) map[string]string {
	inputs := strings.Join(c.Spec["input"], ",")
	properties := map[string]string{
		"mapreduce.job.name":                          "streamjob",
		"mapreduce.input.fileinputformat.inputdir":    inputs[:min(len(inputs), longestValue)],
		"mapreduce.output.fileoutputformat.outputdir": o.Output,
	}
	maps.Copy(properties, c.properties)
	return properties
}

// settings describes all of the setup that may shape a result. It leaves out tuning and paths, so that a failed job can
// be resumed with other tuning, or another input.
func (s *taskSetup) settings() string {
	own := maps.Clone(s.properties)
	maps.DeleteFunc(own, func(name, _ string) bool { return tuning().MatchString(name) })
	return fmt.Sprintf("%q %q %q", s.files, s.variables, own)
}

// environment has each property under its new name and its old one, then the variables that properties set,
// and then those of -cmdenv.
func (s *taskSetup) environment(a *task.Attempt, dir, temporary string) ([]string, error) {
	properties := maps.Clone(s.properties)
	err := addTaskProperties(properties, a)
	properties["mapreduce.job.local.dir"] = temporary
	for old, current := range newNames {
		if value, ok := properties[current]; ok {
			properties[old] = value
		}
	}
	variables := []string{"PWD=" + dir, "TMPDIR=" + temporary}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		variables = append(variables, notInVariable().ReplaceAllString(name, "_")+"="+properties[name])
	}
	return slices.Concat(variables, s.taskVariables(a.Stage.Source != nil), s.variables), err
}

var reference = lazy.Regexp(`\$[A-Za-z_][A-Za-z0-9_]*`)

// taskVariables are from a list such as A=1,B=$B:2 in mapreduce.map.env,
// and from properties such as mapreduce.map.env.C.
func (s *taskSetup) taskVariables(isMap bool) (variables []string) {
	kind := "reduce"
	if isMap {
		kind = "map"
	}
	property := "mapreduce." + kind + ".env"
	settings := strings.Split(cmp.Or(s.properties[property], s.properties["mapred."+kind+".child.env"],
		s.properties["mapred.child.env"]), ",")
	for _, key := range slices.Sorted(maps.Keys(s.properties)) {
		if name, ok := strings.CutPrefix(key, property+"."); ok {
			settings = append(settings, name+"="+s.properties[key])
		}
	}
	set := map[string]string{}
	for _, setting := range settings {
		if name, value, ok := strings.Cut(strings.TrimSpace(setting), "="); ok && name != "" {
			set[name] = reference().ReplaceAllStringFunc(value, func(ref string) string {
				return cmp.Or(set[ref[1:]], os.Getenv(ref[1:]))
			})
			variables = append(variables, name+"="+set[name])
		}
	}
	return variables
}

func addTaskProperties(properties map[string]string, a *task.Attempt) (err error) {
	isMap, tasks := a.Stage.Source != nil, append(slices.Clone(a.Settings.Tasks), 0)
	jobID := fmt.Sprintf("local%d_0001", plan.DigestOf(a.Settings.Work)%1e9)
	taskID := fmt.Sprintf("%s_%s_%06d", jobID, a.Stage.Name[:1], a.Task.Index)
	maps.Copy(properties, map[string]string{
		"mapreduce.job.id":          "job_" + jobID,
		"mapreduce.job.maps":        strconv.Itoa(tasks[0]),
		"mapreduce.job.reduces":     strconv.Itoa(tasks[1]),
		"mapreduce.task.id":         "task_" + taskID,
		"mapreduce.task.attempt.id": fmt.Sprintf("attempt_%s_%d", taskID, a.Try),
		"mapreduce.task.ismap":      strconv.FormatBool(isMap),
		"mapreduce.task.partition":  strconv.Itoa(a.Task.Index),
	})
	if properties["mapreduce.task.output.dir"], err = a.Dir(); err != nil || len(a.Split) == 0 {
		return err
	}
	start, length := extent(a.Split[0])
	properties["mapreduce.map.input.start"] = strconv.FormatInt(start, 10)
	properties["mapreduce.map.input.length"] = strconv.FormatInt(length, 10)
	properties["mapreduce.map.input.file"], err = asURI(a.Split[0].File.Name)
	return err
}

func asURI(path string) (string, error) {
	if object, ok := strings.CutPrefix(path, "s3://"); ok {
		return "s3a://" + object, nil
	}
	path, err := filepath.Abs(path)
	return "file:" + path, err
}
