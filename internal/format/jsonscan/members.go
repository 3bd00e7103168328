package jsonscan

import (
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/quern-mr/quern/internal/column/field"
)

var (
	oneLevel = SelectAll(nil)
	seed     = maphash.MakeSeed()
)

// Members checks record, which must be an object, and appends its members in order.
// Of two equal names the last value counts, in the place of the first.
func (s *Scanner) Members(dst []field.Member, record string) ([]field.Member, error) {
	tokens, err := s.children(record, '{')
	if err != nil {
		return dst, err
	}
	old := len(dst)
	dst = slices.Grow(dst, len(tokens))[:old+len(tokens)]
	for i := range tokens {
		t, m := &tokens[i], &dst[old+i]
		m.Name = s.Unescape(record[t.Name:t.NameEnd])
		store(&m.Value, record[t.Start:t.End])
		s.decode(&m.Value)
	}
	return dst[:old+s.distinct(dst[old:])], nil
}

// fewMembers is the most names for which comparing each pair is faster than hashing them.
const fewMembers = 16

func allDiffer(members []field.Member) bool {
	var lengths uint64
	for i := range members {
		name := members[i].Name
		if bit := uint64(1) << (len(name) & 63); lengths&bit == 0 {
			lengths |= bit
			continue
		}
		for j := range members[:i] {
			if other := members[j].Name; len(other) == len(name) && (name == "" || other[0] == name[0] && other == name) {
				return false
			}
		}
	}
	return true
}

// distinct leaves one member of each name at the start of members, and counts them.
func (s *Scanner) distinct(members []field.Member) (count int) {
	if len(members) <= fewMembers && allDiffer(members) {
		return len(members)
	}
	size := 4 << bits.Len(uint(len(members)))
	s.seen = slices.Grow(s.seen[:0], size)
	seen := s.seen[:size] // places in members, from 1
	clear(seen)
	for i := range members {
		m := &members[i]
		slot := int(maphash.String(seed, m.Name)) & (size - 1)
		for seen[slot] != 0 && members[seen[slot]-1].Name != m.Name {
			slot = (slot + 1) & (size - 1)
		}
		if seen[slot] == 0 {
			count++
			seen[slot] = int32(count)
		}
		if place := int(seen[slot] - 1); place != i {
			members[place] = *m
		}
	}
	return count
}

// Elements checks record, which must be an array, and appends its elements.
func (s *Scanner) Elements(dst []field.Value, record string) ([]field.Value, error) {
	tokens, err := s.children(record, '[')
	old := len(dst)
	dst = slices.Grow(dst, len(tokens))[:old+len(tokens)]
	for i := range tokens {
		store(&dst[old+i], record[tokens[i].Start:tokens[i].End])
		s.decode(&dst[old+i])
	}
	return dst, err
}

func (s *Scanner) children(record string, bracket byte) ([]Token, error) {
	tokens, err := s.Tokens(record, &oneLevel)
	if err != nil {
		return nil, err
	}
	if first := record[tokens[0].Start]; first != bracket {
		return nil, fmt.Errorf("the JSON value is %s, not %s", kindName(first), kindName(bracket))
	}
	return tokens[1:], nil
}

func kindName(first byte) string {
	switch first {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return "a string"
	case 't', 'f':
		return "true or false"
	case 'n':
		return "null"
	}
	return "a number"
}
