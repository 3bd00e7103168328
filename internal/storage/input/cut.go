package input

import (
	"errors"
	"fmt"
	"math"
	"path"
	"sync"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/format"
	"github.com/quern-mr/quern/internal/format/formats"
)

const (
	// expansion is a guess at how much larger a compressed file's text is.
	expansion = 4
	// openCost is the bytes that could be read in the time that it takes to open a file.
	openCost = 1 << 10
	// maxNameBytes keeps a split of many small files within one message.
	maxNameBytes = 1 << 20
	// The size that is chosen for a split is within these bounds. A small input gets fewSplits.
	leastSplit, mostSplit = 512 << 10, 256 << 20
	fewSplits             = 16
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

// DefaultSplitSize depends on the input alone, never on the machine. A small input gets enough tasks for a machine's
// cores, a large one gets tasks that touch little memory, and a huge one does not get too many. Stable splits of a
// large input are down to half the size, so that less runs again when one file changes. Halving them for 200 MB of
// input started twice as many commands, and made the first update 40% slower than a plain run.
func DefaultSplitSize(files []plan.File, stable bool) int64 {
	const many, handy = 4096, 64 << 20
	total := Weight(files...) + openCost*int64(len(files))
	size := total / fewSplits
	if stable {
		size = min(size, max(size/2, handy/2))
	}
	return min(max(min(size, handy), total/many, leastSplit), mostSplit)
}

// A Cutter makes splits.
type Cutter struct {
	Reader
	SplitSize int64
	// LinesPerTask, if set, cuts by records and not by size.
	LinesPerTask int64
	// Stable keeps most cuts where they are when a file grows, comes or goes. The splits are then less even.
	Stable bool
	// Relative has, if Stable is set, each file's name below the arguments. Files are packed by those names, so that the
	// splits stay the same if the input is moved.
	Relative []string
	// Separate gives no split more than one file.
	Separate bool
	// Known, if set, returns the pieces of a file that was cut in the same way before, or nil.
	Known func(plan.File) []plan.Segment
	// Total is the weight of all the source's files.
	Total int64

	decoding *sync.Mutex // one file at a time, since a window may take 2 GiB
}

// Cut cuts large files into pieces, and packs small ones together. It keeps their order.
func (c *Cutter) Cut(files []plan.File) ([]plan.Split, error) {
	var splits []plan.Split
	var room, nameRoom int64 // left in the last split
	all, err := c.piecesOfEach(files)
	if err != nil {
		return nil, err
	}
	for i, f := range files {
		weight, names := Weight(f)+openCost, int64(len(f.Name)+len(f.Path))
		packable := len(all[i]) == 1 && c.packs(f, weight)
		if packable && weight <= room && names <= nameRoom {
			splits[len(splits)-1] = append(splits[len(splits)-1], plan.Whole(f))
		} else {
			for _, piece := range all[i] {
				splits = append(splits, plan.Split{piece})
			}
			room, nameRoom = c.SplitSize, maxNameBytes
			if c.Stable {
				room += min(room, plan.EndOfFile-room) // a name should end the pack first
			}
		}
		room, nameRoom = room-weight, nameRoom-names
		if !packable || c.endsPack(i, f, weight) {
			room = 0
		}
		if len(splits) > MaxSplits {
			return nil, ErrTooManySplits
		}
	}
	return splits, nil
}

// packs is true of a file that may share a split with others. With Stable, the parts of a result may not: they are
// renumbered when one comes or goes, so their names could not keep the packs stable.
func (c *Cutter) packs(f plan.File, weight int64) bool {
	return c.LinesPerTask == 0 && !c.Separate && c.Source.Format != plan.Items &&
		(!c.Stable || weight < c.SplitSize && !anyPart().MatchString(path.Base(f.Name)))
}

var anyPart = lazy.Regexp(`^part-[0-9]+(\.|$)`)

// endsPack is true if a stable split ends after a file. A hash of the name decides, with a chance that makes splits of
// SplitSize on average, so that adding a file moves no other cut.
func (c *Cutter) endsPack(index int, f plan.File, weight int64) bool {
	if !c.Stable {
		return false
	}
	name := f.Name
	if c.Relative != nil {
		name = c.Relative[index]
	}
	share := max(float64(weight)/float64(c.SplitSize), 4*float64(len(name))/maxNameBytes)
	return float64(plan.DigestOf(name)) < share*math.MaxUint64
}

// pieces cuts one file. It opens the file only if that is large enough to be cut.
func (c *Cutter) pieces(f plan.File) (pieces []plan.Segment, err error) {
	if c.Known != nil {
		if pieces = c.Known(f); pieces != nil {
			return pieces, nil
		}
	}
	pieces, weight := []plan.Segment{plan.Whole(f)}, Weight(f)
	switch {
	case !c.Source.Format.HasRecords():
		return pieces, nil
	case c.LinesPerTask > 0:
		pieces, err = c.cutByReading(f, func(records, _ int64) bool { return records == c.LinesPerTask })
		if errors.Is(err, errColumnar) {
			return c.cutParquetByRows(f)
		} else if err != nil {
			return nil, err
		}
		return c.streamIfCompressed(pieces)
	case weight <= c.SplitSize || !c.Stable && weight-c.SplitSize <= c.SplitSize/8 || c.Source.Uncut:
		return pieces, nil
	}
	count := (weight + c.SplitSize - 1) / c.SplitSize
	if count > MaxSplits {
		return nil, ErrTooManySplits
	}
	size := (f.Size + count - 1) / count
	if c.Stable {
		size = max(c.SplitSize/(weight/f.Size), 1)
	}
	err = withFile(c.Store, f, func(file openFile) error {
		found, stored, err := c.identifyUncompressed(file)
		if stored {
			err = c.refuse(found)
		}
		switch {
		case err != nil || found.utf16: // no offset in its text can be reached but from the top
		case !stored:
			pieces, err = c.cutCompressed(file, size)
		case found.archive != nil:
			pieces, err = c.cutArchive(f, found)
		case c.isParquet(found):
			pieces, err = c.cutParquet(f, found, size)
		default:
			pieces, err = c.cutText(f, found, size)
		}
		return err
	})
	return pieces, err
}

// cutText cuts at even steps, if a reader that starts anywhere can find the next record. Otherwise it reads the file to
// find where records start.
func (c *Cutter) cutText(f plan.File, found content, size int64) ([]plan.Segment, error) {
	from := &format.Origin{Format: c.Source.Format}
	if from.Format == plan.JSON || judgesEach(c.Source) {
		err := c.readContent(found, plan.Whole(f), func(b format.Block) error {
			from = b.From
			return errNextFile
		})
		if err != nil {
			return nil, err
		}
	}
	if from.Format == plan.CSV {
		return c.cutRows(f, size)
	}
	if formats.Of(from.Format).Enter == nil || from.Spans {
		return c.cutByReading(f, func(_, bytes int64) bool { return bytes >= size })
	}
	pieces := []plan.Segment{plan.Whole(f)}
	for start := size; start < f.Size; start += size {
		pieces = cutAt(pieces, start)
	}
	return pieces, nil
}

// cutAt cuts the last piece in two, at an offset in its text.
func cutAt(pieces []plan.Segment, offset int64) []plan.Segment {
	last := &pieces[len(pieces)-1]
	rest := *last
	last.End, rest.Start = offset, offset
	return append(pieces, rest)
}

// cutBefore starts a new piece at the member of an archive that has a place.
func cutBefore(pieces []plan.Segment, place int64) []plan.Segment {
	for i := len(pieces) - 1; i >= 0 && pieces[i].Members.To == 0; i-- {
		pieces[i].Members.To = place
	}
	rest := plan.Whole(pieces[0].File)
	rest.Members.From = place
	return append(pieces, rest)
}

// cutArchive cuts between members, which it packs as it would files.
func (c *Cutter) cutArchive(f plan.File, archive content) ([]plan.Segment, error) {
	pieces, room := []plan.Segment{plan.Whole(f)}, c.SplitSize
	err := archive.eachMember(plan.Members{}, func(m member) error {
		weight := Weight(plan.File{Name: m.name, Size: min(m.size, c.SplitSize)}) + openCost
		if weight > room && room < c.SplitSize {
			pieces, room = cutBefore(pieces, m.place), c.SplitSize
		}
		pieces[len(pieces)-1].Members.Bytes += m.stored
		room -= weight
		return nil
	})
	return pieces, err
}

var errColumnar = errors.New("the file is cut by its footer")

// cutByReading reads a whole file. It starts a new piece whenever full says so, and at each member of an archive.
func (c *Cutter) cutByReading(f plan.File, full func(records, bytes int64) bool) ([]plan.Segment, error) {
	pieces := []plan.Segment{plan.Whole(f)}
	var from *format.Origin
	var records int64
	err := c.Read(plan.Whole(f), func(b format.Block) error {
		if from != nil && b.From != from {
			pieces, records = cutBefore(pieces, b.From.Segment.Members.From), 0
		}
		if from = b.From; from.Format == plan.Parquet {
			return errColumnar
		}
		for at := 0; at < len(b.Text) && !b.Untouched; at = b.End(at) + 1 {
			if offset := b.OffsetAt(at); records > 0 && full(records, offset-pieces[len(pieces)-1].Start) {
				pieces, records = cutAt(pieces, offset), 0
			}
			records++
		}
		if len(pieces) > MaxSplits {
			return ErrTooManySplits
		}
		return nil
	})
	return pieces, err
}
