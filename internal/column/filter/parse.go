package filter

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/quern-mr/quern/internal/column/decimal"
	"github.com/quern-mr/quern/internal/column/field"
	"github.com/quern-mr/quern/internal/column/iso8601"
	"github.com/quern-mr/quern/internal/column/pattern"
	"github.com/quern-mr/quern/internal/exec/lazy"
)

// MaxDepth is how deep parentheses and not may nest.
const MaxDepth = 100

// Names say what a test can call the fields of some records.
type Names interface {
	// Has is true if text is the whole name of a column, even if it holds operators or keywords.
	Has(text string) bool
	// Exists is true if some record is known to have the field. If Complete, no record has any other.
	Exists(field.Path) bool
	Complete() bool
	Path(text string) (field.Path, error)
}

// A SyntaxError is a mistake at some place in a test.
type SyntaxError struct {
	Test string
	At   int
	Err  error
}

func (e *SyntaxError) Error() string {
	const around = 60 // runes that are shown on each side
	before, after := []rune(e.Test[:e.At]), []rune(e.Test[e.At:])
	shown := string(before[max(len(before)-around, 0):])
	return fmt.Sprintf("%v\n  %s%s\n  %s^", e.Err, shown, string(after[:min(len(after), around)]),
		strings.Repeat(" ", utf8.RuneCountInString(shown)))
}

// Parse reads tests, which have this grammar. Its errors are of type *SyntaxError.
//
//	either      all { "or" all }
//	all         term { "and" term }
//	term        "not" term | "(" either ")" | comparison
//	comparison  FIELD operator [ VALUE | .FIELD ] | FIELD [ "not" ] "in" "(" VALUE { "," VALUE } ")"
func Parse(tests []string, names Names, decimalComma bool) (*Filter, error) {
	f := &Filter{decimalComma: decimalComma}
	for _, test := range tests {
		p := parser{Filter: f, names: names, text: test}
		n := p.either()
		if p.skipSpaces(); p.rest() != "" {
			p.failf(p.at, "want and or or, and then a test")
		}
		if p.err != nil {
			return nil, p.err
		}
		f.root.parts = append(f.root.parts, n)
	}
	return f, nil
}

type parser struct {
	*Filter
	names       Names
	text        string
	at          int
	depth, open int // open counts only parentheses
	err         *SyntaxError
}

func (p *parser) rest() string { return p.text[p.at:] }

// failf records a mistake, unless there is one already, and skips the rest of the text.
func (p *parser) failf(at int, format string, args ...any) {
	if p.err == nil {
		p.err = &SyntaxError{p.text, min(at, len(p.text)), fmt.Errorf(format, args...)}
	}
	p.at = len(p.text)
}

func (p *parser) skipSpaces() { p.at = len(p.text) - len(trimSpaces(p.rest())) }

func (p *parser) take(sign string) bool {
	rest, found := strings.CutPrefix(trimSpaces(p.rest()), sign)
	if found {
		p.at = len(p.text) - len(rest)
	}
	return found
}

func (p *parser) takeWord(word string) bool {
	rest, found := cutWord(p.rest(), word)
	if found {
		p.at = len(p.text) - len(rest)
	}
	return found
}

func (p *parser) either() node {
	none := node{parts: []node{p.all().not()}}
	for p.takeWord("or") {
		none.parts = append(none.parts, p.all().not())
	}
	if len(none.parts) == 1 {
		return none.parts[0].not()
	}
	return none.not()
}

func (p *parser) all() node {
	n := node{parts: []node{p.term()}}
	for p.takeWord("and") {
		n.parts = append(n.parts, p.term())
	}
	if p.take("&&") || p.take("||") {
		p.failf(p.at-2, "%s is no operator; write and or or", p.text[p.at-2:p.at])
	}
	if len(n.parts) == 1 {
		return n.parts[0]
	}
	return n
}

func (p *parser) term() (n node) {
	p.skipSpaces()
	start := p.at
	if p.depth > MaxDepth {
		p.failf(start, "a test may nest only %d deep", MaxDepth)
		return n
	}
	p.depth++
	defer func() { p.depth-- }()
	switch named := p.columnEnd(p.rest()) >= 0; {
	case !named && p.takeWord("not"):
		return p.term().not()
	case !named && p.take("("):
		p.open++
		if n = p.either(); !p.take(")") {
			p.failf(start, "this parenthesis is not closed; a regular expression runs to the end, unless it is quoted")
		}
		p.open--
		return n
	}
	c := p.comparison()
	if c.other < 0 || !p.Fields[c.other].Optional {
		return node{comparison: c}
	}
	// a=.b passes if a equals either the field b or the text ".b", so there is no need to know whether any record has that
	// field.
	literal := *c
	literal.number, literal.values, literal.other = p.comparisons, []string{p.Fields[c.other].Text}, -1
	p.comparisons++
	return node{negated: true, parts: []node{{negated: true, comparison: c}, {negated: true, comparison: &literal}}}
}

