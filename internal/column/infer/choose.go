package infer

import (
	"fmt"
	"strings"

	"github.com/quern-mr/quern/internal/column/schema"
	"github.com/quern-mr/quern/internal/exec/lazy"
)

// Type returns the type that holds all the values so far. Where that is in doubt, it is text.
func (e *Evidence) Type() *schema.Type {
	switch seen := e.Seen; {
	case seen == 0:
		return &schema.Type{}
	case seen == array:
		return &schema.Type{Kind: schema.List, Elem: e.elements().Type()}
	case seen == object && len(e.Members) > 0:
		t := &schema.Type{Kind: schema.Struct, Fields: make([]schema.Column, len(e.Members))}
		for i, m := range e.Members {
			t.Fields[i] = schema.Column{Name: m.Name, Type: m.Evidence.Type()}
		}
		return t
	case seen&(object|opaque) != 0:
		return &schema.Type{Kind: schema.JSON}
	case seen&(text|marker) != 0, e.mixesScales():
	case seen&boolean != 0:
		return &schema.Type{Kind: schema.Bool}
	case seen == date:
		return &schema.Type{Kind: schema.Date}
	case seen&times != 0 && !e.Nanos:
		return &schema.Type{Kind: schema.Timestamp, Scale: 6, UTC: seen&zonedTime != 0}
	case seen&times != 0 && !e.Far:
		return &schema.Type{Kind: schema.Timestamp, Scale: 9, UTC: seen&zonedTime != 0}
	case seen&times != 0:
		return &schema.Type{Kind: schema.Timestamp, Scale: 9, Bits: 96, UTC: seen&zonedTime != 0}
	case e.Numbers.choose() != nil:
		return e.Numbers.choose()
	case seen&notText != 0:
		return &schema.Type{Kind: schema.JSON}
	}
	return &schema.Type{Kind: schema.String}
}

func (e *Evidence) mixesScales() bool { return e.Numbers.Padded != "" && !e.Numbers.oneScale() }

// A Doubt is a question about a column's type that only the user can answer.
type Doubt struct{ Cause, Hint string }

// Doubt returns the question that must be answered before Type is used for the whole column, or nil. Only cells can be
// in doubt.
func (e *Evidence) Doubt(name string) *Doubt {
	asText := "--type " + quoted(name+"=text")
	switch n := &e.Numbers; {
	case e.settled(), e.Seen == marker:
	case e.Seen&marker != 0:
		rest := "numbers"
		if e.Seen&times != 0 {
			rest = "times"
		} else if e.Seen&boolean != 0 {
			rest = "bools"
		}
		return &Doubt{
			fmt.Sprintf("the column %q has %s, and also the cell %s", name, rest, e.Marker),
			fmt.Sprintf("add --null %s if that stands for no value, or else %s", quoted(e.Marker), asText),
		}
	case e.mixesScales():
		return &Doubt{
			fmt.Sprintf("the column %q has the cell %.80s beside numerals with other decimals, so they may be versions or codes",
				name, n.Padded),
			fmt.Sprintf("add --type %s if they are numbers, or else %s", quoted(name+"=float"), asText),
		}
	case e.Seen == number && n.choose() == nil && (n.Floating || n.Scale > 0): // long integers are identifiers
		return &Doubt{
			fmt.Sprintf("the column %q has numbers that neither a float nor a decimal of %d digits can hold exactly",
				name, mostDigits),
			fmt.Sprintf("add --type %s to round them, or else %s", quoted(name+"=float"), asText),
		}
	}
	return nil
}

var plainWord = lazy.Regexp(`^[\w=./-]+$`)

// quoted returns a word as it is typed in a shell.
func quoted(word string) string {
	if plainWord().MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
