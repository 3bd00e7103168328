package cli

import (
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/quern-mr/quern/internal/cluster/node"
	"github.com/quern-mr/quern/internal/control/driver"
	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/exec/task"
	"github.com/quern-mr/quern/internal/format/compression"
	"github.com/quern-mr/quern/internal/step/parts"
	"github.com/quern-mr/quern/internal/storage/output"
	"github.com/quern-mr/quern/internal/storage/store"
	"github.com/quern-mr/quern/internal/ui/human"
	"github.com/quern-mr/quern/internal/ui/usage"
)

// These tables say which of the flags that every job has go together. Each rule's text names the flags.

// CheckRules returns the first rule that is broken, as a UsageError.
func CheckRules(tables ...[]usage.Rule) error {
	if err := usage.Check(tables...); err != nil {
		return UsageError{err}
	}
	return nil
}

func checkOptions(program task.Program, o driver.Options) error {
	return CheckRules(jobRules(program, o), limitRules(program, o), gpuRules(o), urlRules(o), listeningRules(o))
}

func jobRules(program task.Program, o driver.Options) []usage.Rule {
	job := program.Job
	published := slices.DeleteFunc(slices.Clone(job.Outputs), func(out plan.Output) bool { return out.Collected })
	parquet := slices.ContainsFunc(published, func(out plan.Output) bool { return out.Parquet })
	usesCacheFolder := slices.ContainsFunc(published, func(out plan.Output) bool {
		return output.Reserved(out.Folder, true)
	})
	hasItems := slices.ContainsFunc(job.Stages, func(s plan.Stage) bool {
		return s.Source != nil && s.Source.Format == plan.Items
	})
	return []usage.Rule{
		{job.ReadsArguments() && len(o.Inputs) == 0 && len(o.InputsFrom) == 0,
			"no input: name a file, a folder, a quoted glob, or - for standard input"},
		{parquet && o.Output == "", "Parquet is written as a file for each part; name a folder for them with -o"},
		{parquet && !slices.Contains([]string{"", "gzip", "zstd"}, o.Compression),
			fmt.Sprintf("Parquet takes --compress gzip or zstd, for the pages inside it, not %q", o.Compression)},
		{o.Compression != "" && compression.Named(o.Compression) == nil,
			fmt.Sprintf("--compress takes %s, not %q", human.Choice(compression.Writable()), o.Compression)},
		{o.Update && o.Output == "", "--update keeps its work beside the result; name a folder for both with -o"},
		{o.Update && program.Cut != nil,
			"--update needs to cut the input in its own way, and this job has another; use quern run"},
		{o.Update && usesCacheFolder,
			fmt.Sprintf("--update keeps its work in the folder %s, and this job has an output there", output.CacheName)},
		{o.SkipBadFiles < 0, "--skip-bad-files cannot be negative"},
		{o.SkipBadFiles > 0 && hasItems,
			"--skip-bad-files is for files that Quern reads, and it opens no item of --each; use --skip-bad"},
		{o.SkipBad < 0 || o.TaskTimeout < 0, "--skip-bad and --task-timeout cannot be negative"},
		{o.TaskTimeout > 0 && o.TaskTimeout < 3*time.Second,
			"--task-timeout must be at least 3s, since progress is reported once a second"},
		{o.Fresh && o.KeepFinished, "--fresh discards what --keep-finished keeps; give one of them"},
		{o.SplitSize > 0 && o.LinesPerTask > 0, "--split-size and --lines-per-task both cut the input; give one of them"},
		{o.Output == "" && (len(published) > 1 || len(published) == 1 && published[0].ByKey),
			"this job writes several folders; name a place for them with -o"},
	}
}

func limitRules(program task.Program, o driver.Options) []usage.Rule {
	if o.Limit == 0 {
		return nil
	}
	reads := slices.ContainsFunc(program.Job.Stages, func(s plan.Stage) bool {
		return s.Source != nil && s.Source.Format != plan.Generated
	})
	return []usage.Rule{
		{o.Update, "--limit makes a trial, which --update would keep for the whole job's result; give one of them"},
		{program.Again, "this job is a loop, whose later rounds read the earlier ones whole, so it takes no --limit"},
		{program.Cut != nil, "--limit needs to cut the input in its own way, and this job has another; use quern run"},
		{!reads, "--limit counts the records of input files, and this job makes its own"},
	}
}

