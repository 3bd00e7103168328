package input

import (
	"bytes"
	"fmt"

	"golang.org/x/text/encoding/unicode"

	"github.com/quern-mr/quern/internal/large"
	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/simd"
)

const (
	chunkSize = 256 << 10
	// overrun is how far past a segment's end to read in the hope of finishing its last record.
	overrun = 4 << 10

	utf8Mark = "\xef\xbb\xbf"
)

// A scan is the reading of one segment.
type scan struct {
	*Reader
	stream      *Stream
	segment     plan.Segment
	delimiter   string
	offset      int64 // of pending
	ended       bool
	translating bool // CR to LF
}

// start moves to the segment's first record.
func (s *scan) start() error {
	err := s.readMark()
	if err == nil && s.endsInCR {
		err = s.takeCRForLF()
	}
	if err != nil || s.segment.Start == 0 {
		return err
	}
	// A record starts at Start only if the byte before it is a newline.
	s.drop(int(min(max(s.segment.Start-1-s.offset, 0), int64(len(s.pending)))))
	if gap := s.segment.Start - 1 - s.offset; gap > 0 {
		if err := s.stream.skip(gap); err != nil {
			return err
		}
		s.offset += gap
	}
	for s.offset < s.segment.End {
		if i := bytes.IndexByte(s.pending, '\n'); i >= 0 {
			s.drop(i + 1)
			break
		}
		if s.ended {
			s.drop(len(s.pending))
			break
		}
		s.drop(len(TrimCR(simd.String(s.pending)))) // that CR may yet prove to end a line
		if err := s.more(overrun); err != nil {
			return err
		}
	}
	return nil
}

// readMark drops a byte-order mark, and decodes the UTF-16 that follows one of that kind.
func (s *scan) readMark() error {
	if err := s.more(overrun); err != nil {
		return err
	}
	if isUTF16(s.pending) && !s.Source.LoneCR {
		s.stream.unread(s.pending)
		s.stream.reader = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Reader(s.stream.reader)
		s.pending, s.ended = s.pending[:0], false
	} else if bytes.HasPrefix(s.pending, []byte(utf8Mark)) {
		s.drop(len(utf8Mark))
		if s.segment.Start == 0 { // the first record starts at 0, mark and all
			s.segment.End = max(s.segment.End, s.offset+1)
		}
	}
	return nil
}

func isUTF16(start []byte) bool {
	return bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff"))
}

func (s *scan) run(each func(Block) error) error {
	for first := s.segment.Start == 0; s.offset < s.segment.End; {
		if first && !s.Source.LoneCR && (s.ended || len(s.pending) > plan.MaxRecord) && onlyCarriageReturns(s.pending) {
			if err := s.takeCRForLF(); err != nil {
				return err
			}
		}
		if s.ended && len(s.pending) > 0 && s.pending[len(s.pending)-1] != '\n' {
			s.pending = append(s.pending, '\n')
		}
		block := Block{Text: simd.String(s.pending), Offset: s.offset, delimiter: s.delimiter}
		if len(s.pending) > plan.MaxRecord && block.firstLength() > plan.MaxRecord {
			return s.tooLong()
		}
		if block.Text = block.Text[:block.wholeRecords(s.segment.End)]; block.Text != "" {
			s.drop(len(block.Text))
			first = false
			if err := each(block); err != nil {
				return err
			}
		}
		switch {
		case s.offset >= s.segment.End || s.ended && len(s.pending) == 0:
			return nil
		case s.ended:
			return bad(s.segment.File, fmt.Sprintf("a quote in the row at byte %d is never closed", s.offset), "")
		}
		if err := s.more(min(s.segment.End-s.offset, chunkSize) + overrun); err != nil {
			return err
		}
	}
	return nil
}

// more reads on, about want bytes. It doubles a record that is longer, up to just past the limit.
func (s *scan) more(want int64) error {
	have := len(s.pending)
	size := min(have+max(int(want), have), plan.MaxRecord+overrun)
	if cap(s.pending) < have+max(overrun, (size-have)/2) {
		s.lastChunk = min(max(2*s.lastChunk, 2*size), chunkSize) // a tiny task needs no large one
		s.pending = append(large.Make(max(size, s.lastChunk)), s.pending...)
	}
	n, ended, err := s.stream.fill(s.pending[have:min(size, cap(s.pending))])
	if s.pending, s.ended = s.pending[:have+n], ended; err == nil && s.translating {
		err = s.translateCR(s.pending[have:])
	}
	if s.Source.LoneCR {
		translateLoneCR(s.pending[max(have-1, 0):], ended)
	}
	return err
}

func (s *scan) drop(n int) {
	s.pending = s.pending[n:]
	s.offset += int64(n)
}

func (s *scan) tooLong() error {
	hint := "is it text, with one record a line?"
	if s.delimiter != "" {
		hint = "look there for a quote that is never closed"
	}
	return bad(s.segment.File, fmt.Sprintf("the record at byte %d is longer than the limit of 64 MiB", s.offset), hint)
}
