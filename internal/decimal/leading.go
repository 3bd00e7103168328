package decimal

import "strings"

// Leading reads what sort -n would at the start of some text: a minus, digits and a fraction, each if it is there.
func Leading(text string) (n Numeral, rest string) {
	rest, n.negative = strings.CutPrefix(text, "-")
	n.whole, rest = cutDigits(rest)
	if fraction, ok := strings.CutPrefix(rest, "."); ok {
		n.fraction, rest = cutDigits(fraction)
	}
	n.fraction = strings.TrimRight(n.fraction, "0")
	return n, rest
}

// Whole is true of a result of Leading that has no fraction.
func (n Numeral) Whole() bool { return n.fraction == "" }

// Negative is true of a number below zero.
func (n Numeral) Negative() bool {
	return n.negative && (strings.Trim(n.whole, "0") != "" || strings.Trim(n.fraction, "0") != "")
}
