package csv

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/ui/human"

	"github.com/quern-mr/quern/internal/column/simd"
	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/format"
)

// What the summary calls the rows that are out of the ordinary.
const (
	EmptyRows       = "empty rows dropped"
	RepeatedHeaders = "repeated headers dropped"
)

// A rowFramer finds the rows of a table, and judges each.
type rowFramer struct {
	rowSieve
	dialect simd.Dialect
	// A row has at least narrowest cells, and none with a value past width.
	narrowest, width int
	habits           habits
	endsInCR         bool
	// doubtsQuotes is true of a file that was taken for TSV, but may still prove to have quoted cells.
	doubtsQuotes bool
	found        [256 + simd.Window]simd.Row
}

func newRowFramer(header plan.Header, pad bool) *rowFramer {
	f := &rowFramer{rowSieve: newRowSieve(header), dialect: dialectOf(header), width: len(format.NamesIn(header))}
	if !pad {
		f.narrowest = cmp.Or(header.Width, len(f.names))
	}
	return f
}

func (f *rowFramer) frame(s *format.Scan) error {
	if f.endsInCR {
		format.TranslateRowBreaks(s.Pending, []string{f.header.Delimiter})
	}
	frame := f.frameAsWritten
	if f.habits != (habits{}) {
		frame = f.frameRewritten
	}
	if err := frame(s); err != nil || !s.Ended || s.Limit() <= 0 {
		return err
	}
	// It is no bad record to set aside, since that would take all the rest of the file.
	return s.FailHere(fmt.Sprintf("a quote in the row at byte %d is never closed", s.Offset), f.quoteHint())
}

func (f *rowFramer) frameAsWritten(s *format.Scan) error {
	if err := f.passOver(s); err != nil {
		return err
	}
	for s.Offset < s.Segment.End {
		length, ends, odd := f.ordinaryRows(s)
		if f.doubtsQuotes {
			if err := checkQuotes(s, s.Text()[:max(length, length+odd.end)]); err != nil {
				return err
			}
		}
		if err := s.Deliver(length, ends); err != nil {
			return err
		}
		if odd.end < 0 {
			break
		}
		if err := f.takeOddRow(s, odd); err != nil {
			return err
		}
	}
	return nil
}

// ordinaryRows finds the next rows that can be delivered as they are. If a whole row stops it, such as a blank or a bad
// one, it returns that row's shape too.
func (f *rowFramer) ordinaryRows(s *format.Scan) (length int, ends []uint32, odd shape) {
	text, limit := s.Text(), s.Limit()
	for ends = s.Ends[:0]; length < limit; {
		if length, ends = f.perfectRows(text, length, limit, ends); length >= limit {
			break
		}
		row := scanRow(text[length:], f.header)
		if row.end < 0 {
			break
		}
		if record := text[length : length+row.end]; f.isBlank(record) || f.isHeader(record) || !f.fits(record, row) {
			return length, ends, row
		}
		length += row.end + 1
		ends = append(ends, uint32(length-1))
	}
	return length, ends, shape{end: -1}
}

// perfectRows is the fast path: from start, it appends the ends of rows that have exactly the header's width and are
// plainly data. It searches more rows at a time only as it finds such rows, since a file may have few of them.
func (f *rowFramer) perfectRows(text string, start, limit int, ends []uint32) (int, []uint32) {
	for batch := 1; ; batch = min(4*batch, len(f.found)-simd.Window) {
		base, delimiters := start, uint32(0)
		rows := f.found[:f.dialect.Rows(text[base:], f.found[:batch+simd.Window])]
		for _, row := range rows {
			end := base + int(row.Newline)
			if delimiters += uint32(f.width - 1); row.Delimiters != delimiters || start >= limit {
				return start, ends
			}
			if record := text[start:end]; !f.surelyData(record) && (f.isBlank(record) || f.isHeader(record)) {
				return start, ends
			}
			start, ends = end+1, append(ends, uint32(end))
		}
		if len(rows) < batch {
			return start, ends
		}
	}
}

