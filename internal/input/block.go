package input

import (
	"strings"

	"github.com/quern-mr/quern/internal/simd"
)

// A Block is whole records as the file has them, each with its LF or CRLF.
type Block struct {
	Text string
	// Offset is where Text starts in the file's text.
	Offset int64

	delimiter string // set for CSV, where a quoted newline ends no record
}

// stretch is how much text is searched for newlines at a time.
const stretch = 8 << 10

// EndsBuffer is the memory that Ends works in.
type EndsBuffer [stretch + simd.Window]uint32

// Ends returns where the next few records end: the indexes of their newlines, counted from start.
func (b Block) Ends(start int, buffer *EndsBuffer) []uint32 {
	if b.delimiter == "" {
		if n := simd.Newlines(b.Text[start:min(start+stretch, len(b.Text))], buffer[:]); n > 0 {
			return buffer[:n]
		}
	}
	buffer[0] = uint32(b.End(start) - start)
	return buffer[:1]
}

// End returns the index of the newline that ends the record at start, or -1.
func (b Block) End(start int) int {
	var end int
	if b.delimiter == "" {
		end = strings.IndexByte(b.Text[start:], '\n')
	} else {
		end = rowEnd(b.Text[start:], b.delimiter)
	}
	if end < 0 {
		return -1
	}
	return start + end
}

// Count counts the records.
func (b Block) Count() int64 {
	if b.delimiter == "" {
		return int64(strings.Count(b.Text, "\n"))
	}
	var n int64
	for start := 0; start < len(b.Text); start = b.End(start) + 1 {
		n++
	}
	return n
}

// Slice returns the records from start up to end.
func (b Block) Slice(start, end int) Block {
	return Block{Text: b.Text[start:end], Offset: b.Offset + int64(start), delimiter: b.delimiter}
}

// Clean returns text with LF for each CRLF.
func Clean(text string) string {
	if strings.IndexByte(text, '\r') < 0 {
		return text
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// TrimCR takes the rest of a CRLF off a record whose newline is already gone.
func TrimCR(record string) string {
	if n := len(record) - 1; n >= 0 && record[n] == '\r' {
		return record[:n]
	}
	return record
}

// wholeRecords returns the length of the records that are complete and start before an offset.
func (b Block) wholeRecords(before int64) int {
	limit := int(min(before-b.Offset, int64(len(b.Text))))
	if b.delimiter != "" {
		length := 0
		for length < limit {
			end := b.End(length)
			if end < 0 {
				break
			}
			length = end + 1
		}
		return length
	}
	if limit > 0 {
		if end := b.End(limit - 1); end >= 0 {
			return end + 1
		}
	}
	return strings.LastIndexByte(b.Text[:limit], '\n') + 1
}

// firstLength is the length of the first record, or of as much of it as there is.
func (b Block) firstLength() int {
	if end := b.End(0); end >= 0 {
		return len(TrimCR(b.Text[:end]))
	}
	return len(TrimCR(b.Text))
}

// withoutBlankRows calls each with the stretches of rows between blank ones.
func (b Block) withoutBlankRows(each func(Block) error) error {
	kept := 0
	for start := 0; start < len(b.Text); {
		end := b.End(start) + 1
		if blankRow(b.Text[start:end], b.delimiter) {
			if kept < start {
				if err := each(b.Slice(kept, start)); err != nil {
					return err
				}
			}
			kept = end
		}
		start = end
	}
	if kept == len(b.Text) {
		return nil
	}
	return each(b.Slice(kept, len(b.Text)))
}
