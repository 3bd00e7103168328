package script

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/quern-mr/quern/internal/column/codec"
)

// A cell is a key or a value as a shuffle stores it. Its first byte gives its type, and keys sort by their bytes. The
// engine knows only the commonest types, whose columns it converts so that a script can read or write each in one call.
const (
	noneCell   = 1
	numberCell = 2
	textCell   = 3
	bytesCell  = 4
	tupleCell  = 5
	floatCell  = 6
)

// The encodings of a column, which its first byte gives.
const (
	texts    = 'T' // the total size (u32), then the strings with NULs between them
	integers = 'I' // each an i64
	floats   = 'F' // each an f64
	mixed    = 'M' // the size of each cell (u32), then the cells
)

var errMalformed = errors.New("the script sent a malformed column")

// cells holds the cells of one column, one after another.
type cells struct {
	bytes []byte
	ends  []int
}

func (c *cells) len() int { return len(c.ends) }
func (c *cells) reset()   { c.bytes, c.ends = c.bytes[:0], c.ends[:0] }
func (c *cells) end()     { c.ends = append(c.ends, len(c.bytes)) }

func (c *cells) add(cell []byte) {
	c.bytes = append(c.bytes, cell...)
	c.end()
}

func (c *cells) at(i int) []byte {
	if i == 0 {
		return c.bytes[:c.ends[0]]
	}
	return c.bytes[c.ends[i-1]:c.ends[i]]
}

// decode replaces the cells with the n that are in an encoded column, and returns the bytes after that column.
func (c *cells) decode(column []byte, n int) (rest []byte, err error) {
	c.reset()
	if len(column) < 5 {
		return nil, errMalformed
	}
	form, body := column[0], column[1:]
	switch size := int(binary.LittleEndian.Uint32(body)); {
	case form == texts && size <= len(body)-4:
		c.addJoined(body[4:4+size], n)
		rest = body[4+size:]
	case (form == integers || form == floats) && 8*n <= len(body):
		for rest = body; c.len() < n; rest = rest[8:] {
			if form == floats {
				c.bytes = append(append(c.bytes, floatCell), rest[:8]...)
			} else {
				c.bytes = appendInteger(c.bytes, int64(binary.LittleEndian.Uint64(rest)))
			}
			c.end()
		}
	case form == mixed && 4*n <= len(body):
		for rest = body[4*n:]; c.len() < n; rest = rest[size:] {
			if size = int(binary.LittleEndian.Uint32(body[4*c.len():])); size == 0 || size > len(rest) {
				return nil, errMalformed
			}
			c.add(rest[:size])
		}
	}
	if c.len() != n {
		return nil, errMalformed
	}
	return rest, nil
}

// addJoined adds about n texts that have NULs between them. It copies all at once, and each NUL becomes the next one's
// type.
func (c *cells) addJoined(joined []byte, n int) {
	at := len(c.bytes) + 1
	c.bytes, c.ends = append(append(c.bytes, textCell), joined...), slices.Grow(c.ends, min(n, len(joined)+1))
	for {
		length := bytes.IndexByte(c.bytes[at:], 0)
		if length < 0 {
			c.end()
			return
		}
		c.bytes[at+length], c.ends, at = textCell, append(c.ends, at+length), at+length+1
	}
}

// encode appends the cells as a column, in the first encoding that all of them fit.
func (c *cells) encode(dst []byte) []byte {
	start, fit := len(dst), 0
	switch {
	case c.len() > 0 && c.bytes[0] == textCell:
		dst = append(dst, texts, 0, 0, 0, 0)
		for ; fit < c.len() && c.at(fit)[0] == textCell && bytes.IndexByte(c.at(fit), 0) < 0; fit++ {
			dst = append(append(dst, c.at(fit)[1:]...), 0)
		}
		if fit == c.len() {
			binary.LittleEndian.PutUint32(dst[start+1:], uint32(len(dst)-start-6))
			return dst[:len(dst)-1]
		}
	case c.len() > 0 && c.bytes[0] == floatCell:
		for dst = append(dst, floats); fit < c.len() && c.at(fit)[0] == floatCell; fit++ {
			dst = append(dst, c.at(fit)[1:]...)
		}
	default:
		for dst = append(dst, integers); fit < c.len(); fit++ {
			n, rest, ok := readInteger(c.at(fit))
			if !ok || len(rest) > 0 {
				break
			}
			dst = binary.LittleEndian.AppendUint64(dst, uint64(n))
		}
	}
	if fit == c.len() {
		return dst
	}
	dst = append(dst[:start], mixed)
	for i := range c.ends {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(c.at(i))))
	}
	return append(dst, c.bytes...)
}

