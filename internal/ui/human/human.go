// Package human writes numbers and other people's text for a person to read.
package human

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/quern-mr/quern/internal/exec/lazy"
)

// Printable keeps file names, keys and stderr from steering a terminal, or the direction of a page's text.
func Printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || unicode.IsControl(r) && r != '\n' && r != '\t' ||
			unicode.Is(unicode.Bidi_Control, r) {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

// Number separates the thousands with commas.
func Number[T int | int64](n T) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count is a number with its noun, as in "2 tasks".
func Count[T int | int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Bytes is a size in decimal units, as in "1.5 MB".
func Bytes(n int64) string {
	value, units := float64(n), " kMGTPE"
	for ; value >= 999.95; units = units[1:] {
		value /= 1000
	}
	if units[0] == ' ' {
		return Count(n, "byte")
	}
	return fmt.Sprintf("%.1f %cB", value, units[0])
}

// Seconds is a time in its two largest units, as in "40ms", "1.5s", "12s", "3m05s" and "2h10m".
func Seconds(seconds float64) string {
	switch whole := int64(math.Round(seconds)); {
	case seconds < 0.9995:
		return fmt.Sprintf("%.0fms", seconds*1000)
	case seconds < 9.95:
		return fmt.Sprintf("%.1fs", seconds)
	case whole < 60:
		return fmt.Sprintf("%ds", whole)
	case whole < 3600:
		return fmt.Sprintf("%dm%02ds", whole/60, whole%60)
	default:
		return fmt.Sprintf("%dh%02dm", whole/3600, whole%3600/60)
	}
}

// Percent is a share of 1. It says 100% only of the whole.
func Percent(share float64) string {
	if share < 1 {
		share = min(share, 0.99)
	}
	return fmt.Sprintf("%.0f%%", 100*min(share, 1))
}

// Clip shortens text to n characters, the last of which then says so.
func Clip(text string, n int) string {
	if utf8.RuneCountInString(text) <= n {
		return text
	}
	return fmt.Sprintf("%.*s…", max(n-1, 0), text)
}

var plainWord = lazy.Regexp(`^[\w./:=@%+,-]+$`)

// ShellWord makes text safe to paste into a shell.
func ShellWord(text string) string {
	if plainWord().MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Choice lists some words, with "or" before the last.
func Choice[T ~string](words []T) (list string) {
	for i, word := range words {
		switch i {
		case 0:
		case len(words) - 1:
			list += " or "
		default:
			list += ", "
		}
		list += string(word)
	}
	return list
}

// Ranges lists ascending numbers, as in "0-4, 7".
func Ranges(numbers []int) string {
	var ranges []string
	for len(numbers) > 0 {
		n := 1
		for n < len(numbers) && numbers[n] == numbers[0]+n {
			n++
		}
		ranges = append(ranges, fmt.Sprint(numbers[0]))
		if n > 1 {
			ranges[len(ranges)-1] += fmt.Sprint("-", numbers[n-1])
		}
		numbers = numbers[n:]
	}
	return strings.Join(ranges, ", ")
}
