package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"

	"github.com/quern-mr/quern/internal/column"
	"github.com/quern-mr/quern/internal/column/unsafecast"
)

// maxMapped is the largest input dictionary for which it pays to cache each entry's number in the output dictionary.
const maxMapped = 1 << 18

// levelsRoom is enough for the levels of a page without nulls, which can then go in front of its values.
const levelsRoom = 16

// A textWriter is the valueWriter for what is stored as bytes. It numbers them as they come, which spares a copy.
type textWriter struct {
	leaf       *node
	order      order
	dictionary *dictionary

	// The unfinished page has indexes while the dictionary is open, and plain values otherwise. Unless plain is empty, it
	// starts with levelsRoom.
	indexes []uint32
	plain   []byte

	// mapped has, for each entry of an input's dictionary, its number in the output's plus one, or 0 if it has not come
	// yet.
	mapped       []uint32
	mappedSerial uint64
	mappedRound  int
	used         []bool // by number
}

func (w *textWriter) size() int { return 4*len(w.indexes) + len(w.values()) }

func (w *textWriter) values() []byte { return w.plain[min(len(w.plain), levelsRoom):] }

// opened returns plain, ready for values.
func (w *textWriter) opened() []byte { return column.Resize(w.plain, max(len(w.plain), levelsRoom)) }

func (w *textWriter) add(v *column.Vector, rows []uint32) {
	texts := v.Texts
	if !w.dictionary.open {
		plain := w.opened()
		for _, row := range rows {
			if v.Dictionary != nil {
				texts, row = v.Dictionary.Texts, v.Indexes[row]
			}
			plain = w.appendPlain(withRoom(plain, 4+len(texts[row])), texts[row])
		}
		w.plain = plain
		return
	}
	d, before := w.dictionary, len(w.indexes)
	d.reserve()
	d.values, w.indexes = d.values+len(rows), withRoom(w.indexes, len(rows))[:before+len(rows)]
	indexes := w.indexes[before:][:len(rows)]
	if v.Dictionary != nil {
		w.addMapped(indexes, v, rows)
		return
	}
	for at := 0; at < len(rows); at += prefetchRows {
		some := rows[at:min(at+prefetchRows, len(rows))]
		d.prefetch(texts, some)
		d.numberTexts(indexes[at:], texts, some)
	}
}

func (w *textWriter) addMapped(indexes []uint32, v *column.Vector, rows []uint32) {
	d, from := w.dictionary, v.Dictionary
	if from.Len > maxMapped {
		for i, row := range rows {
			indexes[i] = d.numberOfText(from.Texts[v.Indexes[row]])
		}
		return
	} else if w.mappedSerial != from.Serial || w.mappedRound != d.round {
		w.mapped, w.mappedSerial, w.mappedRound = column.Resize(w.mapped, from.Len), from.Serial, d.round
		clear(w.mapped)
	}
	mapped, entries := w.mapped, v.Indexes
	for i, row := range rows {
		entry := entries[row]
		if mapped[entry] == 0 {
			mapped[entry] = d.numberOfText(from.Texts[entry]) + 1
		}
		indexes[i] = mapped[entry] - 1
	}
}

func (w *textWriter) appendPlain(dst []byte, text string) []byte {
	if w.leaf.width == 0 {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(text)))
	}
	return append(dst, text...)
}

func (w *textWriter) endStripe() bool {
	d := w.dictionary
	if !d.open || len(d.keys) == 0 {
		return true
	}
	// Duplicates among documents would pass for a small set of values, and keep each chunk's dictionary open until it is
	// full. A set that fits has more repeats than this by the time that half of its room is used.
	const document = 512
	entry, isDue := d.size()/len(d.keys), d.lastGaveUp || d.size() > dictionaryBytes/2
	areDocuments := isDue && entry > document && 3*d.values < 4*len(d.keys)
	return !areDocuments && !d.outgrows(dictionaryBytes/entry)
}

// leaveDictionary keeps the dictionary only if the plain values would take over twice the room of its entries.
func (w *textWriter) leaveDictionary() {
	d, saved := w.dictionary, 0
	for _, number := range w.indexes {
		saved += 4 + len(d.text(number))
	}
	for number := range d.keys {
		saved -= 2 * (4 + len(d.text(uint32(number))))
	}
	if saved > 0 {
		return
	}
	w.plain = w.opened()
	for _, number := range w.indexes {
		w.plain = w.appendPlain(withRoom(w.plain, 4+len(d.text(number))), d.text(number))
	}
	w.indexes, d.open = nil, false
}

func (w *textWriter) encode(dst []byte, s *statistics) ([]byte, format.Encoding) {
	bounds := textBounds{order: w.order}
	if len(w.indexes) == 0 {
		for rest := unsafecast.String(w.values()); rest != "" && w.order != unordered; {
			size := w.leaf.width
			if size == 0 {
				size, rest = int(binary.LittleEndian.Uint32(unsafecast.Bytes(rest))), rest[4:]
			}
			bounds.add(rest[:size])
			rest = rest[size:]
		}
		bounds.store(s)
		return w.takeValues(dst), format.Plain
	}
	w.used = column.Resize(w.used, len(w.dictionary.keys))
	clear(w.used)
	for _, number := range w.indexes {
		w.used[number] = true
	}
	var inside keyRange
	for number := range w.used {
		// The range is tested first. Few entries lie outside it, so a processor can predict that branch, unlike the one on
		// used.
		if !inside.has(&w.dictionary.keys[number]) && w.used[number] && bounds.add(w.dictionary.text(uint32(number))) {
			inside = keysBetween(bounds)
		}
	}
	bounds.store(s)
	dst, w.indexes = w.dictionary.appendIndexes(dst, w.indexes), emptied(w.indexes)
	return dst, format.RLEDictionary
}

// takeValues appends the plain values to the levels. For a full page it trades buffers with the caller, and copies only
// the levels.
func (w *textWriter) takeValues(levels []byte) (page []byte) {
	if start := levelsRoom - len(levels); start >= 0 && len(w.plain) >= pageBytes {
		copy(w.plain[start:], levels)
		page, w.plain = w.plain[start:], levels[:0]
		return page
	}
	values := w.values()
	w.plain = emptied(w.plain)
	return append(levels, values...)
}

func (w *textWriter) appendDictionary(dst []byte) []byte {
	for number := range w.dictionary.written {
		dst = w.appendPlain(dst, w.dictionary.text(uint32(number)))
	}
	return dst
}