func (f *rowFramer) fits(record string, row shape) bool {
	return !row.trailed && row.fields >= f.narrowest && (row.fields <= f.width || len(filled(record, f.header)) <= f.width)
}

// drops is true of a row that is no record, and counts it.
func (f *rowFramer) drops(s *format.Scan, record string) bool {
	switch {
	case f.isBlank(record):
		s.Tally.Count(EmptyRows, 1)
	case f.isHeader(record):
		format.Note(s.Tally, RepeatedHeaders, func() string { return "in " + s.From.Name })
	default:
		return false
	}
	return true
}

// takeOddRow drops the first row that is pending, mends it, or delivers it as a bad record.
func (f *rowFramer) takeOddRow(s *format.Scan, row shape) error {
	text := s.Text()[:row.end+1]
	if !row.runaway && f.drops(s, text[:row.end]) {
		s.Drop(len(text))
		return nil
	}
	if mended, ok := f.mend(text); ok {
		index := format.RecordIndex{Newlines: []uint32{uint32(len(mended) - 1)}, Offsets: []int64{s.Offset}}
		s.Drop(len(text))
		return s.Each(format.Block{Text: mended, Offset: index.Offsets[0], From: s.From, RecordIndex: index})
	}
	index := format.RecordIndex{Newlines: []uint32{uint32(row.end)}}
	return s.DeliverBlock(format.Block{Text: text, Fault: f.faultOf(text[:row.end], row), RecordIndex: index})
}

// faultOf returns nil for a row that fits.
func (f *rowFramer) faultOf(record string, row shape) *plan.Failure {
	if f.fits(record, row) {
		return nil
	}
	fault, record, model := &plan.Failure{Blame: plan.UserCode}, format.TrimCR(record), "the header"
	if f.header.Text == "" {
		model = "the first row"
	}
	const misfit = "the row %.200q is %s than %s: it has %s, but %[3]s has %[5]d"
	switch fields := human.Count(row.fields, "field"); {
	case row.runaway:
		fault.Message = fmt.Sprintf(
			"a quoted field runs over several lines and has text after its closing quote, in the row %.200q", record)
		fault.Hint = f.quoteHint()
	case row.trailed:
		fault.Message = fmt.Sprintf("a quoted field has text after its closing quote, in the row %.200q", record)
		fault.Hint = f.quoteHint()
	case row.fields < f.narrowest:
		fault.Message = fmt.Sprintf(misfit, record, "narrower", model, fields, f.narrowest)
		fault.Hint = "if it lacks only its last cells, --pad-rows gives those no value; --format lines reads plain lines"
	default:
		fault.Message, fault.Hint = fmt.Sprintf(misfit, record, "wider", model, fields, f.width), f.wideHint(record)
	}
	return fault
}

func (f *rowFramer) quoteHint() string {
	if f.header.Delimiter == "\t" {
		return "if quotes are plain text in this file, read it with --format tsv, or in Go with ReadTSV"
	}
	return `a quote in the row's first line is likely never closed, or not doubled; write it as "" inside a quoted field`
}

var spaceBeforeQuote = lazy.Regexp(`[^\pL\pN ] +"`)

func (f *rowFramer) wideHint(row string) string {
	switch {
	case f.header.Text == "":
		return "if rows differ in width, --pad-rows allows the widest in the first 64 KiB; --format lines reads plain lines"
	case f.header.Unquoted:
		return "a field likely holds a tab; if fields are quoted, read the file with --format csv"
	case strings.Contains(row, `\"`):
		return `a quote is likely escaped with a backslash, as \"; CSV doubles it, as ""`
	case strings.Contains(row, f.header.Delimiter+" ") && spaceBeforeQuote().MatchString(row):
		return "a space likely stands before an opening quote, which makes that quote plain text; remove the space"
	}
	return fmt.Sprintf("a field likely holds a %q and is not quoted; if the header is a title, see --header-row",
		f.header.Delimiter)
}