func gpuRules(o driver.Options) []usage.Rule {
	return []usage.Rule{
		{o.Sequential && o.GPUs != "",
			"a job that stays in one process, as with --sequential, takes no --gpus; set CUDA_VISIBLE_DEVICES"},
	}
}

var anyURL = lazy.Regexp(`^[A-Za-z0-9]+://`)

// urlRules keep a URL from being taken for the name of a new local folder.
func urlRules(o driver.Options) []usage.Rule {
	return []usage.Rule{
		{anyURL().MatchString(o.Output) && !store.IsURL(o.Output),
			fmt.Sprintf("-o takes a local folder or an %s URL, not %s", store.Scheme, o.Output)},
		{anyURL().MatchString(o.Scratch) || anyURL().MatchString(o.JoinFile), "--scratch and --join-file must be local"},
	}
}

func listeningRules(o driver.Options) []usage.Rule {
	if o.Listen == "" {
		return []usage.Rule{
			{o.Idle, "-j 0 leaves all the work to other machines, so it needs --listen"},
			{o.Advertise+o.JoinFile != "", "--advertise and --join-file need --listen"},
		}
	}
	_, _, malformed := net.SplitHostPort(o.Listen)
	return []usage.Rule{
		{malformed != nil, fmt.Sprintf("--listen takes HOST:PORT, as in :7070 or 10.0.0.5:0, not %q", o.Listen)},
		{strings.Contains(o.Advertise, ":") && net.ParseIP(o.Advertise) == nil,
			"--advertise takes a host alone; the port is that of --listen"},
		{o.Output == "", "a job on several machines needs a folder that all can see; name one with -o"},
		{o.Sequential, "--sequential keeps the job in one process, so it takes no other machines"},
	}
}

func (p *placement) rules(given func(flag string) bool, o driver.Options) []usage.Rule {
	return []usage.Rule{
		{(p.on == onSSH) != (len(p.hosts) > 0), "--on ssh and --hosts go together, as in: --on ssh --hosts a,b,c"},
		{(p.on == "" || p.on == onSSH) && p.nodes > 0, "--nodes needs --on slurm or --on kubernetes"},
		{p.on != onSlurm && given("slurm"), "--slurm needs --on slurm"},
		{p.on != onKubernetes && (given("kube") || p.kube.Image != ""), "--image and --kube need --on kubernetes"},
		{p.on != "" && o.Idle, "with --on, -j counts the workers on each node, so it cannot be 0; this machine runs none"},
		{p.on != "" && (o.Output == "" || o.Sequential),
			"--on needs an output that all nodes can see, named with -o, and takes no --sequential"},
	}
}

func (p *placement) kubernetesRules(o driver.Options) (rules []usage.Rule) {
	if p.on != onKubernetes {
		return nil
	}
	for _, path := range append(slices.Clone(o.Inputs), o.Output) {
		rules = append(rules, usage.Rule{
			!store.IsURL(path) && !filepath.IsAbs(path),
			fmt.Sprintf("pods cannot see %s; give an s3:// URL, or an absolute path on a --kube volume=CLAIM:PATH", path),
		})
	}
	return append(rules, []usage.Rule{
		{o.GPUs != "" && o.GPUs != node.AllGPUs,
			"Kubernetes chooses the GPUs of each pod; give --gpus all, and their number with --kube gpus=N"},
		{p.kube.Image == "", "--on kubernetes needs an --image that holds this program"},
		{slices.Contains(o.InputsFrom, "-"), "pods cannot read this standard input; give --inputs-from a file"},
		{o.Listen+o.Advertise+o.JoinFile != "",
			"--on kubernetes connects its own pods, so it takes no --listen, --advertise or --join-file"},
	}...)
}

func shapeRules(program task.Program, shape parts.Options, o driver.Options) []usage.Rule {
	return []usage.Rule{
		{program.Cut != nil,
			"this job writes Hadoop's parts, so it takes no --part-size, --keep-names or --shuffle; use quern run"},
		{o.Output == "" && (shape.PartSize > 0 || shape.KeepNames),
			"--part-size and --keep-names make files; name a folder for them with -o"},
		{shape.KeepNames && (shape.PartSize > 0 || shape.Seed != nil),
			"--keep-names keeps each input's records together and in order, so it takes no --part-size or --shuffle"},
	}
}
