package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"syscall"

	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/store"
)

// A Stream is the contents of an input file, decompressed. Its errors name the file.
type Stream struct {
	info   plan.File
	file   store.File
	raw    *io.SectionReader
	reader io.Reader
}

// Open opens a file, which must still be as it was listed.
func Open(s store.Store, f plan.File) (*Stream, error) {
	file, err := s.Open(f.Path)
	if err != nil {
		return nil, blame(f, err)
	}
	stream := &Stream{info: f, file: file, raw: io.NewSectionReader(file, 0, math.MaxInt64)}
	stream.reader = stream.raw
	if decompress := decompressor(f); decompress != nil {
		if stream.reader, err = decompress(bufio.NewReaderSize(stream.raw, int(min(f.Size, 64<<10)))); err != nil {
			return nil, errors.Join(stream.Close(), blame(f, err))
		}
	}
	return stream, nil
}

func (s *Stream) Read(p []byte) (int, error) {
	n, err := s.reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // only the bare EOF is a proper end
		err = blame(s.info, err)
	}
	return n, err
}

// fill reads until p is full or the stream ends.
func (s *Stream) fill(p []byte) (n int, ended bool, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = s.Read(p[n:])
		n += more
	}
	if err == io.EOF { //nolint:errorlint // as in Read
		return n, true, nil
	}
	return n, false, err
}

// skip passes over n bytes, without reading them if it can.
func (s *Stream) skip(n int64) error {
	if s.reader == io.Reader(s.raw) {
		_, err := s.raw.Seek(n, io.SeekCurrent)
		return err
	}
	_, err := io.Copy(io.Discard, io.LimitReader(s, n))
	return err
}

// unread puts bytes back in front of the stream.
func (s *Stream) unread(p []byte) {
	s.reader = io.MultiReader(bytes.NewReader(bytes.Clone(p)), s.reader)
}

// Close fails if the file has changed since it was listed: what was read may be part old and part new.
func (s *Stream) Close() error {
	info, err := s.file.Stat()
	if err := errors.Join(err, s.file.Close()); err != nil {
		return blame(s.info, err)
	}
	if describe(s.info.Name, s.info.Path, info) != s.info {
		return changed(s.info)
	}
	return nil
}

// Unchanged fails unless a file is as it was listed.
func Unchanged(s store.Store, f plan.File) error {
	now, err := Describe(s, f.Name, f.Path)
	if err == nil && now != f {
		return changed(f)
	}
	return err
}

func changed(f plan.File) error {
	return bad(f, "it changed while the job was running", "run the job again once nothing writes to it")
}

// blame lets an error of the disk or the network be tried again, and no other.
func blame(f plan.File, err error) error {
	if errors.Is(err, store.ErrReplaced) {
		return changed(f)
	}
	if _, ok := errors.AsType[*fs.PathError](err); !ok {
		return bad(f, fmt.Sprintf("damaged or cut off: %v", err), "")
	}
	failure := &plan.Failure{Blame: plan.Machine, Message: inputError(f.Name, err).Error()}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EISDIR) {
		failure.Blame = plan.Permanent
	}
	return failure
}

func bad(f plan.File, cause, hint string) error {
	return &plan.Failure{Blame: plan.Permanent, Message: fmt.Sprintf("input %s: %s", f.Name, cause), Hint: hint}
}
