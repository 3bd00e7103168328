package step

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quern-mr/quern/internal/column"
	"github.com/quern-mr/quern/internal/column/field"
	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/format"
	"github.com/quern-mr/quern/internal/format/formats"
)

// A Format is a way to write records. The empty Format keeps the one that they were read in.
type Format string

// The formats.
const (
	CSV      Format = "csv"
	TSV      Format = "tsv"
	JSONL    Format = "jsonl"
	Parquet  Format = "parquet"
	ExcelCSV Format = "excel-csv"
)

// Formats lists every Format. textForms has the form of each that is text.
var Formats, textForms = writtenFormats()

func writtenFormats() (words []Format, forms map[Format]form) {
	words, forms = []Format{CSV, TSV}, map[Format]form{
		CSV:      {plan.CSV, plan.Header{Delimiter: ","}},
		ExcelCSV: {plan.CSV, plan.Header{Delimiter: ","}},
		TSV:      {plan.CSV, plan.Header{Delimiter: "\t", Unquoted: true}},
	}
	for number, f := range formats.All() {
		if word := Format(f.ToWord); word != "" {
			words, forms[word] = append(words, word), form{format: number}
		}
	}
	return append(words, Parquet, ExcelCSV), forms
}

// selected returns the columns of a result: the chosen ones, or else the computed ones, or else nil for whole records.
func (r Records) selected(chosen []Column) []Column {
	if chosen == nil {
		for _, name := range r.columns {
			chosen = append(chosen, Column{Name: name, Path: field.Named(name)})
		}
	}
	return chosen
}

// wantOf returns the want of some columns, or else of whole records.
func wantOf(columns []Column) want {
	w := want{whole: columns == nil}
	for _, c := range columns {
		w.fields = append(w.fields, wanted{Path: c.Path, need: required})
	}
	return w
}

// encode plans for the records to be written as text, either whole or with only some columns. The stream has the fields
// at the other paths too, after those columns.
func (r Records) encode(columns []Column, to Format, others []field.Path) (s stream, _ func(*shape) *encoder) {
	columns = r.selected(columns)
	w := wantOf(columns)
	for i := range w.fields { // only JSON Lines show the types that were declared
		w.fields[i].keepsSpelling = to != JSONL
	}
	if fits := r.checkFor(to); w.whole && (to != JSONL && to != "" || r.format != plan.JSON || r.hasMembers) {
		w.checkMembers = fits
	} else {
		w = w.checking(0, fits)
	}
	if w, _ = w.with(required, others...); w.whole && textForms[to].format.IsTable() {
		s = r.readMembers("write", w)
	} else {
		s = r.read(w)
	}
	if !r.IsLines() || r.hasHeader() || to != "" || !w.whole {
		describe(fmt.Sprintf("encode %q %#v %q %t", to, r.form, r.Separator, r.DecimalComma), columns, s.stage)
	}
	p := *r.Planner
	if r.columns != nil { // totals follow their keys after a tab
		p.Separator = "\t"
	}
	return s, p.encoderOf(columns, to)
}

// checkFor returns the check that a value can be written in a format, or nil if all can.
func (r Records) checkFor(to Format) check {
	f := cmp.Or(textForms[to], r.form)
	if f.format == plan.Detect || f.numbered() || f.format.IsTable() && !f.header.Unquoted { // any text will do
		return nil
	}
	return func(v *column.Vector) error {
		return f.writtenForm().codec().Encode(r.dialect(f), []string{""}).Encode(new(format.Text), []*column.Vector{v}, v.Len)
	}
}

// writtenForm returns the form in which to write values that were read in f.
func (f form) writtenForm() form {
	switch {
	case f.format.IsTable():
		return f
	case f.numbered():
		return form{format: plan.Lines}
	}
	return form{format: plan.JSON}
}

// An encoder gives batches the columns and the format of a result.
type encoder struct {
	// form is the form of the result.
	form
	dialect format.Dialect
	// names are the names of the columns. Those are the batch's first fields if selects is set, and otherwise its members.
	names   []string
	selects bool
	// verbatim is true if each record's text stays as it is, and headed if the result has a header.
	verbatim, headed bool
	// records is set if the text must be taken apart. values is then the encoder for the shape in part.
	records *splitter
	part    *shape
	values  format.Encoder
}