// appendInteger appends a number's cell: its width in bytes, added to 0x8000 or for a negative one taken from
// 0x7fff; that many bytes of its two's complement; and 0, for having no fraction. All are big-endian.
func appendInteger(dst []byte, n int64) []byte {
	width := (bits.Len64(uint64(n^n>>63)) + 7) / 8
	dst = binary.BigEndian.AppendUint16(append(dst, numberCell), uint16(0x8000+width)^uint16(n>>63))
	for shift := 8 * (width - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(n>>shift))
	}
	return append(dst, 0)
}

// readInteger reads the integer at the start of a cell. It returns false for any other type, or for more than 64 bits.
func readInteger(cell []byte) (n int64, rest []byte, ok bool) {
	if len(cell) < 4 || cell[0] != numberCell {
		return 0, nil, false
	}
	sign := int64(cell[1]>>7) - 1
	width := int(binary.BigEndian.Uint16(cell[1:])^uint16(sign)) - 0x8000
	if width > 8 || len(cell) < 4+width || cell[3+width] != 0 {
		return 0, nil, false
	}
	n = sign
	for _, b := range cell[3 : 3+width] {
		n = n<<8 | int64(b)
	}
	return n, cell[4+width:], n>>63 == sign
}

// hasNone is true if a key is none, or is a tuple that contains none.
func hasNone(key []byte) bool {
	if key[0] != tupleCell {
		return key[0] == noneCell
	}
	for len(key) > 0 {
		switch key[0] {
		case noneCell:
			return true
		case textCell, bytesCell:
			_, key = codec.ReadText(key[1:])
		case numberCell:
			key = skipNumber(key)
		default: // the start or the end of a tuple, or the type of a time or a UUID
			key = key[1:]
		}
	}
	return false
}

// skipNumber returns the bytes after the number at the start of a cell.
func skipNumber(cell []byte) []byte {
	const infinite, fraction, digits = 0x7fff, 1, 0xff
	sign := int64(cell[1]>>7) - 1
	width := (int(binary.BigEndian.Uint16(cell[1:])^uint16(sign)) - 0x8000) % infinite
	if cell = cell[3+width:]; cell[0] != fraction {
		return cell[1:]
	} else if cell = cell[9:]; len(cell) > 0 && cell[0] == digits {
		return cell[bytes.IndexByte(cell, 0)+1:]
	}
	return cell
}

// describeKey spells a key for a report. It stops with "..." at the first part that is of a rare type.
func describeKey(cell []byte) string {
	if cell[0] == textCell || cell[0] == bytesCell {
		return strconv.Quote(string(cell[1:]))
	}
	var parts []string
	for rest := cell; len(rest) > 0; {
		n, after, isInteger := readInteger(rest)
		switch tag := rest[0]; {
		case isInteger:
			parts, rest = append(parts, fmt.Sprint(n)), after
		case tag == textCell || tag == bytesCell:
			text, after := codec.ReadText(rest[1:])
			parts, rest = append(parts, strconv.Quote(string(text))), after
		case tag == noneCell:
			parts, rest = append(parts, "None"), rest[1:]
		case tag == tupleCell || tag == 0:
			rest = rest[1:]
		default:
			parts, rest = append(parts, "..."), nil
		}
	}
	return strings.Join(parts, ", ")
}
