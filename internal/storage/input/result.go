package input

import (
	"cmp"
	"path"
	"strings"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/format/compression"
)

// ownTSV matches the name of a part that --to tsv wrote, and which therefore has no quoting. Other .tsv files may have
// some.
var ownTSV = lazy.Regexp(`^part-[0-9]+\.tsv(\.|$)`)

// formInResult takes the format, delimiter and header of a table from the result that lists it, unless the job says.
func (s *scan) formInResult() (kind plan.Format, stated bool, err error) {
	file, source := s.Segment.File, &s.Source
	dir, name := path.Split(file.Path)
	if file.Name != s.From.Name || !formatByEnding(s.Ending).IsTable() ||
		!source.Format.IsTable() && !judgesEach(*source) ||
		!anyPart().MatchString(name) &&
			(source.Rows.Verdict != plan.Unjudged && !judgesEach(*source) || !source.Detects()) {
		return kind, false, nil
	}
	listing, err := s.reader.resultOf(dir, name)
	switch {
	case err != nil:
		return kind, false, blame(file.Name, err)
	case listing != nil && listing.Delimiter != "":
		kind, s.From.WhyFormat = plan.CSV, "as _SUCCESS says"
		if source.Rows.Delimiter = cmp.Or(source.Rows.Delimiter, listing.Delimiter); listing.Unquoted {
			kind = plan.TSV
		}
		if source.Rows.HeaderRow == 0 && listing.Header {
			source.Rows.HeaderRow = 1
		} else if source.Rows.HeaderRow == 0 {
			source.Rows.HeaderRow = plan.NoHeader
		}
	case ownTSV().MatchString(name):
		kind, s.From.WhyFormat = plan.TSV, "by its name"
		if listing != nil { // a release that did not list the form always wrote a header
			source.Rows.HeaderRow = cmp.Or(source.Rows.HeaderRow, 1)
		}
	default:
		return kind, false, nil
	}
	if s.Vouched = true; !source.Detects() {
		return source.Format, true, nil
	}
	return kind, true, nil
}

// A CSV result of an earlier release may have its header in the first part only.

var partName = lazy.Regexp(`^part-([0-9]+)(\.[a-z0-9]+)?$`)

// firstPartFor returns the name of the part that may have a later one's header, or nothing.
func firstPartFor(name string) string {
	parts := partName().FindStringSubmatch(name)
	if parts == nil || strings.Trim(parts[1], "0") == "" || parts[2] != "" && compression.ByName(name) == nil {
		return ""
	}
	return "part-" + strings.Repeat("0", len(parts[1])) + parts[2]
}

// ResultHeader implements format.File.
func (s *scan) ResultHeader() (plan.Header, error) {
	file := s.Segment.File
	dir, name := path.Split(file.Path)
	firstName := firstPartFor(name)
	if firstName == "" || file.Name != s.From.Name || s.Source.Rows.HeaderRow == plan.NoHeader {
		return plan.Header{}, nil
	}
	if listing, err := s.reader.resultOf(dir, firstName, name); err != nil || listing == nil {
		return plan.Header{}, err
	}
	first, err := Describe(s.reader.Store, dir+firstName, dir+firstName)
	if err != nil {
		return plan.Header{}, err
	}
	from, err := s.reader.firstOrigin(first)
	if from == nil || !from.Format.IsTable() {
		return plan.Header{}, err
	}
	return from.Header, nil
}

// resultOf returns the result that lists some files of a folder, or nil.
func (r *Reader) resultOf(dir string, names ...string) (*result, error) {
	if r.results == nil {
		r.results = &resultFinder{store: r.Store}
	}
	p, err := r.results.placeOf(dir)
	for _, name := range names {
		if _, listed := p.below[name]; !listed {
			return nil, err
		}
	}
	return p.result, err
}
