package input

import (
	"errors"
	"strings"

	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/store"
)

// A Reader reads segments of text as blocks of whole records. It only ever appends to its
// chunks of memory, so the text of a block is safe to keep.
type Reader struct {
	Store  store.Store
	Source plan.Source
	// Header is that of the CSV file being read.
	Header plan.Header

	pending   []byte // read but not handed out; its capacity is the rest of the chunk
	lastChunk int
	endsInCR  bool // the file being read has been found to end its lines in CR alone
}

// Read calls each with the blocks of a segment, in order.
func (r *Reader) Read(segment plan.Segment, each func(Block) error) error {
	if r.Source.Format != plan.CSV {
		r.endsInCR = false
		return r.read(segment, "", each)
	}
	header, end, err := r.readHeader(segment.File)
	if err != nil || end == 0 {
		return err
	}
	r.Header, segment.Start = header, max(segment.Start, end)
	return r.read(segment, header.Delimiter, func(b Block) error { return b.withoutBlankRows(each) })
}

func (r *Reader) read(segment plan.Segment, delimiter string, each func(Block) error) error {
	stream, err := Open(r.Store, segment.File)
	if err != nil {
		return err
	}
	r.pending = r.pending[len(r.pending):]
	s := scan{Reader: r, stream: stream, segment: segment, delimiter: delimiter}
	if err = s.start(); err == nil {
		err = s.run(each)
	}
	return errors.Join(stream.Close(), err)
}

// LineAt returns the number, from 1, of the line that starts at an offset.
func LineAt(s store.Store, f plan.File, offset int64) (int, error) {
	line, r := 1, Reader{Store: s}
	err := r.Read(plan.Segment{File: f, End: offset}, func(b Block) error {
		line += strings.Count(b.Text[:min(int64(len(b.Text)), max(offset-b.Offset, 0))], "\n")
		return nil
	})
	return line, err
}
