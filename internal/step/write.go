package step

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quern-mr/quern/internal/column/field"
	"github.com/quern-mr/quern/internal/control/graph"
	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/task"
	"github.com/quern-mr/quern/internal/format"
	"github.com/quern-mr/quern/internal/format/formats"
	"github.com/quern-mr/quern/internal/storage/output"
)

// A Result says how records are written.
type Result struct {
	// Columns are nil for all.
	Columns []Column
	To      Format
	// Output is an index into the graph's outputs.
	Output int
	// ByKey gives each value of some fields a folder, such as lang=en.
	ByKey []field.Path
}

// Write ends the records in one of the graph's outputs.
func (r Records) Write(result Result) {
	r.Graph.Outputs[result.Output].Formatted = result.To != "" || r.ending != "" || formats.Of(r.format).HasFields
	// Parquet files may differ in their types, as in a duration's unit, so their rows must be converted to common ones.
	standAlone := !r.hasMembers && !r.hasHeader() && r.format != plan.Parquet
	if r.text != nil && standAlone && result.Columns == nil && result.To == "" && result.ByKey == nil {
		r.writeText(result.Output)
		return
	}
	if len(result.ByKey) > 0 {
		r = r.Group("write", result.ByKey, nil, false)
	}
	if result.Columns = r.selected(result.Columns); result.To == Parquet {
		r.writeParquet(result)
		return
	}
	s, newEncoder := r.encode(result.Columns, result.To, result.ByKey)
	slot := s.stage.Write(result.Output)
	r.describeEnding(s.stage)
	s.stage.Body = func(a *task.Attempt) error {
		in, err := s.open(a)
		if err != nil {
			return err
		}
		planned, err := s.shape.get(a)
		if err != nil {
			return err
		}
		w := &resultWriter{attempt: a, slot: slot, newEncoder: newEncoder}
		w.folders = r.newKeyFolders(result.ByKey, len(result.Columns))
		if r.IsLines() {
			w.ending = r.ending
		}
		return w.run(in.located(), planned, s.shape.isFrom(s.stage))
	}
}

func (r Records) describeEnding(stage *graph.Stage) {
	if stage.Settings = append(stage.Settings, writeLinesSettings...); r.ending != "" {
		stage.Settings = append(stage.Settings, r.ending)
	}
}

// writeText copies the records as they were read or printed. The first block decides the form of the part.
func (r Records) writeText(out int) {
	s := r.text()
	slot := s.stage.Write(out)
	r.describeEnding(s.stage)
	s.stage.Body = func(a *task.Attempt) error {
		text, err := s.open(a)
		if err != nil {
			return err
		}
		var w *output.Writer
		err = text(func(b block) error {
			if w == nil {
				form := partForm(b.From)
				form.Ending = cmp.Or(r.ending, form.Ending)
				w = a.OutputAs(slot, form)
			}
			if !w.Relays() {
				w.Text(b.clean(), b.Count())
			}
			for at := 0; at < len(b.Text) && w.Relays(); at = b.End(at) + 1 { // a record may span lines
				w.Line(strings.TrimSuffix(block{b.Slice(at, b.End(at)+1), b.raw}.clean(), "\n"))
			}
			return a.Check()
		})
		// A relay takes the form of the first task that has one, so a task that cannot know the form must give none.
		if err == nil && (r.format != plan.Detect || !a.Relays(slot)) {
			a.OutputAs(slot, output.Form{Ending: r.ending})
		}
		return err
	}
}

// partForm returns the form of the parts that hold records as an origin has them.
func partForm(from *format.Origin) output.Form {
	form := output.Form{
		Ending: formats.Of(from.Format).PartEnding, Delimiter: from.Header.Delimiter, Unquoted: from.Header.Unquoted,
	}
	if from.Format == plan.Parquet { // its rows have been made JSON
		form.Ending = formats.Of(plan.JSON).PartEnding
	} else if from.Header.Delimiter == "\t" {
		form.Ending = formats.Of(plan.TSV).PartEnding
	}
	if from.Header.Text != "" {
		form.Header = []byte(from.Header.Text + "\n")
	}
	return form
}

// A resultWriter writes one attempt's batches as text.
type resultWriter struct {
	attempt    *task.Attempt
	slot       int
	newEncoder func(*shape) *encoder
	folders    *keyFolders
	// ending is the file name ending for records that are copied unchanged. If it is empty, their form decides.
	ending string

	*encoder
	out  *output.Writer
	text format.Text
}

// run writes all batches. If a command prints them in this stage, their form is known only once the first has come.
func (w *resultWriter) run(in batches, planned *shape, printed bool) (err error) {
	if !printed {
		err = w.start(w.newEncoder(planned))
	}
	if err == nil {
		err = in(w.write)
	}
	if err != nil || w.out != nil || w.attempt.Relays(w.slot) { // a relay takes its form from another task
		return err
	}
	e := w.newEncoder(planned)
	e.headed = e.headed && !slices.ContainsFunc(e.names, numberedName().MatchString) // other tasks may know better names
	return w.start(e)
}

func (w *resultWriter) start(e *encoder) error {
	from, err := e.origin()
	if err != nil {
		return err
	}
	form := partForm(from)
	if e.verbatim {
		form.Ending = cmp.Or(w.ending, form.Ending)
	}
	w.encoder, w.out = e, w.attempt.OutputAs(w.slot, form)
	return nil
}

func (w *resultWriter) write(b *batch) (err error) {
	if w.out == nil {
		err = w.start(w.newEncoder(b.shape))
	}
	if err != nil || b.Len == 0 {
		return err
	}
	write := func(from, to int) error {
		for _, text := range b.texts()[from:to] {
			w.out.Line(text)
		}
		return nil
	}
	if !w.verbatim {
		w.text.Reset()
		if write, err = w.writeEncoded, w.encode(&w.text, b); err != nil {
			return err
		}
	}
	return cmp.Or(w.folders.writeByKey(b, w.out, write), w.attempt.Check())
}

func (w *resultWriter) writeEncoded(from, to int) error {
	if !w.out.Relays() {
		w.out.Text(w.text.Records(from, to), int64(to-from))
		return nil
	}
	for row := from; row < to; row++ { // a record may span lines
		w.out.Commit(append(w.out.Buffer(), w.text.Records(row, row+1)...))
	}
	return nil
}
