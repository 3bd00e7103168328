package plan

// A Blame says whose fault a failed attempt was, and so what to do next.
type Blame uint8

// The kinds of blame.
const (
	Machine      Blame = iota // a kill or an I/O error: try again
	UserCode                  // perhaps a bad record: try again, or look for it
	Permanent                 // another attempt would fail the same way
	MissingInput              // a shuffle file is gone or damaged: make it again
)

// A Failure is why an attempt did not finish, in the user's terms.
type Failure struct {
	Blame   Blame
	Message string
	// Input is the file and line, or the key, that was being read.
	Input string
	// Frames are the user's own part of the stack.
	Frames string
	// Stderr is the end of what the command or worker wrote there.
	Stderr string
	// Hint is the next thing to try.
	Hint string
	// Record is the position in the split of the record that user code failed on, if known.
	Record *int64
	// Missing is set when Blame is MissingInput.
	Missing Origin
}

func (f *Failure) Error() string { return f.Message }
