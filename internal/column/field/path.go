package field

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/quern-mr/quern/internal/exec/lazy"
)

// A Path leads to a field: a column, or a place in nested records.
type Path struct {
	// Text is the path as the user wrote it. If a column has exactly this name, it is chosen and Steps are ignored.
	Text  string
	Steps []Step
	// Through, if set, extends a numbered field of a line to the end of a later one.
	Through int
}

// A Step goes to a member of an object or, if Index is not negative, to an element of an array.
type Step struct {
	Name  string
	Index int
}

// File is the text of the path that stands for the name of a record's file.
const File = "@file"

const quoted = `"(?:[^"\\]|\\.)*"`

var (
	stepForm = lazy.Regexp(`^(?:\.(` + quoted + `)|\.([^."\[\]]+)|\.?\[([0-9]{1,9})\])`)
	// A quote opens a name only at the start of a step, as it opens a field in CSV.
	quotedStep = lazy.Regexp(`^\.?` + quoted)
)

// Named returns the path to a column or a top-level member, whatever its name holds.
func Named(name string) Path { return Path{Text: name, Steps: []Step{{name, -1}}} }

// Numbered returns the path to a field that has no name of its own. The first is called c1.
func Numbered(n int) Path { return Named("c" + strconv.Itoa(n)) }

// ParsePath reads forms such as actor.login, .tags[0] and ."odd.name".
// Any other text is one name, as a column's may be.
func ParsePath(text string) Path {
	p, rest := Path{Text: text}, "."+strings.TrimPrefix(text, ".")
	for rest != "" {
		parts := stepForm().FindStringSubmatch(rest)
		if parts == nil {
			return Named(text)
		}
		step, err := Step{parts[2], -1}, error(nil)
		if parts[1] != "" {
			err = json.Unmarshal([]byte(parts[1]), &step.Name)
		} else if parts[3] != "" {
			step.Index, err = strconv.Atoi(parts[3])
		}
		if err != nil {
			return Named(text)
		}
		p.Steps, rest = append(p.Steps, step), rest[len(parts[0]):]
	}
	return p
}

// IndexAny is strings.IndexAny for text that starts with a path. It passes over quoted names.
func IndexAny(text, separators string) int {
	for at := 0; at < len(text); at++ {
		if strings.IndexByte(separators, text[at]) >= 0 {
			return at
		}
		if at == 0 || text[at] == '.' {
			at += max(len(quotedStep().FindString(text[at:]))-1, 0)
		}
	}
	return -1
}

// Column returns the name that the path has in a file without nesting.
func (p Path) Column() string {
	if len(p.Steps) == 1 && p.Steps[0].Index < 0 {
		return p.Steps[0].Name
	}
	return p.Text
}

// LastName returns the path's last name, with any indexes after it.
func (p Path) LastName() (name string) {
	for _, step := range p.Steps {
		if step.Index < 0 {
			name = step.Name
		} else {
			name += "[" + strconv.Itoa(step.Index) + "]"
		}
	}
	return name
}

// Spell returns a name as it must be written in a path, which may be in quotes.
func Spell(name string) string {
	if name == "" || name == File || strings.ContainsAny(name, `."[],`) {
		return strconv.Quote(name)
	}
	return name
}

// maxNumber bounds the memory that it takes to look for a numbered field.
const maxNumber = 1 << 20

// Number is the inverse of Numbered. It returns 0 for any other path.
func (p Path) Number() int {
	digits, ok := strings.CutPrefix(p.Text, "c")
	if n, err := strconv.Atoi(digits); ok && err == nil && digits[0] > '0' && n <= maxNumber {
		return n
	}
	return 0
}
