package input

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/quern-mr/quern/internal/plan"
)

// CSV is read as RFC 4180 has it, and as leniently as spreadsheets do: a quote opens a quoted
// field only at the field's start, and is plain text anywhere else.

// rowEnd returns the index of the newline that ends text's first row, or -1.
func rowEnd(text, delimiter string) int {
	newline := -1
	for at := 0; ; {
		if newline < at {
			i := strings.IndexByte(text[at:], '\n')
			if i < 0 {
				return -1
			}
			newline = at + i
		}
		quote := strings.IndexByte(text[at:newline], '"')
		if quote < 0 {
			return newline
		}
		if at += quote; at > 0 && !strings.HasSuffix(text[:at], delimiter) {
			at++
			continue
		}
		length := quotedLength(text[at:])
		if length < 0 {
			return -1
		}
		at += length
	}
}

// quotedLength returns the length, with both quotes, of the quoted text at the start of s, or -1.
func quotedLength(s string) int {
	for at := 1; ; at++ {
		i := strings.IndexByte(s[at:], '"')
		if i < 0 {
			return -1
		}
		if at += i + 1; at == len(s) || s[at] != '"' {
			return at
		}
	}
}

// Fields appends the fields of a row, unquoted, to dst.
func Fields(dst []string, row, delimiter string) []string {
	for more := true; more; {
		var quoted, plain string
		if strings.HasPrefix(row, `"`) {
			if length := quotedLength(row); length > 0 {
				quoted, row = Clean(strings.ReplaceAll(row[1:length-1], `""`, `"`)), row[length:]
			}
		}
		plain, row, more = strings.Cut(row, delimiter)
		dst = append(dst, quoted+plain)
	}
	return dst
}

// blankRow is true of an empty line, and of the row of delimiters that a spreadsheet saves for one.
func blankRow(row, delimiter string) bool {
	for more := true; more; {
		row, more = strings.CutPrefix(strings.TrimLeft(row, " \r\n"), delimiter)
	}
	return row == ""
}

// Column returns the index of the field with the given name. If none has exactly that name,
// letter case and all but letters and digits are ignored, so that UserID finds "user_id".
func Column(header []string, name string) (int, error) {
	for _, spell := range []func(string) string{strings.TrimSpace, loosely} {
		found := -1
		for i, field := range header {
			if spell(field) != spell(name) || spell(name) == "" {
				continue
			}
			if found >= 0 {
				return 0, fmt.Errorf("columns %d and %d are both called %q", found+1, i+1, name)
			}
			found = i
		}
		if found >= 0 {
			return found, nil
		}
	}
	return 0, fmt.Errorf("no column is called %q; the header has %.300s", name, fmt.Sprintf("%q", header))
}

func loosely(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Rows finds named columns in the rows of files whose headers may differ.
type Rows struct {
	Columns []string
	// Places has the index of each column in the last row split.
	Places []int

	header plan.Header
	width  int
	fields []string
}

// Split returns a row's fields, which are good until the next call. A row that is wider than
// its header, or too narrow for a column, is an error: its fields may have slipped.
func (r *Rows) Split(row string, header plan.Header) ([]string, error) {
	if header != r.header {
		names := Fields(nil, header.Text, header.Delimiter)
		r.Places = r.Places[:0]
		for _, name := range r.Columns {
			place, err := Column(names, name)
			if err != nil {
				return nil, err
			}
			r.Places = append(r.Places, place)
		}
		r.header, r.width = header, len(names)
	}
	r.fields = Fields(r.fields[:0], row, header.Delimiter)
	n := len(r.fields)
	if n > r.width && strings.Join(r.fields[r.width:], "") != "" || slices.ContainsFunc(r.Places, func(place int) bool { return place >= n }) {
		return nil, fmt.Errorf("the row has %d fields, but the header has %d", n, r.width)
	}
	return r.fields, nil
}
