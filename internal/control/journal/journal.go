// Package journal keeps on disk how a job was cut into tasks and which have finished.
// It does not judge whether their results are still good.
//
// A journal is a line with the format's version, then frames: a length (u32, little-endian),
// a CRC-32C (u32) of the length and the payload, and the payload. The payloads, joined, are a
// gob stream of one run and any number of entries, in the types of stored.go. A later entry for a task
// replaces an earlier one.
// Version 2 adds fields, and has a recipe where version 1 has two digests.
// Version 3 adds more fields, and what tasks read. Each read is stored once, with the first entry that has it.
//
// The index of the cache that --update keeps is a journal too: that of the run which succeeded.
//
// Objects cannot be appended to, so there the same bytes are cut, between frames, into a folder of
// numbered objects. The last that begins with the version's line starts the journal.
//
// Entries are not synced. Each names its files' checksums, which a resumed run verifies.
package journal

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/control/recipe"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/storage/store"
)

// Name is the journal's file in the work folder, and in the cache.
const Name = "journal"

const (
	headingStart = "quern journal, version "
	heading      = headingStart + "3\n"
	frameHeader  = 8
)

// ErrDamaged says that not even the start of a journal can be read.
var ErrDamaged = errors.New("the journal is damaged")

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	anyHeading = lazy.Regexp(`^` + headingStart + `([1-9][0-9]*)\n`)
)

// A Run is what was settled before the first task.
type Run struct {
	// Version is that of the journal which it was read from.
	Version int
	// Args and Dir repeat the command.
	Args []string
	Dir  string
	// Scratch has the scratch folders of this run and of those before it.
	Scratch  []string
	Layout   plan.Layout
	Settings plan.Settings
	// Cuts has, by stage, how the layout's splits were made.
	Cuts []Cut
	// AskedPartitions is the flag's value, or 0.
	AskedPartitions int
	// Limit is the flag's value, or 0.
	Limit int64
	// Programs are those of the stages, watched and not. They say what has changed, when a recipe's digest has.
	Programs []recipe.Program
	// Spares are results of earlier runs, for stages that have yet to be looked up.
	Spares []recipe.Filed
	// Checksums has, for an update, one for each segment of each stage that owns its input.
	Checksums [][]plan.Digest
	// Moved says, in the cache, where the entries' output files went.
	Moved []MovedFile
}

// A MovedFile has left the work folder, to which its Path is relative, and has Name in the output folder.
type MovedFile struct {
	plan.Written
	Name  string
	Stamp uint64
}

// A Cut says how an input was cut.
type Cut struct {
	// Rules is a digest of the options that it followed.
	Rules     uint64
	SplitSize int64
}

// A Writer appends to a journal, a moment after it is asked to.
type Writer struct {
	file    *writeBehind
	frames  bytes.Buffer
	encoder *gob.Encoder
	reads   readsWriter
}

// Create replaces the journal at path, in one step, with one that has the given entries.
func Create(s store.Store, path string, run Run, entries []recipe.Filed) (_ *Writer, err error) {
	w := &Writer{}
	w.encoder = gob.NewEncoder(&w.frames)
	w.frames.WriteString(heading)
	err = appendFrames(w, storeRun(run, w.reads.storeFiled))
	if err := errors.Join(err, appendFrames(w, each(entries, w.reads.storeFiled)...)); err != nil {
		return nil, err
	}
	if !s.Traits(path).Appends {
		w.file, err = startSeries(s, path, w.frames.Bytes())
	} else {
		w.file, err = startFile(s, path, w.frames.Bytes(), len(entries) > 0)
	}
	if err != nil {
		return nil, err
	}
	w.frames = bytes.Buffer{} // the layout may have been huge
	return w, nil
}