// encoderOf returns a function that makes the encoder for a shape. With no columns selected, that writes whole records.
func (p *Planner) encoderOf(selected []Column, to Format) func(*shape) *encoder {
	return func(in *shape) *encoder {
		e := &encoder{form: cmp.Or(textForms[to], in.writtenForm()), selects: selected != nil, names: in.memberNames()}
		if e.selects {
			e.names = namesOfSelected(selected, in.form)
		}
		renamed := slices.ContainsFunc(selected, func(c Column) bool { return c.Renamed })
		e.headed = e.format.IsTable() && (to != "" || e.header.Text != "" || renamed)
		e.dialect = p.dialect(e.form)
		e.dialect.Excel, e.dialect.OmitsMissing = to == ExcelCSV, !e.selects
		switch isJSON := in.format == plan.JSON && e.format == plan.JSON; {
		case e.selects || !in.hasText:
		case isJSON && len(in.members) > 0:
			e.dialect.Extends = true
		case isJSON || to == "":
			e.form, e.verbatim, e.headed = in.form, true, in.header.Text != ""
			return e
		default:
			e.records = p.newSplitter()
		}
		e.values = e.codec().Encode(e.dialect, e.names)
		return e
	}
}

var numberedName = lazy.Regexp(`^(?:[a-z0-9]+_)?(c[0-9]+)$`)

// namesOfSelected returns the names of the columns. If a command turned out to print a header, names such as c1 and
// sum_c2 are replaced by names from that.
func namesOfSelected(selected []Column, in form) (names []string) {
	var header []string
	if in.format.IsTable() {
		header = format.UniqueNames(in.header)
	}
	for _, c := range selected {
		parts := numberedName().FindStringSubmatch(c.Name)
		if parts != nil && !c.Renamed && !slices.Contains(header, parts[1]) {
			if n := field.Named(parts[1]).Number(); 0 < n && n <= len(header) {
				c.Name = strings.TrimSuffix(c.Name, parts[1]) + header[n-1]
			}
		}
		names = append(names, c.Name)
	}
	return names
}

// origin returns the format of the result, and the header that stands above its records.
func (e *encoder) origin() (*format.Origin, error) {
	from := &format.Origin{Format: e.format, Header: e.header}
	if e.verbatim {
		return from, nil
	} else if from.Header.Text = ""; !e.headed || len(e.names) == 0 {
		return from, nil
	}
	var text format.Text
	if e.dialect.Excel {
		text.Bytes = []byte(format.UTF8Mark)
	}
	names := column.Vectors(nil, len(e.names))
	for i, name := range e.names {
		names[i].Fill(nil, field.Value{Text: name, Kind: field.String}, 1)
	}
	if err := e.values.Encode(&text, names, 1); err != nil {
		return nil, permanent(err, "rename the column with --select")
	}
	from.Header.Text = strings.TrimSuffix(string(text.Bytes), "\n")
	return from, nil
}

// encode adds a record for each row of a batch, or none if it fails.
func (e *encoder) encode(text *format.Text, b *batch) (err error) {
	before := *text
	switch {
	case e.verbatim:
		for _, record := range b.texts() {
			text.Bytes = append(append(text.Bytes, record...), '\n')
			text.Ends = append(text.Ends, len(text.Bytes))
		}
	case e.selects:
		err = e.values.Encode(text, b.Columns[:len(e.names)], b.Len)
	case e.records == nil:
		err = e.values.Encode(text, b.Columns[len(b.fields):], b.Len)
	default:
		err = e.records.split(b, func(part *batch) error {
			if part.shape != e.part {
				e.part, e.values = part.shape, e.codec().Encode(e.dialect, part.memberNames())
			}
			return e.values.Encode(text, part.memberColumns(), part.Len)
		})
	}
	if err != nil {
		*text = before
	}
	return err
}