// signs lists <= before <, and so on, so that the longest operator matches.
var signs = []struct {
	text string
	op   operator
}{
	{"!=", unequal}, {"!~", differs}, {"<=", less | equal}, {">=", greater | equal},
	{"=", equal}, {"<", less}, {">", greater}, {"~", matches},
}

var (
	noOperator    = lazy.Regexp(`^(==|=~|<>)`)
	reversedOrder = lazy.Regexp(`^=[<>] ?-?[0-9]`)
)

func (p *parser) comparison() *comparison {
	start, end := p.at, p.fieldEnd(p.rest())
	c := &comparison{number: p.comparisons, other: -1, guess: -1}
	p.comparisons++
	if end <= 0 {
		p.failf(start, "want a field, one of = != < <= > >= ~ !~, and a value, as in lang=en")
		return c
	}
	name := strings.TrimRight(p.rest()[:end], spaces)
	path, err := p.names.Path(name)
	c.field, p.at = p.fieldIndex(Field{Path: path}), start+end
	switch rest := p.rest(); {
	case err != nil:
		p.failf(start, "%w", err)
	case noOperator().MatchString(rest):
		p.failf(p.at, "%s is no operator; they are = != < <= > >= ~ and !~. Quote a value that starts with a sign",
			rest[:2])
	case reversedOrder().MatchString(rest):
		p.failf(p.at, "%s is no operator; write %c=", rest[:2], rest[1])
	case startsList(rest):
		p.list(c)
	default:
		p.operand(c, len(name) < end)
	}
	c.text = p.text[start:p.at]
	return c
}

func (p *parser) fieldIndex(f Field) int {
	same := func(other Field) bool {
		return f.Text == other.Text && slices.Equal(f.Steps, other.Steps) && f.Optional == other.Optional
	}
	if !slices.ContainsFunc(p.Fields, same) {
		p.Fields = append(p.Fields, f)
	}
	return slices.IndexFunc(p.Fields, same)
}

func (p *parser) list(c *comparison) {
	if c.op = equal; p.takeWord("not") {
		c.op = unequal
	}
	p.takeWord("in")
	for more := p.take("("); more; more = p.take(",") {
		p.skipSpaces()
		value, rest, quoted := cutQuoted(p.rest())
		if !quoted {
			end := strings.IndexAny(p.rest()+")", ",)")
			value, rest = strings.TrimRight(p.rest()[:end], spaces), p.rest()[end:]
		}
		if !quoted && value == "" {
			p.failf(p.at, "want a value")
			return
		}
		c.values, p.at = append(c.values, value), len(p.text)-len(rest)
	}
	if slices.Sort(c.values); !p.take(")") {
		p.failf(p.at, "want a comma, or the parenthesis that ends the list")
	}
}

// operand reads an operator and what follows. One space after it is dropped if one came before, as in: size > 3.
func (p *parser) operand(c *comparison, spaced bool) {
	signAt := p.at
	for _, sign := range signs {
		if p.take(sign.text) {
			c.op = sign.op
			break
		}
	}
	sign := p.text[signAt:p.at]
	if spaced && !p.endsValue(p.rest()) && strings.HasPrefix(p.rest(), " ") {
		p.at++
	}
	start := p.at
	value, quoted := p.value(c.op >= matches)
	switch {
	case value == "" && !quoted && c.op != equal && c.op != unequal:
		p.failf(start, "%s needs a value after it", sign)
	case value == "" && !quoted:
	case c.op >= matches:
		var err error
		if c.pattern, err = pattern.Compile(value); err != nil && p.open > 0 && !quoted {
			p.failf(start, "a regular expression runs to the end, unless it is quoted: %w", err)
		} else if err != nil {
			p.failf(start, "%w", err)
		}
		c.values = []string{value}
	case quoted:
		c.values = []string{value}
	default:
		p.bare(c, value, start)
	}
}

// bare decides whether a value without quotes is a literal or the name of a field.
func (p *parser) bare(c *comparison, value string, start int) {
	c.values = []string{value}
	if _, err := decimal.Parse(value, p.decimalComma); err == nil {
		return
	} else if _, isTime := iso8601.ParseBound(value); isTime {
		return
	} else if _, err := decimal.Parse(value, !p.decimalComma); err == nil && c.op.orders() {
		p.failf(start, "%s is no number here; write it without groups of digits, "+
			"and with a decimal comma only under --decimal-comma", value)
		return
	}
	name, dotted := strings.CutPrefix(value, ".")
	if !dotted && !c.op.orders() {
		return
	} else if !p.names.Has(name) {
		name = value
	}
	switch path, err := p.names.Path(name); {
	case err != nil, !p.names.Exists(path) && p.names.Complete():
	case !p.names.Exists(path) && !dotted:
		c.guess = p.fieldIndex(Field{Path: path, Optional: true})
	case !p.names.Exists(path):
		c.values, c.other = nil, p.fieldIndex(Field{Path: path, Optional: c.op == equal, Assumed: true})
	case dotted:
		c.values, c.other = nil, p.fieldIndex(Field{Path: path})
	default:
		p.failf(start, `%s is also a field; write .%[1]s to compare with that, or "%[1]s" for the text`, value)
	}
}