// startFile writes the start of a journal, which then takes the old one's place.
func startFile(s store.Store, path string, first []byte, keepsWork bool) (*writeBehind, error) {
	temp := path + ".new"
	if err := store.ReservePrivate(temp); err != nil { // it holds the command line
		return nil, err
	}
	file, err := s.Create(temp)
	if err != nil {
		return nil, err
	}
	send := func(frames []byte) error {
		_, err := file.Write(frames)
		return err
	}
	if err = send(first); err == nil && keepsWork { // a power cut must not swap old work for an empty file
		err = s.Sync(temp)
	}
	if err == nil {
		err = s.Rename(temp, path)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return (&writeBehind{send: send, close: file.Close}).start(), nil
}

// Remove deletes the journal at path, and any that was being made to replace it.
func Remove(s store.Store, path string) error {
	return errors.Join(s.Remove(path), s.Remove(path+".new"))
}

// Append adds entries. It fails if earlier ones could not be written.
func (w *Writer) Append(entries ...recipe.Filed) error {
	defer w.frames.Reset()
	if err := appendFrames(w, each(entries, w.reads.storeFiled)...); err != nil {
		return err
	}
	_, err := w.file.Write(w.frames.Bytes())
	return err
}

// Close writes what is left, and closes the file.
func (w *Writer) Close() error { return w.file.Close() }

func appendFrames[T storedRun | filed](w *Writer, values ...T) error {
	for _, value := range values {
		start := w.frames.Len()
		w.frames.Write(make([]byte, frameHeader))
		if err := w.encoder.Encode(value); err != nil {
			return err
		}
		frame := w.frames.Bytes()[start:]
		binary.LittleEndian.PutUint32(frame, uint32(len(frame)-frameHeader))
		binary.LittleEndian.PutUint32(frame[4:], checksum(frame))
	}
	return nil
}

func checksum(frame []byte) uint32 {
	return crc32.Update(crc32.Checksum(frame[:4], castagnoli), castagnoli, frame[frameHeader:])
}

// Read returns a journal's run and the last entry of each task. It stops at a torn or damaged frame.
func Read(s store.Store, path string) (Run, map[plan.TaskID]recipe.Filed, error) {
	load := store.Get
	if !s.Traits(path).Appends {
		load = joinSeries
	}
	data, err := load(s, path)
	if err != nil {
		return Run{}, nil, err
	}
	run, entries, err := parse(data)
	if err != nil {
		return Run{}, nil, fmt.Errorf("%s: %w", path, err)
	}
	return run, entries, nil
}

func parse(data []byte) (run Run, entries map[plan.TaskID]recipe.Filed, err error) {
	found := anyHeading().FindSubmatch(data)
	if found == nil {
		return run, nil, ErrDamaged
	}
	version := slices.Index([]string{"1", "2", "3"}, string(found[1])) + 1
	if version == 0 {
		return run, nil, errors.New("a later version of the program wrote it; use that, or add --fresh to discard its work")
	}
	frames, ok := data[len(found[0]):], true
	stream := bytes.NewBuffer(make([]byte, 0, len(frames)))
	for ok && len(frames) >= frameHeader {
		end := frameHeader + int64(binary.LittleEndian.Uint32(frames))
		if ok = end <= int64(len(frames)) && checksum(frames[:end]) == binary.LittleEndian.Uint32(frames[4:]); ok {
			stream.Write(frames[frameHeader:end])
			frames = frames[end:]
		}
	}
	decoder := gob.NewDecoder(stream)
	var first storedRun
	err = decoder.Decode(&first)
	var reads readsReader
	run = first.load(reads.loadFiled)
	entries = map[plan.TaskID]recipe.Filed{}
	for err == nil && stream.Len() > 0 {
		var f recipe.Filed
		if f, err = decodeEntry(decoder, version, &reads); err == nil && f.Result == nil {
			err = errors.New("an entry has no result")
		}
		entries[f.Task] = f
	}
	if err := errors.Join(err, reads.err); err != nil {
		return run, nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	run.Version = version
	return run, entries, nil
}

func decodeEntry(decoder *gob.Decoder, version int, reads *readsReader) (recipe.Filed, error) {
	if version > 1 {
		var f filed
		err := decoder.Decode(&f)
		return reads.loadFiled(f), err
	}
	var old filed1
	err := decoder.Decode(&old)
	made := storedRecipe{Input: digest{Lo: old.Recipe}, Program: old.Code}
	return filed{Task: old.Task, Recipe: made, Result: old.Result}.load(), err
}
