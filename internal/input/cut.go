package input

import (
	"errors"
	"fmt"

	"github.com/quern-mr/quern/internal/plan"
)

const (
	// expansion is a guess at how much larger a compressed file's text is.
	expansion = 4
	// openCost is the bytes that could be read in the time that it takes to open a file.
	openCost = 1 << 10
	// maxNameBytes keeps a split of many small files within one message.
	maxNameBytes = 1 << 20
	// MaxSplits is the most map tasks that one input can have.
	MaxSplits = 10_000_000
)

// ErrTooManySplits says that an input is past MaxSplits.
var ErrTooManySplits = fmt.Errorf("the input would make more than %d tasks; give each more to do", MaxSplits)

// Weight estimates the bytes of text in some files.
func Weight(files ...plan.File) (total int64) {
	for _, f := range files {
		if Compressed(f) {
			f.Size *= expansion
		}
		total += f.Size
	}
	return total
}

// DefaultSplitSize follows from the input alone, never from the machine. A small input gets enough
// tasks for a machine's cores, a large one tasks that touch little memory, and a huge one not too many.
func DefaultSplitSize(files []plan.File) int64 {
	total := Weight(files...) + openCost*int64(len(files))
	const cores, many, least, handy, most = 16, 4096, 512 << 10, 64 << 20, 256 << 20
	return min(max(min(total/cores, handy), total/many, least), most)
}

// A Cutter makes splits.
type Cutter struct {
	Reader
	SplitSize int64
	// LinesPerTask, if set, cuts by records and not by size.
	LinesPerTask int64
}

// Cut cuts large files into pieces, and packs small ones together. It keeps their order.
func (c *Cutter) Cut(files []plan.File) ([]plan.Split, error) {
	var splits []plan.Split
	var room, nameRoom int64 // left in the last split
	for _, f := range files {
		starts, err := c.starts(f)
		if err != nil {
			return nil, err
		}
		weight, names := Weight(f)+openCost, int64(len(f.Name)+len(f.Path))
		packable := len(starts) == 0 && c.LinesPerTask == 0 && c.Source.Format != plan.Items
		if packable && weight <= room && names <= nameRoom {
			splits[len(splits)-1] = append(splits[len(splits)-1], plan.Whole(f))
			room, nameRoom = room-weight, nameRoom-names
			continue
		}
		segment := plan.Whole(f)
		for _, start := range starts {
			splits = append(splits, plan.Split{{File: f, Start: segment.Start, End: start}})
			segment.Start = start
		}
		if splits, room = append(splits, plan.Split{segment}), 0; packable {
			room, nameRoom = c.SplitSize-weight, maxNameBytes-names
		}
		if len(splits) > MaxSplits {
			return nil, ErrTooManySplits
		}
	}
	return splits, nil
}

// starts returns where each piece of a file starts, but for the first.
func (c *Cutter) starts(f plan.File) ([]int64, error) {
	switch {
	case !c.Source.Format.IsText():
		return nil, nil
	case c.LinesPerTask > 0:
		return c.scanStarts(f, func(records, _ int64) bool { return records == c.LinesPerTask })
	case f.Size <= c.SplitSize+c.SplitSize/8 || Compressed(f) || c.Source.Uncut:
		return nil, nil
	}
	if wide, err := c.isUTF16(f); wide || err != nil {
		return nil, err
	}
	pieces := (f.Size + c.SplitSize - 1) / c.SplitSize
	size := (f.Size + pieces - 1) / pieces
	if pieces > MaxSplits {
		return nil, ErrTooManySplits
	}
	if c.Source.Format == plan.CSV { // only reading from the top tells a quoted newline from another
		return c.scanStarts(f, func(_, bytes int64) bool { return bytes >= size })
	}
	var starts []int64
	for start := size; start < f.Size; start += size {
		starts = append(starts, start)
	}
	return starts, nil
}

func (c *Cutter) scanStarts(f plan.File, full func(records, bytes int64) bool) ([]int64, error) {
	var starts []int64
	var records, last int64
	err := c.Read(plan.Whole(f), func(b Block) error {
		for at := 0; at < len(b.Text); at = b.End(at) + 1 {
			if offset := b.Offset + int64(at); records > 0 && full(records, offset-last) {
				starts, records, last = append(starts, offset), 0, offset
			}
			records++
		}
		if len(starts) > MaxSplits {
			return ErrTooManySplits
		}
		return nil
	})
	return starts, err
}

func (c *Cutter) isUTF16(f plan.File) (bool, error) {
	stream, err := Open(c.Store, f)
	if err != nil {
		return false, err
	}
	var start [2]byte
	_, _, err = stream.fill(start[:])
	return isUTF16(start[:]), errors.Join(err, stream.Close())
}
