package script

import (
	"bytes"
	"encoding/binary"

	"github.com/quern-mr/quern/internal/column/unsafecast"
	"github.com/quern-mr/quern/internal/format/jsonscan"
)

// A string of longText bytes or more is worth sending apart from its JSON. Only lines of longLine bytes or more are
// searched for one, so that short records cost nothing extra.
const longText, longLine = 256, 512

// placeholder stands in the JSON for such a string. Python's parser calls a hook for it, as it does for Infinity.
const placeholder = "NaN"

// A textExtractor takes the long strings out of JSON Lines, and unescapes them. The engine does that many times as fast
// as an interpreter's parser, which spends most of its time on them if the records are documents.
type textExtractor struct {
	scanner             jsonscan.Scanner
	lines, sizes, texts []byte
}

// frame returns the frame for some JSON Lines, in parts that are valid until the next call.
func (e *textExtractor) frame(jsonLines []byte) (kind, [][]byte) {
	e.lines, e.sizes, e.texts = e.lines[:0], e.sizes[:0], e.texts[:0]
	start, copied := 0, 0
	for line := range bytes.Lines(jsonLines) {
		for _, token := range e.tokens(line) {
			from, to := start+int(token.Start), start+int(token.End)
			if to-from < longText || jsonLines[from] != '"' {
				continue
			}
			text := e.scanner.Unescape(unsafecast.String(jsonLines[from+1 : to-1]))
			e.sizes = binary.LittleEndian.AppendUint32(e.sizes, uint32(len(text)))
			e.texts = append(e.texts, text...)
			e.lines, copied = append(append(e.lines, jsonLines[copied:from]...), placeholder...), to
		}
		start += len(line)
	}
	if copied > 0 {
		if e.lines = append(e.lines, jsonLines[copied:]...); !e.isAmbiguous() {
			parts := [][]byte{sizeOf(e.lines), e.lines, sizeOf(e.sizes), e.sizes, sizeOf(e.texts), e.texts}
			return jsonWithTextsFrame, parts
		}
	}
	return jsonFrame, [][]byte{jsonLines}
}

// tokens returns the places of the values of a long line.
func (e *textExtractor) tokens(line []byte) []jsonscan.Token {
	if len(line) < longLine {
		return nil
	}
	tokens, err := e.scanner.Tokens(unsafecast.String(line[:len(line)-1]), jsonscan.EveryValue)
	if err != nil {
		return nil // the line stays whole, and the script reports the fault
	}
	return tokens
}

// isAmbiguous is true if the lines may have a NaN or an infinity of their own, which would be taken for a placeholder.
func (e *textExtractor) isAmbiguous() bool {
	return bytes.Count(e.lines, []byte(placeholder)) > len(e.sizes)/4 || bytes.Contains(e.lines, []byte("Infinity"))
}
