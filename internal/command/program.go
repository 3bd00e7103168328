package command

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/task"
)

type builder struct {
	Spec
	shell                     shell
	mapper, combiner, reducer *Script
	// fields says how the records are divided after the phases so far.
	fields fields
	phases []Phase
}

// Program makes the plan of a spec: a map stage, then a stage for each of dropping repeats,
// reducing, sorting and writing by key, as far as they are asked for. Its errors are about usage.
func Program(spec Spec) (task.Program, error) {
	spec.CSV = spec.CSV || spec.Delimiter != "" || spec.HeaderRow > 0 || len(spec.namedColumns()) > 0
	if err := spec.check(); err != nil {
		return task.Program{}, err
	}
	b := &builder{Spec: spec, shell: findShell()}
	b.mapper, b.combiner, b.reducer = b.script(spec.Map), b.script(spec.Combine), b.script(spec.Reduce)
	if spec.Each != "" {
		b.mapper = b.script(spec.Each)
		if err := b.mapper.takeItem(); err != nil {
			return task.Program{}, err
		}
	}
	b.fields = fields{csv: spec.CSV && !spec.hasMapper(), separator: spec.Separator, keyFields: max(spec.KeyFields, 1), decimalComma: spec.DecimalComma}
	b.addPhases()
	return b.program(), nil
}

func (b *builder) addPhases() {
	thenBy, sortBy := b.ThenBy, b.SortBy
	if !b.reduces() && len(sortBy) > 0 {
		thenBy, sortBy = nil, slices.Concat(sortBy, thenBy)
	}
	groups := b.reduces() || len(thenBy) > 0
	if groups && b.Unique {
		b.add(sortPhase(b.fields, nil, true, true))
	}
	switch {
	case b.Aggregate != "":
		b.add(aggregatePhase(b.fields, b.Aggregate, b.Sort))
		if !b.fields.csv && b.Separator != "\t" {
			b.fields.keyFields = 1
		}
		b.fields.csv, b.fields.separator = false, "\t"
	case groups:
		b.add(groupPhase(b.fields, thenBy, b.Sort, b.combiner, b.reducer))
		b.fields.csv = b.fields.csv && b.reducer == nil
	}
	if len(sortBy) > 0 || !groups && (b.Sort || b.Unique) {
		b.add(sortPhase(b.fields, sortBy, b.Sort || len(sortBy) > 0, b.Unique && !groups))
	}
	if b.ByKey {
		b.add(byKeyPhase(b.fields))
	}
}

func (b *builder) add(p Phase) { b.phases = append(b.phases, p) }

func (b *builder) source() *plan.Source {
	switch {
	case b.Each != "":
		return &plan.Source{Format: plan.Items}
	case b.CSV:
		table := plan.Table{Delimiter: b.Delimiter, HeaderRow: b.HeaderRow, Columns: b.namedColumns(), Uniform: true}
		return &plan.Source{Format: plan.CSV, Table: table, Uncut: b.PerFile}
	}
	return &plan.Source{Format: plan.Lines, Uncut: b.PerFile}
}

func (b *builder) program() task.Program {
	first := Phase{Name: "map", Options: fmt.Sprint(b.PerFile, b.Each != ""), Receive: b.read, After: b.mapper}
	last := Phase{Options: fmt.Sprint(b.fields.csv, b.DecimalComma), Send: b.write}
	program := Chain(b.source(), slices.Concat([]Phase{first}, b.phases, []Phase{last}), plan.Output{ByKey: b.ByKey}, b.SideFiles)
	if !b.shell.bash && cmp.Or(b.mapper, b.reducer) != nil {
		program.Warning = "there is no bash, so commands run through sh, where a failure early in a pipeline goes unnoticed"
	}
	return program
}
