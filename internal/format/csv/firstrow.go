package csv

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/format"
)

// A cellKind is what a cell looks like.
type cellKind uint8

const (
	noValue cellKind = iota // empty, or a marker such as NA
	name
	number
	moment
	address
)

var (
	markers     = []string{"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", `\N`, "-", ".", "?"}
	looksNumber = lazy.Regexp(`^[-+−(]?\p{Sc}? ?-?[.,]?\d[\d.,'\p{Zs}]*([eE][-+]?\d+)? ?[%\p{Sc}]?[-)]?$`)
	looksMoment = lazy.Regexp(`^\d{1,4}[-/:]\d{1,2}([-/:][\d:./+ TZ-]+)?( ?[AP]M| UTC)?$`)
	// The dots of an IPv4 address make it pass for a number.
	looksAddress = lazy.Regexp(`^([a-z]+://\S+|[^\s@]+@[^\s@]+\.\w+|[\da-fA-F]*(:[\da-fA-F]*){2,7})$`)
)

func kindOf(cell string) cellKind {
	switch cell = strings.TrimSpace(cell); {
	case slices.Contains(markers, cell):
		return noValue
	case !strings.ContainsAny(cell, "0123456789@:"):
		return name
	case strings.Trim(cell, "0123456789.") == "" || looksNumber().MatchString(cell):
		return number
	case looksMoment().MatchString(cell):
		return moment
	case looksAddress().MatchString(cell):
		return address
	}
	return name
}

func isYear(cell string) bool {
	year, err := strconv.Atoi(strings.TrimSpace(cell))
	return err == nil && 1900 <= year && year <= 2100
}

