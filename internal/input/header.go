package input

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quern-mr/quern/internal/plan"
)

// The header must start within headerReach bytes of a CSV file.
const headerReach = 64 << 10

var usualDelimiters = []string{",", ";", "\t", "|"}

// A candidate is a row that may be the header, read with one delimiter.
type candidate struct {
	plan.Header
	fields []string // without empty ones at the end
	end    int
}

// readHeader returns a file's header and the offset after it, which is 0 if the file has no rows.
func (r *Reader) readHeader(f plan.File) (plan.Header, int64, error) {
	var top Block
	r.endsInCR = false
	err := r.read(plan.Segment{File: f, End: headerReach}, "", func(b Block) error {
		if top.Text == "" {
			top.Offset = b.Offset
		}
		top.Text += b.Text
		return nil
	})
	if err != nil {
		return plan.Header{}, 0, err
	}
	found, err := findHeader(f, top.Text, r.Source.Table)
	if err == nil && found.end == 0 && len(top.Text) >= headerReach-len(utf8Mark) {
		err = bad(f, "its first 64 KiB have no header", "")
	}
	if err != nil || found.end == 0 {
		return plan.Header{}, 0, err
	}
	return found.Header, top.Offset + int64(found.end), nil
}

func findHeader(f plan.File, text string, table plan.Table) (candidate, error) {
	delimiters, start := usualDelimiters, 0
	if line, _, _ := strings.Cut(text, "\n"); len(TrimCR(line)) == len("sep=;") && strings.HasPrefix(line, "sep=") {
		delimiters, start = []string{line[4:5]}, len(line)+1 // Excel's own way to name it
	}
	if table.Delimiter != "" {
		delimiters = []string{table.Delimiter}
	}
	if table.HeaderRow > 0 {
		start = 0
		for range table.HeaderRow - 1 {
			start += strings.IndexByte(text[start:], '\n') + 1
		}
	}
	rows := readCandidates(text, start, delimiters)
	switch {
	case len(rows) == 0 && (table.HeaderRow > 1 || strings.Trim(text[start:], " \r\n"+strings.Join(delimiters, "")) != ""):
		return candidate{}, bad(f, "it has no whole row where the header should be", "look for a quote that is never closed")
	case len(rows) == 0:
		return candidate{}, nil
	case len(table.Columns) > 0 && table.HeaderRow > 0:
		return headerWith(f, rows[:1], table.Columns)
	case len(table.Columns) > 0:
		return headerWith(f, rows, table.Columns)
	case table.HeaderRow > 0:
		rows = rows[:1]
	case len(rows[0][0].fields) > 1: // with another delimiter, the rows below may not even end in the right places
		rows = append(rows[:1], readCandidates(text, rows[0][0].end, []string{rows[0][0].Delimiter})...)
	}
	return firstHeader(f, rows)
}

// readCandidates reads the first few rows that are not blank with each delimiter, most fields first.
func readCandidates(text string, start int, delimiters []string) (rows [][]candidate) {
	const enough = 20
	for start < len(text) && len(rows) < enough {
		var readings []candidate
		for _, delimiter := range delimiters {
			if end := rowEnd(text[start:], delimiter); end >= 0 {
				row := Clean(TrimCR(text[start : start+end]))
				readings = append(readings, candidate{plan.Header{Text: row, Delimiter: delimiter}, filled(row, delimiter), start + end + 1})
			}
		}
		if len(readings) == 0 {
			break
		}
		slices.SortStableFunc(readings, func(a, b candidate) int { return len(b.fields) - len(a.fields) })
		if !slices.ContainsFunc(readings, func(c candidate) bool { return len(c.fields) == 0 }) {
			rows = append(rows, readings)
		}
		start = readings[0].end
	}
	return rows
}

func filled(row, delimiter string) []string {
	fields := Fields(nil, row, delimiter)
	for len(fields) > 0 && strings.TrimSpace(fields[len(fields)-1]) == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}

// headerWith finds the header by its names, below any title and with any delimiter.
func headerWith(f plan.File, rows [][]candidate, columns []string) (candidate, error) {
	var firstErr error
	for _, readings := range rows {
		for _, c := range readings {
			var err error
			for i := 0; i < len(columns) && err == nil; i++ {
				_, err = Column(c.fields, columns[i])
			}
			// A title that is only a column's name is narrower than the rows below it.
			if err == nil && (len(c.fields) > 1 || len(rows) == 1 || len(rows[len(rows)-1][0].fields) == 1) {
				return c, nil
			}
			firstErr = cmp.Or(firstErr, err)
		}
	}
	if firstErr == nil {
		return firstHeader(f, rows)
	}
	return candidate{}, bad(f, firstErr.Error(), "")
}

// firstHeader takes the first row, unless that would be a guess.
func firstHeader(f plan.File, rows [][]candidate) (candidate, error) {
	header := rows[0][0]
	if len(rows[0]) > 1 && len(header.fields) > 1 && len(rows[0][1].fields) == len(header.fields) {
		return candidate{}, bad(f, fmt.Sprintf("its delimiter could be %q or %q", header.Delimiter, rows[0][1].Delimiter),
			"name it with --delimiter")
	}
	for _, readings := range rows[1:min(len(rows), 4)] {
		for _, c := range readings {
			if len(c.fields) > len(header.fields) {
				return candidate{}, bad(f,
					fmt.Sprintf("its first row, %.80q, has fewer fields than those below: it may be a title and not the header", header.Text),
					"give the header's line number with --header-row")
			}
		}
	}
	return header, nil
}

// CommonHeader returns the header that all files share, or an error that names two that differ.
func (r *Reader) CommonHeader(files []plan.File) (plan.Header, error) {
	var common plan.Header
	var first plan.File
	for _, f := range files {
		header, end, err := r.readHeader(f)
		switch {
		case err != nil:
			return common, err
		case end == 0:
		case common == plan.Header{}:
			common, first = header, f
		case header.Delimiter != common.Delimiter || !slices.EqualFunc(
			filled(header.Text, header.Delimiter), filled(common.Text, common.Delimiter), strings.EqualFold):
			return common, bad(f, fmt.Sprintf("its header is %.200q, but that of %s is %.200q", header.Text, first.Name, common.Text),
				"give one job only files with the same columns and delimiter")
		}
	}
	return common, nil
}
