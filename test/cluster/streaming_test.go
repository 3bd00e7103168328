//go:build cluster

package cluster

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// streamingJob puts a side file without a run bit in the job's folder, and the input in data, which nodes know as shared.
func streamingJob(t *testing.T, folder, data, shared string) (args []string) {
	must(t, os.WriteFile(filepath.Join(folder, "tag.sh"), []byte("#!/bin/sh\nsed \"s/$/ $TAG/\"\n"), 0o644))
	must(t, os.WriteFile(filepath.Join(data, "in"), []byte("b\ra\r"), 0o644))
	return []string{
		"-files", "tag.sh#map", "-D", "mapreduce.job.maps=2", "-input", "file://" + shared + "/in",
		"-output", "file://" + shared + "/out", "-mapper", "map", "-reducer", "cat", "-cmdenv", "TAG=--on $(x)",
	}
}

func checkStreamingJob(t *testing.T, data string) {
	if got, err := readParts(filepath.Join(data, "out")); err != nil || string(got) != "a --on $(x)\t\nb --on $(x)\t\n" {
		t.Errorf("got %q, error %v", got, err)
	}
}

func TestSlurmRunsAHadoopLine(t *testing.T) {
	s, data := newSlurmSite(t, ""), t.TempDir()
	line := slices.Concat([]string{quernProgram, "streaming"}, streamingJob(t, s.dir, data, data), []string{"--on", "slurm", "--listen", "127.0.0.1:0"})
	start(t, s.command(line...)).want(0)
	checkStreamingJob(t, data)
	s.wantNothingLeft()
}

func TestKubernetesRunsAHadoopLine(t *testing.T) {
	s := newKubeSite(t, "")
	cmd := s.command(quernProgram, streamingJob(t, s.dir, s.gate.dir, "/data")...)
	cmd.Args[1] = "streaming" // in place of run
	start(t, cmd).want(0)
	checkStreamingJob(t, s.gate.dir)
	s.wantNothingLeft()
}
