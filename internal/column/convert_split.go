package column

import (
	"strings"

	"github.com/quern-mr/quern/internal/column/field"
	"github.com/quern-mr/quern/internal/format/jsonscan"
)

// A Member is a Converter that has been loaded with the values that some objects have under one name. It has rows only
// for the objects with that name, so sparse objects take little memory.
type Member struct {
	Name string
	Converter

	values Vector
	nodes  []jsonscan.Node // of the values
	rows   []uint32        // the row of the object that each value is from
	round  int             // the splitter's round in which values and rows were filled
	next   *Member         // the member that followed this one in the last object, which saves a lookup
}

func (m *Member) add(v field.Value, node jsonscan.Node) {
	m.values.Texts, m.values.Kinds = append(m.values.Texts, v.Text), append(m.values.Kinds, v.Kind)
	m.nodes = append(m.nodes, node)
}

func (m *Member) reset() {
	m.values.Reset(nil)
	m.nodes, m.rows = m.nodes[:0], m.rows[:0]
}

func (m *Member) load(tree *jsonscan.Tree) {
	m.values.Len = len(m.values.Texts)
	m.values.Settle()
	m.Load(&m.values)
	m.scanned = scanned{tree, m.nodes}
}

// scanned says where the values of a vector are in a tree, if they were scanned as parts of others.
type scanned struct {
	tree  *jsonscan.Tree
	nodes []jsonscan.Node // by row
}

// A splitter takes apart one level of the arrays or objects of an untyped vector.
type splitter struct {
	scanned
	own jsonscan.Tree // for a vector that was not scanned
	// These are the children of one value.
	found      []field.Member
	foundNodes []jsonscan.Node

	offsets        []uint32
	keys, elements Member

	members []*Member // in the order in which they came
	byName  map[string]*Member
	start   Member // a placeholder whose next is the first member of an object
	round   int
}

// maxKeptMembers bounds the members that are cached between batches, in case the names keep changing.
const maxKeptMembers = 2048

// begin prepares for a vector. That ends the life of all that was taken from the one before.
func (s *splitter) begin(vector scanned) {
	if s.scanned = vector; s.tree == nil {
		s.tree = &s.own
		s.own.Reset()
	}
}

// find sets found and foundNodes.
func (s *splitter) find(text string, row int) (err error) {
	var node jsonscan.Node
	if row < len(s.nodes) {
		node = s.nodes[row]
	}
	s.found, s.foundNodes, err = s.tree.Children(s.found[:0], s.foundNodes[:0], text, node)
	return err
}

func (c *Converter) opensWith(row int, bracket byte) bool {
	return c.from.KindAt(row) == field.Nested && c.from.Texts[row][0] == bracket
}

// Members returns the members of the objects in the loaded vector, in the order in which they first come. It stops as
// soon as there are more than limit.
func (c *Converter) Members(limit int) ([]*Member, error) {
	s := &c.parts().splitter
	if c.parsed.members {
		return s.members, nil
	} else if len(s.byName) > max(maxKeptMembers, limit) {
		s.byName, s.start.next = map[string]*Member{}, nil
	}
	s.begin(c.scanned)
	s.members, s.round, c.parsed.elements = s.members[:0], s.round+1, false
	for row := 0; row < c.from.Len && len(s.members) <= limit; row++ {
		if c.opensWith(row, '{') {
			if err := s.addObject(c.from.Texts[row], row, limit); err != nil {
				return nil, &RowError{Row: row, Err: err}
			}
		}
	}
	for _, m := range s.members {
		m.load(s.tree)
	}
	c.parsed.members = len(s.members) <= limit
	return s.members, nil
}

func (s *splitter) addObject(text string, row, limit int) error {
	err, last := s.find(text, row), &s.start
	for i := 0; i < len(s.found) && len(s.members) <= limit; i++ {
		found, m := &s.found[i], last.next
		if m == nil || m.Name != found.Name {
			m = s.named(found.Name)
			last.next = m
		}
		if m.round != s.round {
			m.reset()
			m.round, s.members = s.round, append(s.members, m)
		}
		m.add(found.Value, s.foundNodes[i])
		m.rows, last = append(m.rows, uint32(row)), m
	}
	return err
}

func (s *splitter) named(name string) *Member {
	m := s.byName[name]
	if m == nil {
		m = &Member{Name: strings.Clone(name)}
		s.byName[m.Name] = m
	}
	return m
}

// Elements returns a Converter that has been loaded with the elements of the arrays in the loaded vector.
func (c *Converter) Elements() (*Converter, error) {
	err := c.splitLists('[')
	return &c.nested.elements.Converter, err
}

// splitLists takes apart the arrays if the bracket is '[', or else the objects, as the keys and values of maps.
func (c *Converter) splitLists(bracket byte) error {
	s := &c.parts().splitter
	if c.parsed.elements && bracket == '[' {
		return nil
	}
	s.keys.reset()
	s.elements.reset()
	s.begin(c.scanned)
	s.offsets, c.parsed.members = append(s.offsets[:0], 0), false
	for row, text := range c.from.Texts {
		if c.opensWith(row, bracket) {
			if err := s.addList(text, row); err != nil {
				return &RowError{Row: row, Err: err}
			}
		}
		s.offsets = append(s.offsets, uint32(len(s.elements.values.Texts)))
	}
	s.keys.load(s.tree)
	s.elements.load(s.tree)
	c.parsed.elements = bracket == '['
	return nil
}

func (s *splitter) addList(text string, row int) error {
	err := s.find(text, row)
	for i := range s.found {
		if text[0] == '{' {
			s.keys.add(field.Value{Text: s.found[i].Name, Kind: field.String}, 0)
		}
		s.elements.add(s.found[i].Value, s.foundNodes[i])
	}
	return err
}
