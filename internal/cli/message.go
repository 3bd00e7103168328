package cli

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A message is a headline and labelled details below it.
type message struct{ strings.Builder }

// detail adds text, of any number of lines, unless it is empty.
func (m *message) detail(label, text string) {
	for line := range strings.Lines(strings.TrimRight(text, "\n")) {
		fmt.Fprintf(&m.Builder, "\n  %-7s %s", label, strings.TrimSuffix(line, "\n"))
		label = ""
	}
}

func (a *app) notice(text string) {
	if !a.quiet {
		a.print(text)
	}
}

func (a *app) print(text string) {
	_, _ = fmt.Fprintf(a.host.Stderr, "%s: %s\n", a.name, printable(strings.TrimRight(text, "\n"))) // there is nowhere to report it
}

// printable keeps file names, keys and stderr from steering the terminal.
func printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

var plainWord = regexp.MustCompile(`^[\w./:=@%+,-]+$`)

// shellWord makes text safe to paste into a shell.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func grouped(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func count[T int | int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return grouped(int64(n)) + " " + noun
}

func byteSize(n int64) string {
	value, units := float64(n), " kMGTPE"
	for ; value >= 999.95; units = units[1:] {
		value /= 1000
	}
	if units[0] == ' ' {
		return count(n, "byte")
	}
	return fmt.Sprintf("%.1f %cB", value, units[0])
}
