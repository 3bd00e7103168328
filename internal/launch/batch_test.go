package launch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAbbreviationsOfOwnOptionsAreRefused(t *testing.T) {
	for option, refused := range map[string]bool{
		"clusters=b": true, "cluster=b": true, "--clust=b": true, "arr=1-9": true, "ntasks=2": true,
		"cluster-constraint=b": false, "nodelist=n1": false, "time=5": false, "wait-all-nodes=1": false,
	} {
		if err := new(Slurm).Set(option); (err != nil) != refused {
			t.Errorf("%s: got %v", option, err)
		}
	}
}

// The clients here take every job and list none, as when a site renames jobs or sends them elsewhere.
func TestJobsThatCannotBeWatchedAreNotSubmittedAgain(t *testing.T) {
	for clusters, want := range map[string]struct{ submitted, message string }{
		"":      {"xx", "sbatch made 1 2, but squeue shows no job named quern-"},
		"other": {"", "SBATCH_CLUSTERS is set"},
	} {
		dir := t.TempDir()
		t.Chdir(dir)
		t.Setenv("PATH", dir)
		t.Setenv("SLURM_JOB_ID", "")
		t.Setenv("SBATCH_CLUSTERS", clusters)
		write(t, "submitted", "", 0o644)
		write(t, "sbatch", "#!/bin/sh\nprintf x >>submitted; read -r all <submitted; echo ${#all}; [ ${#all} -le 4 ] || kill $$\n", 0o755)
		write(t, "squeue", "#!/bin/sh\n", 0o755)
		write(t, "scancel", "#!/bin/sh\n", 0o755)
		err := Slurm{Pool: Pool{Nodes: 2, Notice: func(string) {}}}.Run(t.Context(), filepath.Join(dir, "join"))
		if err == nil || !strings.Contains(err.Error(), want.message) {
			t.Errorf("got %v, want %q", err, want.message)
		}
		if submitted, err := os.ReadFile("submitted"); err != nil || string(submitted) != want.submitted {
			t.Errorf("%d jobs were submitted, want %d: %v", len(submitted), len(want.submitted), err)
		}
	}
}

func TestASiteThatCancelsEveryJobEndsTheRun(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("PATH", dir)
	t.Setenv("SLURM_JOB_ID", "")
	t.Setenv("SBATCH_CLUSTERS", "")
	write(t, "submitted", "", 0o644)
	write(t, "sbatch", "#!/bin/sh\nprintf x >>submitted; read -r all <submitted; echo ${#all}; [ ${#all} -le 4 ] || kill $$\n", 0o755)
	write(t, "squeue", "#!/bin/sh\nread -r all <submitted; case $* in *--states=all*) echo \"${#all}|CANCELLED||None\";; esac\n", 0o755)
	write(t, "scancel", "#!/bin/sh\n", 0o755)
	err := Slurm{Pool: Pool{Notice: func(string) {}}}.Run(t.Context(), filepath.Join(dir, "join"))
	if want := "nodes keep failing: Slurm job 3 ended as CANCELLED"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}
