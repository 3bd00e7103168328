// Package json is the format whose records are JSON values: one a line, the elements of an array, or several that
// span lines. It finds where they end, and package jsonscan what is in them.
package json

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/quern-mr/quern/internal/column/field"
	"github.com/quern-mr/quern/internal/column/unsafecast"
	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/format"
	"github.com/quern-mr/quern/internal/format/csv"
	"github.com/quern-mr/quern/internal/format/jsonscan"
	"github.com/quern-mr/quern/internal/format/lines"
)

const (
	jsonSpace = " \t\r\n"
	// firstValueLimit is how far a file's first value is followed, to see whether the file has a value on each line.
	firstValueLimit = 1 << 20
)

// Format delivers each value as a line.
var Format = format.Format{
	Name: "JSON", Word: "json", ToWord: "jsonl", PartEnding: ".jsonl", HasFields: true,
	Endings: []string{".json", ".jsonl", ".ndjson"}, Recognize: recognize, Open: openJSON, Enter: format.AtLine,
	Codec: format.Codec{Find: newFinder, Unpack: newUnpacker, Encode: newEncoder, Blank: csv.EmptyRows},
}

// startsJSON matches an object, or an array of them. Only its start counts, so that a torn first record is still JSON.
var startsJSON = lazy.Regexp(`^\s*(\{\s*["}]|\[\s*(\{\s*["}]|\]\s*$))`)

// recognize knows JSON Lines by their start alone, since no harm comes of a mistake: they are still read a line at a
// time. An array, or values that span lines, must parse.
func recognize(top string, whole bool) bool {
	text := strings.TrimLeft(top, jsonSpace)
	if text == "" || text[0] != '{' && text[0] != '[' || !startsJSON().MatchString(text) {
		return false
	} else if isJSONLines(text, scanValue(text)) {
		return true
	}
	tokens := stdjson.NewDecoder(strings.NewReader(text))
	tokens.UseNumber()
	for {
		if _, err := tokens.Token(); err != nil {
			return errors.Is(err, io.EOF) || !whole && errors.Is(err, io.ErrUnexpectedEOF)
		}
	}
}

// openJSON tells JSON Lines from one array, and from values that span lines.
func openJSON(s *format.Scan) (format.Framer, error) {
	var text string
	var first extent
	for {
		text = strings.TrimLeft(s.Text(), jsonSpace)
		first = scanValue(text)
		known := first.torn || first.length >= 0 && strings.Trim(text[first.length:], jsonSpace) != ""
		if known || s.Ended || len(s.Pending) > firstValueLimit {
			break
		}
		if err := s.More(format.Overrun); err != nil {
			return nil, err
		}
	}
	if isJSONLines(text, first) {
		return lines.Format.Open(s)
	}
	s.From.Spans, s.TooLongHint = true, "only an array at the top of a file is read an element at a time"
	f := &valueFramer{checker: jsonscan.New(nil), next: anyValue}
	if text[0] == '[' {
		f.inArray, f.next = true, openingBracket
	}
	if s.Segment.Start > 0 { // it was cut before a value
		f.next = anyValue
	}
	return f.frame, nil
}

// isJSONLines is true if a file has a value on each line. It judges by the start of the text, and by how far the first
// value goes.
func isJSONLines(text string, first extent) bool {
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	line, rest, _ := strings.Cut(text, "\n")
	switch {
	case text == "" || text[0] != '{' && text[0] != '[':
		return true
	case first.length > len(line):
		return false
	case text[0] == '[':
		return first.length >= 0 && strings.Trim(rest, jsonSpace) != ""
	case first.length >= 0 || strings.Trim(rest, jsonSpace) == "" || first.torn && first.tornAt == len(line):
		return true
	}
	// The first value is huge, or else it was cut off and a whole one follows.
	second, _, _ := strings.Cut(rest, "\n")
	return strings.HasPrefix(second, "{") && scanValue(rest).length == len(strings.TrimRight(second, jsonSpace))
}

// An extent is how far a value goes, by its brackets and quotes alone.
type extent struct {
	// length is -1 if the text has no whole value.
	length int
	// torn is true if a line ends inside a string, at tornAt.
	torn   bool
	tornAt int
}

