package jsonscan

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// A Selection says which members of an object, or elements of an array, are wanted.
// It may hold itself. Once it is made, any number of goroutines may share it.
type Selection struct {
	every    *Part
	members  map[string]*Part
	lengths  uint64    // bit n%64 is set if one of those has n bytes
	anyCase  []Member  // those that also match in another case, in order of preference
	elements []element // in order, and then one that no array reaches
	names    nameTable // for the assembly
}

// A Part is a wanted value.
type Part struct {
	ID     uint32     // for its tokens
	Inside *Selection // nil if nothing in it is wanted
}

// A Member is a wanted value with its name.
type Member struct {
	Name string
	Part
}

type element struct {
	index uint32
	part  Part
}

// SelectAll selects every member or element.
func SelectAll(inside *Selection) Selection {
	return Selection{every: &Part{Inside: inside}, names: anyName}
}

// EveryValue selects all values, at any depth.
var EveryValue = func() *Selection {
	all := new(Selection)
	*all = SelectAll(all)
	return all
}()

// SelectFields selects members as encoding/json does for a struct:
// by the exact name, or else the first whose name differs only in case.
func SelectFields(members []Member) Selection { return newSelection(members, members, nil) }

func newSelection(members, anyCase []Member, elements []element) Selection {
	byName, lengths := make(map[string]*Part, len(members)), uint64(0)
	for i, m := range members {
		byName[m.Name] = &members[i].Part
		lengths |= 1 << (len(m.Name) % 64)
	}
	slices.SortFunc(elements, func(a, b element) int { return cmp.Compare(a.index, b.index) })
	elements = append(elements, element{index: math.MaxUint32})
	return Selection{
		members: byName, lengths: lengths, anyCase: anyCase, elements: elements, names: newNameTable(members, anyCase),
	}
}

// member takes a decoded name. It returns nil if that is not wanted.
func (sel *Selection) member(name string) *Part {
	if sel.lengths>>(len(name)&63)&1 != 0 {
		if part := sel.members[name]; part != nil {
			return part
		}
	}
	for i := range sel.anyCase {
		if strings.EqualFold(sel.anyCase[i].Name, name) {
			return &sel.anyCase[i].Part
		}
	}
	return nil
}
