package test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A site is the working folder of one test. Its input, in/0.txt to in/5.txt, makes one map task a file.
type site struct {
	*testing.T
	dir     string
	job     string
	program string
}

const inputFiles = 6

func newSite(t *testing.T, job string) *site {
	t.Parallel()
	return newSerialSite(t, job)
}

func newSerialSite(t *testing.T, job string) *site {
	program, err := os.Executable()
	s := &site{T: t, dir: t.TempDir(), job: job, program: program}
	s.must(err)
	s.must(os.Mkdir(s.path("tmp"), 0o777))
	for i := range inputFiles {
		s.write(inputName(i), prose(i))
	}
	return s
}

func inputName(i int) string { return fmt.Sprintf("in/%d.txt", i) }

// prose returns about 3 kB of lines, in which some words are common and most are rare.
func prose(seed int) string {
	random, alphabet := rand.New(rand.NewPCG(uint64(seed), 0)), []rune("abcdeAéж")
	var text strings.Builder
	for text.Len() < 3000 {
		for range 1 + random.IntN(4) {
			text.WriteRune(alphabet[random.IntN(len(alphabet))])
		}
		text.WriteString([]string{" ", " ", " ", ", ", "'", " 7 ", ".\n"}[random.IntN(7)])
	}
	return text.String() + "end\n"
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) write(name, text string) {
	s.Helper()
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o777))
	s.must(os.WriteFile(s.path(name), []byte(text), 0o666))
}

// read takes a missing file for an empty one.
func (s *site) read(name string) string {
	s.Helper()
	text, err := os.ReadFile(s.path(name))
	if !errors.Is(err, fs.ErrNotExist) {
		s.must(err)
	}
	return string(text)
}

func (s *site) remove(names ...string) {
	s.Helper()
	for _, name := range names {
		s.must(os.RemoveAll(s.path(name)))
	}
}

func (s *site) glob(pattern string) []string {
	s.Helper()
	names, err := fs.Glob(os.DirFS(s.dir), pattern)
	s.must(err)
	return names
}

func (s *site) cat(pattern string) (text string) {
	for _, name := range s.glob(pattern) {
		text += s.read(name)
	}
	return text
}

// tree returns the contents of every file below a folder, but for the reports, which differ from run to run.
func (s *site) tree(dir string) map[string]string {
	files := map[string]string{}
	s.must(fs.WalkDir(os.DirFS(s.path(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(name, "_report.") {
			files[name] = s.read(filepath.Join(dir, name))
		}
		return err
	}))
	return files
}

// insert makes line the nth of an input file, and returns its offset.
func (s *site) insert(name string, n int, line string) int {
	lines := strings.SplitAfter(s.read(name), "\n")
	s.write(name, strings.Join(slices.Insert(slices.Clone(lines), n-1, line+"\n"), ""))
	return len(strings.Join(lines[:n-1], ""))
}

func (s *site) wantNothingAt(pattern string) {
	s.Helper()
	if names := s.glob(pattern); len(names) > 0 {
		s.Errorf("found %v, want nothing at %s", names, pattern)
	}
}

func (s *site) wantTree(dir string, want map[string]string) {
	s.Helper()
	if got := s.tree(dir); !maps.Equal(got, want) {
		s.Fatalf("%s holds %v, want other bytes in %v", dir, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
}

// wantLines ignores their order.
func (s *site) wantLines(text string, want []string) {
	s.Helper()
	if got := linesOf(text); len(want) == 0 || !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		s.Errorf("got %d lines that are not the %d wanted", len(got), len(want))
	}
}

// wantCounts checks that out is the finished word count of text.
func (s *site) wantCounts(text string) {
	s.Helper()
	s.wantLines(s.cat("out/part-*"), tally(text))
	s.wantNothingAt("out/_work")
	if s.read("out/_SUCCESS") == "" {
		s.Error("there is no _SUCCESS")
	}
}

// wantAttempts checks the attempts since the last run began, in any order.
func (s *site) wantAttempts(want string) {
	s.Helper()
	if got := strings.Join(slices.Sorted(slices.Values(linesOf(s.read(attemptsLog)))), " "); got != want {
		s.Errorf("attempts: %s\nwant:     %s", got, want)
	}
}

var letters = regexp.MustCompile(`\pL+`)

// tally is the word count that jobs are held to. It shares no code with them.
func tally(text string) (lines []string) {
	counts := map[string]int{}
	for _, word := range letters.FindAllString(text, -1) {
		counts[word]++
	}
	for word, n := range counts {
		lines = append(lines, fmt.Sprintf("%s\t%d", word, n))
	}
	return lines
}

func linesOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}