func scanValue(text string) extent {
	for at, depth := 0, 0; at < len(text); at++ {
		switch c := text[at]; c {
		case '"':
			for at++; at < len(text) && text[at] != '"'; at++ {
				if text[at] == '\n' {
					return extent{-1, true, at}
				} else if text[at] == '\\' && !strings.HasPrefix(text[at+1:], "\n") {
					at++
				}
			}
			if depth == 0 && at < len(text) {
				return extent{length: at + 1}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth <= 0 {
				return extent{length: at + 1 + depth}
			}
		case ',', ' ', '\t', '\r', '\n':
			if depth == 0 {
				return extent{length: at}
			}
		}
	}
	return extent{length: -1}
}

// A token is what must come next in a file of values that are not lines.
type token uint8

const (
	openingBracket token = iota
	firstElement
	anyValue
	commaOrEnd
	nothing
)

// A valueFramer delivers values that may span lines, or share one, each on a line of its own.
type valueFramer struct {
	checker *jsonscan.Scanner
	inArray bool
	next    token

	text    []byte
	ends    []uint32
	offsets []int64
}

func (f *valueFramer) frame(s *format.Scan) error {
	for {
		s.Drop(len(s.Pending) - len(bytes.TrimLeft(s.Pending, jsonSpace)))
		if len(s.Pending) == 0 || s.Offset >= s.Segment.End {
			break
		}
		if f.takePunctuation(s.Pending[0]) {
			s.Drop(1)
			continue
		}
		value := scanValue(s.Text())
		if value.torn {
			return f.fail(s, "a string in the value here runs past the end of its line")
		}
		if value.length == 0 || f.next == commaOrEnd || f.next == nothing {
			return f.fail(s, fmt.Sprintf("%.20q cannot stand here in JSON", s.Pending))
		}
		if value.length < 0 {
			break
		}
		if err := f.take(s, s.Text()[:value.length]); err != nil {
			return err
		}
	}
	if s.Ended && s.Offset < s.Segment.End && (len(s.Pending) > 0 || f.inArray && f.next != nothing) {
		return f.fail(s, "it ends before its last value or its array is closed, and may have been cut off")
	}
	return f.flush(s, nil)
}

func (f *valueFramer) takePunctuation(c byte) bool {
	switch {
	case f.next == openingBracket:
		f.next = firstElement
	case c == ',' && f.next == commaOrEnd:
		f.next = anyValue
	case c == ']' && (f.next == commaOrEnd || f.next == firstElement):
		f.next = nothing
	default:
		return false
	}
	return true
}

// take adds a value to the block, without its white space. It checks the value first, since [1 2] would become valid
// without the space.
func (f *valueFramer) take(s *format.Scan, value string) error {
	if len(value) > plan.MaxRecord {
		return s.TooLong()
	}
	if f.inArray {
		f.next = commaOrEnd
	}
	cause := f.checker.Find(value, nil)
	if cause == nil {
		f.text = field.AppendCompact(f.text, value)
		f.endRecord(s, len(value))
		return nil
	}
	if err := f.flush(s, nil); err != nil {
		return err
	}
	f.text = []byte(strings.ReplaceAll(value, "\n", " "))
	f.endRecord(s, len(value))
	return f.flush(s, &plan.Failure{Blame: plan.UserCode, Message: cause.Error()})
}

func (f *valueFramer) endRecord(s *format.Scan, length int) {
	f.ends, f.offsets = append(f.ends, uint32(len(f.text))), append(f.offsets, s.Offset)
	f.text = append(f.text, '\n')
	s.Drop(length)
}

func (f *valueFramer) flush(s *format.Scan, fault *plan.Failure) error {
	if len(f.ends) == 0 {
		return nil
	}
	b := format.Block{
		Text: unsafecast.String(f.text), Offset: f.offsets[0], From: s.From, Fault: fault,
		RecordIndex: format.RecordIndex{Newlines: f.ends, Offsets: f.offsets},
	}
	f.text, f.ends, f.offsets = nil, f.ends[:0], f.offsets[:0]
	return s.Each(b)
}

// fail ends the file with an error. It is for faults after which the next value cannot be found, so that no single
// record could be set aside.
func (f *valueFramer) fail(s *format.Scan, cause string) error {
	if err := f.flush(s, nil); err != nil {
		return err
	}
	return s.FailHere(cause,
		"it was read as one array, or as values that span lines; if it has a value a line, mend its first")
}
