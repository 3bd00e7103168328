package input

import (
	"bytes"

	"github.com/quern-mr/quern/internal/plan"
)

func onlyCarriageReturns(text []byte) bool {
	return bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0
}

// takeCRForLF reads a file that has CR but no LF, as spreadsheets on a Mac save it. The segments
// of such a file of lines find no record's start, so the first reads it all. Those of CSV learn from the header.
func (s *scan) takeCRForLF() error {
	if s.endsInCR, s.translating = true, true; s.Source.Format != plan.CSV {
		s.segment.End = plan.EndOfFile
	}
	return s.translateCR(s.pending)
}

func (s *scan) translateCR(text []byte) error {
	for i, c := range text {
		switch c {
		case '\r':
			text[i] = '\n'
		case '\n':
			return bad(s.segment.File, "its first 64 MiB of lines end in CR, but a later one in LF", `convert it with: tr '\r' '\n'`)
		}
	}
	return nil
}

// translateLoneCR puts LF for each CR that no LF follows. A last CR has to wait for the next byte, or the end.
func translateLoneCR(text []byte, ended bool) {
	for i := bytes.IndexByte(text, '\r'); i >= 0; i = bytes.IndexByte(text, '\r') {
		if last := i+1 == len(text); last && ended || !last && text[i+1] != '\n' {
			text[i] = '\n'
		}
		text = text[i+1:]
	}
}
