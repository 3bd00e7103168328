// Package reads finds what a task's result depends on besides its input, and later whether that has changed.
//
// A node's [Watcher] hears, through package watch, of each path that its workers' processes use, and notes how that is
// at the time. A worker asks it for the trace of each attempt. A [Checker] holds what was noted against what is there
// now. None of them knows of recipes or of the scheduler.
package reads

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/storage/store"
)

// docs/update.md states these lists.
var (
	// systemFolders hold the state of the machine, but for the userFolders in them.
	systemFolders = []string{"/proc", "/sys", "/dev", "/etc", "/run", "/var/run"}
	userFolders   = []string{"/dev/shm", "/run/media"}
	// credentials are below the home folder. credentialVariables name others.
	credentials = []string{
		".aws", ".azure", ".config/gcloud", ".docker", ".git-credentials", ".gnupg", ".kube", ".netrc", ".pgpass",
		".ssh", ".cache/huggingface/token",
	}
	credentialVariables = []string{
		"AWS_CA_BUNDLE", "AWS_CONFIG_FILE", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "AWS_SHARED_CREDENTIALS_FILE",
		"AWS_WEB_IDENTITY_TOKEN_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "KRB5CCNAME", "KUBECONFIG", "SSL_CERT_FILE",
	}
	// cacheFolders, by their names, hold only what follows from other files.
	cacheFolders = []string{"__pycache__", "go-build", "fontconfig"}

	// sessionVariables say nothing of a result, whoever names them. What the PATH leads to is checked in its place.
	sessionVariables = lazy.Regexp(`^(_|PATH|PWD|OLDPWD|SHLVL|SHELL|TMPDIR|USER|LOGNAME|HOSTNAME|MAIL|` +
		`TERM|TERM_.*|COLORTERM|COLUMNS|LINES|DISPLAY|WINDOWID|STY|TMUX|TMUX_.*|EDITOR|VISUAL|PAGER|LESS|LS_COLORS|` +
		`(SSH|XDG|DBUS|SLURM|SLURMD|KUBERNETES|QUERN|AWS)_.*|JOB_COMPLETION_INDEX|CUDA_VISIBLE_DEVICES|` +
		`GO(MAXPROCS|GC|MEMLIMIT|TRACEBACK)|` +
		`(.*_)?(SECRET|PASSWORD|CREDENTIALS|(API|ACCESS|SECRET)_KEY|(API|ACCESS|AUTH|HF|GH|GITHUB)_TOKEN))$`)
	// ambientVariables count although nobody names them. They set the locale or the time zone, or where code is found.
	ambientVariables = lazy.Regexp(`^(LANG|LANGUAGE|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME)|TZ|` +
		`LD_LIBRARY_PATH|LD_PRELOAD|PYTHONHOME|PYTHONPATH|AWKPATH|CLASSPATH|NODE_PATH|PERL5LIB|R_LIBS|RUBYLIB)$`)

	// installedFolders hold the system's files, but for the ownFolders in them. packageFolders, by their names, too.
	installedFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib64", "/nix"}
	ownFolders       = []string{"/usr/local/bin", "/usr/src"}
	packageFolders   = []string{"/site-packages/", "/dist-packages/", "/node_modules/", "/lib/python3", "/lib/pypy3"}
)

// IsInstalled is true of a file of the system or of a package, which is not the user's own.
func IsInstalled(path string) bool {
	return inAny(installedFolders, path) && !inAny(ownFolders, path) ||
		slices.ContainsFunc(packageFolders, func(folder string) bool { return strings.Contains(path, folder) })
}

// rules say which paths count, and what each is called.
type rules struct {
	// job is the job's folder, as the user calls it and without links. So is output, if that is known and local.
	job, output []string
	ignored     []string
}

func newRules() (rules, error) {
	here, err := os.Getwd()
	r := rules{job: spellings(here)}
	if home, err := os.UserHomeDir(); err == nil { // else it has no credentials
		for _, name := range credentials {
			r.ignored = append(r.ignored, filepath.Join(home, name))
		}
	}
	for _, name := range credentialVariables {
		r.ignore(strings.TrimPrefix(os.Getenv(name), "FILE:"))
	}
	r.ignore(os.Getenv("PYTHONPYCACHEPREFIX"))
	return r, err
}

func (r *rules) ignore(path string) {
	if path != "" {
		r.ignored = append(r.ignored, r.absolute(path))
	}
}

// setOutput takes the run's settings.
func (r *rules) setOutput(settings plan.Settings) {
	if settings.Publishes && filepath.IsAbs(settings.Work) {
		r.output = spellings(filepath.Dir(settings.Work))
	}
}

// spellings returns a folder's path, and last the one without links.
func spellings(folder string) []string {
	if target, err := filepath.EvalSymlinks(folder); err == nil && target != folder {
		return []string{folder, target}
	}
	return []string{folder}
}

func in(folder, path string) bool {
	return strings.HasPrefix(path, folder) && (len(path) == len(folder) || path[len(folder)] == '/' || folder == "/")
}

func inAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return in(folder, path) })
}

func (r *rules) absolute(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(r.job[len(r.job)-1], name)
}

// name is what a Read calls a clean, absolute path. One that the process spelled from a folder may lead up with dots.
func (r *rules) name(path string, fromInside bool) string {
	for _, job := range r.job {
		if job != "/" && (in(job, path) || fromInside && job == r.job[len(r.job)-1]) {
			if name, err := filepath.Rel(job, path); err == nil {
				return name
			}
		}
	}
	return path
}

// counts is false of a name that no result depends on.
func (r *rules) counts(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if slices.Contains(cacheFolders, part) || strings.HasPrefix(part, plan.ScratchPrefix) {
			return false
		}
	}
	path := r.absolute(name)
	for _, output := range r.output {
		if in(output, path) { // a loop's last job may read what its rounds have left
			return in(output+"/"+plan.RoundsName, path)
		}
	}
	system := filepath.IsAbs(name) && inAny(systemFolders, path) && !inAny(userFolders, path)
	return !system && !inAny(r.ignored, path) && !isBesideDatabase(path, "-shm")
}

// isBesideDatabase is true of a file that is named after another, as SQLite's come and go while that is only read.
func isBesideDatabase(path, ending string) bool {
	database, named := strings.CutSuffix(path, ending)
	if !named {
		return false
	}
	head, err := store.Head(database)
	return err == nil && strings.HasPrefix(head, "SQLite format 3")
}
