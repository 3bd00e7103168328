package column

import (
	"errors"
	"fmt"
	"slices"

	"github.com/quern-mr/quern/internal/column/field"
	"github.com/quern-mr/quern/internal/column/schema"
)

// nested is what a Converter needs only for lists, maps and structs.
type nested struct {
	splitter
	// children convert the Children of the result, and results is the memory of that slice.
	children []*child
	results  []*Vector

	placesOf *schema.Type
	places   map[string]int
}

type child struct {
	Converter
	dense   Vector
	indexes []uint32
}

func (c *Converter) parts() *nested {
	if c.nested == nil {
		c.nested = &nested{splitter: splitter{byName: map[string]*Member{}}}
	}
	return c.nested
}

// childrenOf makes sure that there are count child converters, and returns the slice for the result's Children.
func (n *nested) childrenOf(count int) []*Vector {
	for len(n.children) < count {
		n.children = append(n.children, &child{})
	}
	n.results = Resize(n.results, count)
	return n.results
}

// placeIn returns the index of a struct's field, or -1. It tries the likely index first, since the order of fields
// seldom changes.
func (n *nested) placeIn(t *schema.Type, name string, likely int) int {
	if likely < len(t.Fields) && t.Fields[likely].Name == name {
		return likely
	} else if n.placesOf != t {
		n.placesOf, n.places = t, make(map[string]int, len(t.Fields))
		for i, f := range t.Fields {
			n.places[f.Name] = i
		}
	}
	if place, ok := n.places[name]; ok {
		return place
	}
	return -1
}

func (c *Converter) parseLists(t *schema.Type) error {
	bracket, types := byte('['), ChildTypes(t)
	if t.Kind == schema.Map {
		bracket = '{'
	}
	n := c.parts()
	if err := c.splitLists(bracket); err != nil {
		return err
	}
	c.result.Offsets, c.result.Children = n.offsets, n.childrenOf(len(types))
	var fault *RowError
	for i := 0; i < c.from.Len && fault == nil; i++ {
		if !c.from.None(i) && (!c.opensWith(i, bracket) || t.Length > 0 && int(n.offsets[i+1]-n.offsets[i]) != t.Length) {
			fault = earlier(nil, c.misfit(i), "", nil)
		}
	}
	for i, part := range []*Member{&n.keys, &n.elements}[2-len(types):] {
		var err error
		c.result.Children[i], err = part.To(types[i])
		fault = earlier(fault, err, "", func(element int) int { return rowOfElement(n.offsets, element) })
	}
	return fault.orNil()
}

func rowOfElement(offsets []uint32, element int) int {
	after, _ := slices.BinarySearch(offsets, uint32(element)+1)
	return after - 1
}

func (c *Converter) parseStructs(t *schema.Type) error {
	members, err := c.Members(len(t.Fields))
	if err != nil {
		return err
	}
	var fault *RowError
	for i := 0; i < c.from.Len && fault == nil; i++ {
		if !c.from.None(i) && !c.opensWith(i, '{') {
			fault = earlier(nil, c.misfit(i), "", nil)
		}
	}
	n := c.nested
	c.result.Children = n.childrenOf(len(t.Fields))
	clear(c.result.Children)
	for i, m := range members {
		place := n.placeIn(t, m.Name, i)
		if place < 0 {
			lacking := fmt.Errorf("an object has a member %.80q, which its type lacks", m.Name)
			fault = earlier(fault, &RowError{Row: int(m.rows[0]), Err: lacking}, "", nil)
			continue
		}
		values, err := m.To(t.Fields[place].Type)
		if fault = earlier(fault, err, m.Name, func(i int) int { return int(m.rows[i]) }); fault == nil {
			c.result.Children[place] = n.children[place].spread(values, m.rows, c.from.Len)
		}
	}
	c.fillAbsentFields(t)
	return fault.orNil()
}

// spread returns a vector of n rows, in which the given rows have the values and the others are null.
func (c *child) spread(values *Vector, rows []uint32, n int) *Vector {
	if len(rows) == n {
		return values
	}
	c.indexes = Resize(c.indexes, n)
	for i := range c.indexes {
		c.indexes[i] = uint32(len(rows))
	}
	for i, row := range rows {
		c.indexes[row] = uint32(i)
	}
	c.dense.Take(withNull(values), c.indexes)
	return &c.dense
}

// withNull returns a converted vector with a null row added. It only appends to the slices, so v keeps its values.
func withNull(v *Vector) *Vector {
	longer := *v
	if StorageOf(v.Type) != InStructs {
		longer.AddNull()
		return &longer
	}
	longer.addKind(field.Null)
	longer.Children = make([]*Vector, len(v.Children))
	for i, child := range v.Children {
		longer.Children[i] = withNull(child)
	}
	return &longer
}

func (c *Converter) fillAbsentFields(t *schema.Type) {
	for i, v := range c.result.Children {
		if v == nil {
			c.result.Children[i] = &c.nested.children[i].dense
			c.result.Children[i].Fill(t.Fields[i].Type, field.Value{Kind: field.Null}, c.from.Len)
		}
	}
}

// earlier returns whichever of two errors is in the earlier row. err is nil or a *RowError. If rowOf is set, err comes
// from a child vector: rowOf maps its row to the parent's, and name, if any, is put before its message.
func earlier(fault *RowError, err error, name string, rowOf func(int) int) *RowError {
	other, ok := errors.AsType[*RowError](err)
	if !ok {
		return fault
	} else if rowOf != nil {
		other.Row = rowOf(other.Row)
	}
	if name != "" {
		other.Err = fmt.Errorf("%s: %w", field.Spell(name), other.Err)
	}
	if fault != nil && fault.Row <= other.Row {
		return fault
	}
	return other
}

func (e *RowError) orNil() error {
	if e == nil {
		return nil
	}
	return e
}
