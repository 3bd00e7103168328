package quern

import (
	"iter"
	"math/bits"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/quern-mr/quern/internal/simd"
)

// Words returns the words of text, in order. A word is a run of Unicode letters.
func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			starts, ends, overhang, next := wordWindow(rest)
			for ; starts != 0; starts, ends = starts&(starts-1), ends&(ends-1) {
				if !yield(rest[bits.TrailingZeros64(starts) : bits.TrailingZeros64(ends)+overhang]) {
					return
				}
			}
			rest = rest[next:]
		}
	}
}

// wordWindow finds the whole words among the first bytes of text, as a bit where each starts and
// a bit just past each. A word too long for that is alone, and goes overhang bytes further.
// The next window starts at next.
func wordWindow(text string) (starts, ends uint64, overhang, next int) {
	letters, high := simd.Letters(text)
	next = min(len(text), simd.Window)
	if high != 0 {
		letters, next = addOtherLetters(text, letters, high, next)
	}
	starts, ends = letters&^(letters<<1), letters<<1&^letters
	if next == len(text) || letters>>(next-1) == 0 {
		return starts, ends, 0, next // a word that ends at bit 64 has no bit, which counts the same
	}
	// The last word may go on, so the next window starts with it.
	if last := bits.Len64(starts) - 1; last > 0 {
		return starts &^ (1 << last), ends, 0, last
	}
	for next < len(text) {
		r, size := utf8.DecodeRuneInString(text[next:])
		if !unicode.IsLetter(r) {
			break
		}
		next += size
	}
	return 1, 1, next, next
}

// addOtherLetters marks the bytes of the letters outside ASCII, and ends the window before a character that it would cut.
func addOtherLetters(text string, letters, high uint64, size int) (uint64, int) {
	common := commonLetters()
	for high != 0 {
		at := bits.TrailingZeros64(high)
		r, n := utf8.DecodeRuneInString(text[at:])
		if at+n > size {
			return letters, at
		}
		span := (uint64(1)<<n - 1) << at
		if high &^= span; r < commonRunes {
			letters |= span & -(common[r/64] >> (r % 64) & 1)
		} else if unicode.IsLetter(r) {
			letters |= span
		}
	}
	return letters, size
}

const commonRunes = 1 << 16

// commonLetters has a bit for each letter of the Basic Multilingual Plane, to spare a binary search.
var commonLetters = sync.OnceValue(func() *[commonRunes / 64]uint64 {
	var set [commonRunes / 64]uint64
	for _, span := range unicode.Letter.R16 {
		for r := int(span.Lo); r <= int(span.Hi); r += int(span.Stride) {
			set[r/64] |= 1 << (r % 64)
		}
	}
	return &set
})
