package quern_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/quern-mr/quern"
)

func checkWords(t *testing.T, text string) {
	t.Helper()
	want := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	if got := slices.Collect(quern.Words(text)); !slices.Equal(got, want) {
		t.Fatalf("in %q\ngot  %q\nwant %q", text, got, want)
	}
}

// fragments are letters and others of each length, the neighbours of the ASCII letters, and broken characters.
var fragments = []string{
	"a", "Z", "é", "語", "𐐀", " ", "7", "@", "[", "`", "{", "\x00", "×", "—", "😀", "\u0301", "\ufffd",
	"\x80", "\xff", "\xc3", "\xe8\xaa", "\xf0\x90\x90", "\xc1\x81", "\xed\xa0\x80",
}

func TestWordsAtTheEdgeOfTheWindow(t *testing.T) {
	for _, filler := range []string{"a", " ", "a ", "é"} {
		for length := 58; length <= 66; length++ {
			start := strings.Repeat(filler, length)[:length]
			for _, a := range fragments {
				for _, b := range fragments {
					checkWords(t, start+a+b)
					checkWords(t, start+a+b+"z z")
				}
			}
		}
	}
}

func TestWordsInRandomText(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var text strings.Builder
		for size := r.IntN(260); text.Len() < size; {
			text.WriteString(strings.Repeat(fragments[r.IntN(len(fragments))], 1+r.IntN(1<<r.IntN(7))))
		}
		checkWords(t, text.String())
	}
}

func TestWordsKnowsEveryLetter(t *testing.T) {
	for r := rune(0); r <= unicode.MaxRune; r += 4 {
		checkWords(t, string([]rune{r, r + 1, r + 2, r + 3}))
	}
}
