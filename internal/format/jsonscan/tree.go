package jsonscan

import "github.com/quern-mr/quern/internal/column/field"

// A Tree takes apart arrays and objects one level at a time, but scans each only once, with all that is inside it. Call
// Reset first.
type Tree struct {
	scanner Scanner
	// tokens has those of each scanned value in turn. Next is an index here, and ID is 1 if the value has no escapes.
	tokens []Token
}

// A Node stands for a value that a Tree has scanned. The zero Node stands for one that it has not.
type Node uint32

// Reset ends the life of all nodes, and of all text that the tree has returned.
func (t *Tree) Reset() {
	t.scanner.Hold()
	t.tokens = append(t.tokens[:0], Token{})
}

// Children appends the members of an object, as Scanner.Members does, or the elements of an array, which have no names.
// It also appends a node for each. text starts with its bracket, and node is the one that came with it, if any did.
func (t *Tree) Children(dst []field.Member, nodes []Node, text string, node Node) ([]field.Member, []Node, error) {
	if node == 0 {
		var err error
		if node, err = t.scan(text); err != nil {
			return dst, nodes, err
		}
	}
	s, parent, old, isObject := &t.scanner, t.tokens[node], len(dst), text[0] == '{'
	s.noEscapes = parent.ID == 1
	for at := uint32(node) + 1; at < parent.Next; at = t.tokens[at].Next {
		dst, nodes = append(dst, field.Member{}), append(nodes, Node(at))
		child, m := &t.tokens[at], &dst[len(dst)-1]
		if isObject {
			m.Name = s.Unescape(text[child.Name-parent.Start : child.NameEnd-parent.Start])
		}
		store(&m.Value, text[child.Start-parent.Start:child.End-parent.Start])
		s.decode(&m.Value)
	}
	if found := len(dst) - old; isObject {
		if left := s.distinct(dst[old:]); left < found { // values have moved, so they will be scanned again
			dst, nodes = dst[:old+left], nodes[:len(nodes)-found+left]
			clear(nodes[len(nodes)-left:])
		}
	}
	return dst, nodes, nil
}

func (t *Tree) scan(text string) (Node, error) {
	tokens, err := t.scanner.Tokens(text, EveryValue)
	first, noEscapes := uint32(len(t.tokens)), uint32(0)
	if t.scanner.noEscapes {
		noEscapes = 1
	}
	t.tokens = append(t.tokens, tokens...)
	for i, added := 0, t.tokens[first:]; i < len(added); i++ {
		added[i].ID, added[i].Next = noEscapes, added[i].Next+first
	}
	return Node(first), err
}
