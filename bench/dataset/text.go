package dataset

import (
	"math/rand"
	"sync"
)

// vocabulary is a million distinct lower-case words; the frequent ones, first, are shorter.
var vocabulary = sync.OnceValue(func() []string {
	const size = 1_000_000
	r := rand.New(rand.NewSource(1))
	seen := make(map[string]bool, size)
	words := make([]string, 0, size)
	for len(words) < size {
		length := 4 + r.Intn(9)
		if len(words) < 100 {
			length = 2 + r.Intn(4)
		} else if len(words) < 5000 {
			length = 3 + r.Intn(7)
		}
		letters := make([]byte, length)
		for i := range letters {
			letters[i] = byte('a' + r.Intn(26))
		}
		if word := string(letters); !seen[word] {
			seen[word] = true
			words = append(words, word)
		}
	}
	return words
})

// zipfText has commas and full stops, so that splitting on spaces alone is wrong.
func zipfText(_ int, r *rand.Rand) (func([]byte) []byte, error) {
	words := vocabulary()
	rank := rand.NewZipf(r, 1.1, 1, uint64(len(words)-1))
	return func(line []byte) []byte {
		for len(line) < 66 {
			if len(line) > 0 {
				line = append(line, ' ')
			}
			line = append(line, words[rank.Uint64()]...)
			switch r.Intn(32) {
			case 0:
				line = append(line, ',')
			case 1:
				line = append(line, '.')
			}
		}
		return line
	}, nil
}
