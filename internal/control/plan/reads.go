package plan

import (
	"iter"
	"slices"
)

// A Watch says which processes are watched for the files that they read.
type Watch uint8

// The choices.
const (
	WatchNothing  Watch = iota
	WatchChildren       // those that a worker starts for the user's code
	WatchWorkers        // the worker too, since the user's code runs in it
)

// How many files and names in folders a task may depend on, and how many different ones all tasks may.
// Past either, a result is not kept for another run.
const (
	MaxTaskReads = 250_000
	MaxJobReads  = 2_000_000
)

// A ReadKind says what a task found out about a path. The numbers are stored.
type ReadKind uint8

// The kinds.
const (
	Contents    ReadKind = iota // the bytes of a file, or that there is a folder, or nothing
	Status                      // the size, time, owner and permissions of a file that was not opened
	Presence                    // only that a file is there
	Attributes                  // a time, owner and permissions that count only if the task's code asks for such
	Runnable                    // whether a file of the user's may be run
	Link                        // what a symbolic link says
	Listing                     // the names in a folder
	Modules                     // the names that Python could import, in a folder that it searched for modules
	Search                      // a Listing if the task's code lists folders, and otherwise a search for Modules
	Command                     // which program the PATH has under a name
	Environment                 // the variables, each as NAME=DIGEST; it has no path
	Former                      // the size and time of a file that the task looked for or read, and then wrote

	// These three are no input: the task wrote them.

	Made    // anything that it created, changed or removed, with the size and time that it left
	Product // a file of an item's, known by its bytes
	Log     // a file that an item appended to, known by its size and time

	// Import has no path. Its one name says what Python looked for on its path.
	Import
)

// IsOutput is true of the kinds that a task wrote.
func (k ReadKind) IsOutput() bool { return k == Made || k == Product || k == Log }

// IsLook is true of the kinds for a file that a task looked at, and did not open.
func (k ReadKind) IsLook() bool { return k == Status || k == Presence }

// IsListing is true of the kinds that hold the names in a folder.
func (k ReadKind) IsListing() bool { return k == Listing || k == Modules || k == Search }

// A Read is something that a task found, as it was then.
type Read struct {
	Kind ReadKind
	// Path is relative if it lies in the job's folder, or was reached from there.
	Path string
	// Digest is 0 if there was nothing.
	Digest uint64
	// Stamp, if not 0, is what the file had while it had that digest. It spares reading the file again.
	Stamp uint64
	// Names are sorted. In a listing, a folder's name ends in a slash, except in Modules.
	Names []string
	// Code is true of a script or a program of the user's own.
	Code bool
}

// Weight is what a read counts toward the limits. Attributes are free, since they accompany another read or an item.
func (r *Read) Weight() int {
	if r.Kind == Attributes {
		return 0
	}
	return 1 + len(r.Names)
}

// Reads are all that a task's processes had read when it ended. Tasks share the memory of what they have in common.
type Reads struct {
	// Runs are slices of a Catalog's list, which tasks share.
	Runs [][]*Read
	// Earlier is what the same processes had read by the end of an earlier task.
	Earlier *Reads
	// Blind, if set, says why not all could be seen. TooMany is true past a limit.
	Blind   string
	TooMany bool
	// Remote is true if they ran on another machine than the coordinator's.
	Remote bool
}

// Whole is true if a task was watched, and all that it read is known.
func (r *Reads) Whole() bool { return r != nil && r.Blind == "" && !r.TooMany }

// Own yields the reads that were added since Earlier.
func (r *Reads) Own() iter.Seq[*Read] {
	return func(yield func(*Read) bool) {
		for _, run := range r.Runs {
			for _, read := range run {
				if !yield(read) {
					return
				}
			}
		}
	}
}

// Distinct returns what any of some tasks read, each once.
func Distinct(all ...*Reads) (distinct []*Read) {
	visited, seen := map[*Reads]bool{}, map[*Read]bool{}
	for _, reads := range all {
		for ; reads != nil && !visited[reads]; reads = reads.Earlier {
			visited[reads] = true
			for read := range reads.Own() {
				if !seen[read] {
					seen[read], distinct = true, append(distinct, read)
				}
			}
		}
	}
	return distinct
}

// A ReadKey tells one Read from another.
type ReadKey struct {
	Kind   ReadKind
	Path   string
	Digest uint64
}

// Key identifies a read. It leaves out the fields that follow from the others.
func (r *Read) Key() ReadKey { return ReadKey{r.Kind, r.Path, r.Digest} }

// A Catalog numbers distinct reads in the order in which they come. So those that many tasks share lie together.
type Catalog struct {
	All []*Read
	// Size is the sum of their weights.
	Size    int
	numbers map[ReadKey]int
}

// Add returns the number of a read, which it gives one if need be.
func (c *Catalog) Add(read *Read) int {
	number, known := c.numbers[read.Key()]
	if !known {
		if c.numbers == nil {
			c.numbers = map[ReadKey]int{}
		}
		number, c.All, c.Size = len(c.All), append(c.All, read), c.Size+read.Weight()
		c.numbers[read.Key()] = number
	}
	return number
}

// Spans are some numbers of a Catalog: for each stretch, its first and the one after its last.
type Spans []int

// SpansOf sorts some numbers, and joins them into stretches.
func SpansOf(numbers []int) (spans Spans) {
	slices.Sort(numbers)
	for _, n := range numbers {
		if last := len(spans) - 1; last > 0 && spans[last] >= n {
			spans[last] = n + 1
		} else {
			spans = append(spans, n, n+1)
		}
	}
	return spans
}

// Stretches returns the parts of a list that some spans stand for, and false if they do not fit it.
func Stretches[T any](list []T, spans Spans) (stretches [][]T, fit bool) {
	for ; len(spans) >= 2 && 0 <= spans[0] && spans[0] < spans[1] && spans[1] <= len(list); spans = spans[2:] {
		stretches = append(stretches, list[spans[0]:spans[1]:spans[1]])
	}
	return stretches, len(spans) == 0
}

// A Trace is what was seen of one attempt. A worker's traces are a series, which has each Read once.
type Trace struct {
	// New are added to the worker's catalog, to which Spans refer.
	New   []*Read
	Spans Spans
	// Continues is true if all that the last trace had counts too.
	Continues bool
	// Blind and TooMany are as in Reads.
	Blind   string
	TooMany bool
	// Spoiled is true if the worker's processes may hold something wrong, so that it must be replaced.
	Spoiled bool
}

// AskNodes returns, from each node on another machine, how some reads are there now. It may wait until there is one.
type AskNodes func(reads []*Read, wait bool) [][]*Read
