package samebytes

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/quern-mr/quern/internal/testing/effort"
)

// uses has a good use of each flag of run: the flag itself first, then any that it needs.
var uses = []string{
	"--map=cat", "--reduce=cat", "--each=cat {}", "--combine=cat;--map=cat;--reduce=cat;--prints=lines",
	"--fields=k,v;--map=cat",
	"--where=k=rye", "--key=k;--aggregate=count", "--aggregate=count", "--then-by=2;--key=k;--reduce=cat",
	"--separator=,;--reduce=cat", "--sort", "--sort-by=k", "--unique", "--unique-by=k", "--select=k", "--to=jsonl",
	"--by-key", "--decimal-comma;--aggregate=sum:v;--key=k", "--format=csv", "--record-lines=2", "--record-start=^r",
	"--delimiter=,", "--header-row=1", "--per-file;--map=cat", "--file=list;--map=cat", "--ok-exit=1;--map=cat",
	"--item-timeout=1m;--each=cat {}", "--prints=csv;--map=cat", "--pad-rows", "--type=v=int", "--null=NA;--to=jsonl",
	"--top=1;--sort-by=k", "--sample=2", "--seed=1;--sample=2",

	"--output=out", "--overwrite", "--update", "--compress=gzip", "--part-size=1K", "--keep-names", "--shuffle=1",
	"--no-sync", "--inputs-from=list", "--exclude=*.tmp", "--limit=2", "--workers=1", "--gpus=0,1", "--partitions=2",
	"--split-size=1M", "--lines-per-task=3", "--memory=1M", "--scratch=scratch", "--attempts=1", "--task-timeout=1m",
	"--skip-bad=1", "--skip-bad-files=1", "--no-backups", "--fresh", "--keep-finished", "--sequential",
	"--no-watch",
	"--listen=127.0.0.1:0", "--advertise=127.0.0.1;--listen=127.0.0.1:0", "--join-file=join;--listen=127.0.0.1:0",
	"--web=127.0.0.1:0", "--profile=profile", "--verbose", "--quiet",

	"--dry-run", "--on=slurm;--dry-run", "--nodes=2;--on=slurm;--dry-run",
	"--slurm=partition=main;--on=slurm;--dry-run", "--hosts=a;--on=ssh;--dry-run",
	"--image=quern;--on=kubernetes;--dry-run", "--kube=namespace=batch;--image=quern;--on=kubernetes;--dry-run",
}

// undrawn flags run no job on this machine. They are among the uses, and test/cluster has their servers.
var undrawn = []string{"--dry-run", "--on", "--hosts", "--nodes", "--slurm", "--image", "--kube"}

func nameOf(use string) string {
	return strings.FieldsFunc(use, func(r rune) bool { return r == '=' || r == ';' })[0]
}

func TestEachFlagIsCovered(t *testing.T) {
	s := newSite(t, "help")
	listed := regexp.MustCompile(`(?m)^  (?:-.,|   ) (--\S+)`)
	flagsOf := func(command ...string) (flags []string) {
		for _, found := range listed.FindAllStringSubmatch(s.succeed(s.start(append(command, "--help")...)), -1) {
			flags = append(flags, found[1])
		}
		if !slices.Contains(flags, "--output") {
			t.Fatalf("the help of %s seems to list only %q", command, flags)
		}
		return slices.DeleteFunc(flags, func(flag string) bool { return flag == "--help" })
	}
	drawn := map[string]bool{} // a subcommand and a flag
	for seed := range uint64(soakJobs) {
		j := drawJob(seed)
		for _, arg := range j.args {
			drawn[j.args[1]+arg] = true
		}
	}
	shared := flagsOf("gojob")
	ways := strings.Join([]string{aloneFlags, nodesFlags, bucketFlags, killedFlags, resumeFlags, neutral}, " ")
	for _, face := range []string{"run", "join", "streaming"} {
		for _, flag := range flagsOf("quern", face) {
			ofEveryJob := slices.Contains(shared, flag) && (drawn["run"+flag] || namesAFlag(ways, []string{flag}))
			if !drawn[face+flag] && !ofEveryJob && !slices.Contains(undrawn, flag) {
				t.Errorf("no job is drawn with %s %s; add it to kinds", face, flag)
			}
			if face == "run" && !slices.ContainsFunc(uses, func(use string) bool { return nameOf(use) == flag }) {
				t.Errorf("%s is not among the uses, so its pairs are not tried", flag)
			}
		}
	}
}

// Drawn jobs are meant to work, and so they miss most pairs that make no sense. A soak tries every pair.
func TestEachPairOfFlagsWorksOrIsRefusedByName(t *testing.T) {
	for i, first := range uses {
		t.Run(nameOf(first), func(t *testing.T) {
			t.Parallel()
			if refusal := tryFlags(t, first, first); refusal != "" {
				t.Fatalf("it is refused by itself: %s", refusal)
			}
			stride := effort.Stride(37)
			for k := i * 5 % stride; k < i; k += stride {
				tryFlags(t, first, uses[k])
			}
		})
	}
}

// tryFlags returns the refusal, if there is one. A flag's own value wins over that which the other needs.
func tryFlags(t *testing.T, first, second string) (refusal string) {
	s := newSite(t, fmt.Sprint("pair", nameOf(first), nameOf(second)))
	s.write("in.csv", "k,v\nrye,1\noats,2\nrye,3\n")
	s.write("more.csv", "k,v\nrye,4\n")
	s.write("list", "more.csv\n")
	a, b, byName := strings.Split(first, ";"), strings.Split(second, ";"), map[string]string{}
	for _, arg := range slices.Concat([]string{"--output=out", "--no-sync"}, a[1:], b[1:], a[:1], b[:1]) {
		byName[nameOf(arg)] = arg
	}
	byName["--output"] = "--output=" + s.path("out") // pods take no relative path
	args := append([]string{"quern", "run", s.path("in.csv")}, slices.Sorted(maps.Values(byName))...)
	switch status, said := s.start(args...).wait(); {
	case status == 2:
		if !namesAFlag(said, slices.Concat(a, b)) {
			t.Errorf("%s with %s: the refusal names none of them: %s", first, second, said)
		}
		return said
	case status != 0:
		t.Errorf("%s with %s: status %d: %s", first, second, status, said)
	case byName["--dry-run"] == "":
		if list := s.read("out/_SUCCESS"); strings.Count(list, "\n") < 2 {
			t.Errorf("%s with %s: _SUCCESS has %q", first, second, list)
		}
	}
	return ""
}
