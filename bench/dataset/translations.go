package dataset

import (
	"encoding/binary"
	"fmt"
	"math/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// catalogs matches the translated messages of the programs installed on a Linux system.
const catalogs = "/usr/share/locale/*/LC_MESSAGES/*.mo"

// translatedText draws lines at random from the system's translations. The lines are
// real, but each recurs, and they differ from one machine to the next.
func translatedText(_ int, r *rand.Rand) (func([]byte) []byte, error) {
	lines, err := translatedLines()
	if err != nil {
		return nil, err
	}
	return func(line []byte) []byte { return append(line, lines[r.Intn(len(lines))]...) }, nil
}

var translatedLines = sync.OnceValues(func() ([]string, error) {
	paths, err := filepath.Glob(catalogs)
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, path := range paths {
		catalog, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for _, message := range translations(catalog) {
			lines = appendCleanLines(lines, message)
		}
	}
	slices.Sort(lines)
	lines = slices.Compact(lines)
	const enough = 10_000
	if len(lines) < enough {
		return nil, fmt.Errorf("%s holds %d lines of text, fewer than %d: install some language packs", catalogs, len(lines), enough)
	}
	return lines, nil
})

// appendCleanLines cuts a message at control characters, so that no line holds a tab
// or a carriage return, and leaves out messages in other encodings than UTF-8.
func appendCleanLines(lines []string, message string) []string {
	if !utf8.ValidString(message) {
		return lines
	}
	for line := range strings.FieldsFuncSeq(message, unicode.IsControl) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// translations returns the messages of a little-endian gettext catalog, and none of any other file.
func translations(catalog []byte) []string {
	const magic, headerSize, entrySize = 0x950412de, 20, 8
	word := func(at int) int { return int(binary.LittleEndian.Uint32(catalog[at:])) }
	if len(catalog) < headerSize || binary.LittleEndian.Uint32(catalog) != magic {
		return nil
	}
	count, table := word(8), word(16)
	var messages []string
	// Entry 0 describes the catalog itself.
	for i := 1; i < count && table+(i+1)*entrySize <= len(catalog); i++ {
		length, start := word(table+i*entrySize), word(table+i*entrySize+4)
		if start+length <= len(catalog) {
			messages = append(messages, string(catalog[start:start+length]))
		}
	}
	return messages
}
