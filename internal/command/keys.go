package command

import (
	"strconv"
	"strings"

	"github.com/quern-mr/quern/internal/shuffle"
	"github.com/quern-mr/quern/internal/task"
)

// keysOf names the keys of a shuffle whose values are whole records, by the fields that they were made of:
// those to sort by, or else the record's key.
func (f fields) keysOf(a *task.Attempt, by []Field, grouped bool) shuffle.Keys {
	return shuffle.Keys{Grouped: grouped, Name: func(_, record []byte) string {
		s := f.newSplitter(a)
		s.load(string(record))
		order, err := s.newOrdering(by) // an error has failed the map tasks already
		if err != nil || len(by) == 0 {
			return strconv.Quote(s.key())
		}
		var names []string
		for _, place := range order.places {
			text, _ := s.field(place)
			names = append(names, strconv.Quote(text))
		}
		return strings.Join(names, ", ")
	}}
}
