package jsonscan

import (
	"slices"

	"github.com/quern-mr/quern/internal/column/field"
)

// A Tree takes apart arrays and objects one level at a time, but as a rule scans each only once, with all that is
// inside it. Call Reset first.
type Tree struct {
	scanner Scanner
	// tokens has those of each scanned value in turn. Next is an index here, and ID may be noEscapes.
	tokens []Token
}

const (
	// maxKeptTokens bounds the memory. A value that could take the tokens past it is scanned for one level only.
	maxKeptTokens = 1 << 16
	noEscapes     = 1
)

// A Node stands for a value that a Tree has scanned. The zero Node stands for one that it has not.
type Node uint32

// Reset ends the life of all nodes, and of all text that the tree has returned.
func (t *Tree) Reset() {
	t.scanner.Hold()
	t.tokens = append(t.tokens[:0], Token{})
}

// Children appends the members of an object, as Scanner.Members does, or the elements of an array, which have no names.
// It also appends a node for each. text starts with its bracket, and node is its node from an earlier call, or 0.
func (t *Tree) Children(dst []field.Member, nodes []Node, text string, node Node) ([]field.Member, []Node, error) {
	var err error
	tokens, kept := t.tokens, node != 0 || len(t.tokens)+len(text)/2 < maxKeptTokens
	if !kept {
		tokens, err = t.scanner.Tokens(text, &oneLevel)
		dst, nodes = slices.Grow(dst, len(tokens)), slices.Grow(nodes, len(tokens))
	} else if node == 0 {
		node, err = t.scan(text)
		tokens = t.tokens
	}
	if err != nil {
		return dst, nodes, err
	}
	s, parent, old, isObject := &t.scanner, tokens[node], len(dst), text[0] == '{'
	s.noEscapes = parent.ID == noEscapes
	for at := uint32(node) + 1; at < parent.Next; at = tokens[at].Next {
		dst, nodes = append(dst, field.Member{}), append(nodes, Node(at))
		child, m := &tokens[at], &dst[len(dst)-1]
		if isObject {
			m.Name = s.Unescape(text[child.Name-parent.Start : child.NameEnd-parent.Start])
		}
		store(&m.Value, text[child.Start-parent.Start:child.End-parent.Start])
		s.decode(&m.Value)
	}
	found := len(dst) - old
	if isObject {
		dst = dst[:old+s.distinct(dst[old:])]
	}
	if left := len(dst) - old; left < found || !kept { // the children will be scanned by themselves
		nodes = nodes[:len(nodes)-found+left]
		clear(nodes[len(nodes)-left:])
	}
	return dst, nodes, nil
}

// scan keeps the tokens of a value and of all that is inside it.
func (t *Tree) scan(text string) (Node, error) {
	tokens, err := t.scanner.Tokens(text, EveryValue)
	first, id := uint32(len(t.tokens)), uint32(0)
	if t.scanner.noEscapes {
		id = noEscapes
	}
	t.tokens = append(t.tokens, tokens...)
	for i, added := 0, t.tokens[first:]; i < len(added); i++ {
		added[i].ID, added[i].Next = id, added[i].Next+first
	}
	return Node(first), err
}