// countsColumns is true of the row 0,1,2, which pandas writes above columns that have no names.
func countsColumns(cells []string) bool {
	if cells[0] == "" {
		cells = cells[1:]
	}
	for i, cell := range cells {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return len(cells) > 1
}

// A sampledColumn is a cell of the first row, and those below it that have a value.
type sampledColumn struct {
	top   string
	below []string
}

// mostly returns the kind that four in five of the cells below have, or name if no kind is so common. It returns
// noValue if there are no cells.
func (c sampledColumn) mostly() cellKind {
	var counts [address + 1]int
	for _, cell := range c.below {
		counts[kindOf(cell)]++
	}
	for kind, n := range counts {
		if 5*n >= 4*len(c.below) {
			return cellKind(kind)
		}
	}
	return name
}

func (c sampledColumn) repeats() bool { return slices.Contains(c.below, c.top) }

// columnsOf samples each column from the rows below the first. It leaves out rows that equal the first, since those may
// be the header of another file that was appended.
func (h *headerSearch) columnsOf(first reading, rows int) (columns []sampledColumn) {
	for _, cell := range format.Fields(nil, first.Text, first.Header) {
		columns = append(columns, sampledColumn{top: cell})
	}
	for _, row := range h.rowsBelow(first, first.Delimiter, rows) {
		row.Text = strings.TrimPrefix(row.Text, format.UTF8Mark)
		if len(row.names) > len(columns) || sameColumns(row.Header, first.Header) {
			continue
		}
		for i, cell := range row.names {
			if !slices.Contains(markers, strings.TrimSpace(cell)) {
				columns[i].below = append(columns[i].below, cell)
			}
		}
	}
	return columns
}

// A likeness is what a first row looks like, beside the rows below it.
type likeness uint8

const (
	likeText likeness = iota
	likeNames
	likeData
	likeEither
)

// weigh says what the first row looks like, by comparing the kinds of its cells with those of the next few rows.
func (h *headerSearch) weigh(first reading) likeness {
	var likeRest, unlikeRest bool
	for i, c := range h.columnsOf(first, sampleRows) {
		switch top, below := kindOf(c.top), c.mostly(); {
		case top == name && below > name && !c.repeats():
			return likeNames
		case top == name:
		case top == noValue: // a column of row numbers often has no name
			unlikeRest = unlikeRest || below > name && (i > 0 || c.top != "")
		case below != top && below != noValue, isYear(c.top) && !slices.ContainsFunc(c.below, isYear):
			unlikeRest = true
		default:
			likeRest = true
		}
	}
	switch {
	case likeRest && !countsColumns(first.names):
		return likeData
	case likeRest || unlikeRest:
		return likeEither
	}
	return likeText
}

// hasNamesOfJob is true if a row has a column that the job names. A cell that ends in a colon is a title's label, and
// does not count.
func (h *headerSearch) hasNamesOfJob(row reading) bool {
	if len(h.Columns) > 0 {
		return hasColumns(row.names, h.Columns) == nil
	}
	return h.countWanted(row) > 0
}

func (h *headerSearch) isPlainHeader(row reading) bool {
	return h.hasNamesOfJob(row) || h.weigh(row) == likeNames
}

const (
	byCustom      = "since it is all text, in CSV"
	asInFirstFile = "as in the first file"
)

// judge says whether a file's first row is its header, and why. docs/input-output.md has these rules as a table.
func (h *headerSearch) judge(first reading) (isHeader bool, why string, err error) {
	switch {
	case h.HeaderRow != 0:
		return h.HeaderRow > 0, "as stated", nil
	case len(h.Columns) > 0 || h.hasNamesOfJob(first):
		return true, "since it has the columns that the job names", nil
	}
	verdict := h.Verdict
	if h.mixed {
		verdict = plan.Unjudged
	}
	switch like := h.weigh(first); {
	case verdict == plan.HasHeader && like == likeData:
		return false, "", h.doubtHeader(first, "looks like data, but the first file has a header")
	case verdict == plan.HasHeader && like != likeNames && len(h.FirstNames) > 0 && !h.sharesName(first):
		return false, "", h.doubtHeader(first, "has none of the names in the first file's header, and may be data")
	case verdict == plan.LacksHeader && like == likeNames:
		return false, "", h.doubtHeader(first, "looks like a header, but the first file has none")
	case verdict != plan.Unjudged:
		return verdict == plan.HasHeader, asInFirstFile, nil
	case like == likeNames:
		return true, "since it has names above numbers, times or addresses", nil
	case like == likeData:
		return false, "since the first row is like those below", nil
	case like == likeEither:
	case slices.ContainsFunc(h.columnsOf(first, math.MaxInt), sampledColumn.repeats):
		return false, "since a cell of the first row comes again below", nil
	case h.ending == ".csv":
		return true, byCustom, nil
	case h.ending != ".tsv":
		return false, "since all rows are text", nil
	}
	// In a mixed source, the first file settles only the doubts of tables that have its delimiter and one of its names.
	if h.sharesName(first) && (first.Delimiter == h.Usual || h.Usual == "" && first.fields == 1) {
		return true, asInFirstFile, nil
	}
	return false, "", h.doubtHeader(first, "may be a header or data")
}

// sharesName is true if a row has a name of the first file's header, in any letter case.
func (h *headerSearch) sharesName(row reading) bool {
	return slices.ContainsFunc(row.names, func(name string) bool {
		return slices.ContainsFunc(h.FirstNames, func(known string) bool { return strings.EqualFold(name, known) })
	})
}

func (h *headerSearch) doubtHeader(first reading, doubt string) error {
	return format.Misfit(h.name, fmt.Sprintf("its first row, %.80q, %s", first.Text, doubt),
		"say --header-row 1 if it is the header, or --header-row 0 if there is none")
}

func isComment(line string) bool {
	sign := len(line) > 1 && line[0] == '#' && !slices.Contains(usualDelimiters, line[1:2]) // else # is a column's name
	return sign || strings.HasPrefix(line, "//")
}

// comments passes over the comments and blank lines at an offset. It returns the start of the last comment, or -1, and
// the start of the next row.
func (h *headerSearch) comments(start int) (last, end int) {
	last, end = -1, start
	for line := range strings.Lines(h.text[start:]) {
		if isComment(line) {
			last = end
		} else if strings.TrimSpace(line) != "" {
			break
		}
		end += len(line)
	}
	return last, end
}

// belowComments returns the first row after the comments at the top. The last comment may itself be the header, as
// "#chrom,start" is, and it fails if that is in doubt.
func (h *headerSearch) belowComments(first []reading) ([]reading, error) {
	last, end := h.comments(first[0].start)
	if last < 0 {
		return first, nil
	}
	rest := h.nextRow(end, h.delimiters)
	if rest == nil {
		return first, nil
	}
	row, err := h.chooseDelimiter(rest)
	if err != nil { // the job's names may yet settle it
		row = rest[0]
	}
	switch comment := h.nextRow(last, []string{row.Delimiter}); {
	case comment == nil || comment[0].fields != row.fields || h.isPlainHeader(row):
		return rest, nil
	case row.fields == 1 && strings.HasPrefix(comment[0].Text, "# "):
		return rest, nil
	case h.isPlainHeader(comment[0]):
		return comment, nil
	case len(h.Columns) > 0:
		return first, nil
	default:
		return nil, format.Misfit(h.name, fmt.Sprintf("its line %.80q may be a comment, the header or data", comment[0].Text),
			"give the header's line number with --header-row, or 0 if every line is a row")
	}
}
