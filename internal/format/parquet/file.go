// Package parquet reads Parquet files as batches of vectors, and writes such batches as Parquet.
// It knows nothing of tasks or of where a file is kept.
//
// The schema's elements are parquet-go's. Pages are decoded here, a little at a time, because the libraries
// hold each page whole and allocate whatever size a file declares.
package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"sync/atomic"
	"weak"

	"github.com/quern-mr/quern/internal/column/schema"
	"github.com/quern-mr/quern/internal/storage/input"
)

// Magic is how a file starts and ends.
const Magic = "PAR1"

const (
	// MaxFooter is the limit on the size of a file's metadata.
	MaxFooter = 256 << 20
	tailSize  = 128 << 10 // holds most footers, and costs S3 no more than a smaller request
)

var errEncrypted = errors.New("the Parquet file is encrypted; decrypt it with the program that wrote it")

func damaged(format string, details ...any) error {
	return fmt.Errorf("the Parquet file is damaged: "+format, details...)
}

// A File may be read by several goroutines at once.
type File struct {
	r io.ReaderAt
	*contents
}

// contents are what is parsed from a file's size and footer. They do not depend on the reader, and so can be cached.
type contents struct {
	size   int64
	footer []byte

	root   *node
	groups []input.RowGroup
	chunks [][]chunk // by row group and leaf

	ordered    []bool // for each leaf, true if its statistics use the order of its type
	onlySigned bool   // the writer is one of signedWriters
}

// lastOpened saves a worker from parsing the same footer for each split of a file. It is weak, so it keeps no memory in
// use.
var lastOpened atomic.Pointer[weak.Pointer[contents]]

// Open reads a file's footer, with one ReadAt or, if it is large, two.
func Open(r io.ReaderAt, size int64) (*File, error) {
	data, err := readFooter(r, size)
	if err != nil {
		return nil, err
	}
	if last := lastOpened.Load(); last != nil {
		if c := last.Value(); c != nil && c.size == size && bytes.Equal(c.footer, data) {
			return &File{r, c}, nil
		}
	}
	c, err := parseContents(data, size)
	if err != nil {
		return nil, err
	}
	lastOpened.Store(new(weak.Make(c)))
	return &File{r, c}, nil
}

func parseContents(data []byte, size int64) (*contents, error) {
	meta, err := parseFooter(data)
	if err != nil {
		return nil, err
	}
	onlySigned := signedWriters().MatchString(meta.createdBy)
	f := &contents{size: size, footer: data, ordered: meta.ordered, onlySigned: onlySigned}
	if f.root, err = meta.tree(); err != nil {
		return nil, err
	}
	for i, g := range meta.groups {
		if err := f.addGroup(g.rows, g.chunks, size-int64(len(data))); err != nil {
			return nil, fmt.Errorf("row group %d: %w", i, err)
		}
	}
	return f, nil
}

func readFooter(r io.ReaderAt, size int64) ([]byte, error) {
	const trailer = 4 + len(Magic)
	if size < int64(len(Magic)+trailer) {
		return nil, damaged("it has only %d bytes", size)
	}
	tail := make([]byte, min(size, tailSize))
	if err := readAt(r, tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	tail, end := tail[:len(tail)-trailer], tail[len(tail)-trailer:]
	length := int64(binary.LittleEndian.Uint32(end))
	switch magic := string(end[4:]); {
	case magic == "PARE":
		return nil, errEncrypted
	case magic != Magic:
		return nil, damaged("it does not end with %s, so it may have been cut short", Magic)
	case length > size-int64(len(Magic)+trailer):
		return nil, damaged("its footer claims %d bytes of %d", length, size)
	case length > MaxFooter:
		return nil, fmt.Errorf("the Parquet footer has %d bytes, which is past the limit of %d MiB", length, MaxFooter>>20)
	case length <= int64(len(tail)):
		return tail[len(tail)-int(length):], nil
	}
	data := make([]byte, length)
	rest := len(data) - len(tail)
	copy(data[rest:], tail)
	return data, readAt(r, data[:rest], size-int64(trailer)-length)
}

func readAt(r io.ReaderAt, dst []byte, offset int64) error {
	if _, err := io.ReadFull(io.NewSectionReader(r, offset, int64(len(dst))), dst); err != nil {
		return fmt.Errorf("reading the Parquet footer: %w", err)
	}
	return nil
}

func (f *contents) addGroup(rows int64, chunks []chunk, end int64) error {
	g := input.RowGroup{Rows: rows, Offset: int64(len(Magic))}
	if n := len(f.groups); n > 0 {
		last := f.groups[n-1]
		g.FirstRow, g.Offset = last.FirstRow+last.Rows, last.Offset+last.Bytes
	}
	if rows < 0 || rows > math.MaxInt64-g.FirstRow || len(chunks) != len(f.root.leaves) {
		return damaged("it claims %d rows, and %d columns of %d", rows, len(chunks), len(f.root.leaves))
	}
	for i, leaf := range f.root.leaves {
		c := &chunks[i]
		switch {
		case len(c.otherFile) > 0:
			return fmt.Errorf("this is only an index of other Parquet files, such as %q; read those", c.otherFile)
		case rows == 0:
			continue
		case c.offset() < int64(len(Magic)) || c.bytes <= 0 || c.bytes > end-c.offset():
			return damaged("column %s lies outside it", leaf.path())
		case c.slots < rows || leaf.depth == 0 && c.slots != rows:
			return damaged("column %s has %d values for %d rows", leaf.path(), c.slots, rows)
		case i == 0 || c.offset() < g.Offset:
			g.Offset = c.offset()
		}
		g.Bytes += c.bytes
	}
	f.groups, f.chunks = append(f.groups, g), append(f.chunks, chunks)
	return nil
}

// Type returns the struct that has the file's columns and its metadata. The caller must not change it.
func (f *File) Type() *schema.Type { return f.root.typ }

// RowGroups returns the row groups in the order of their rows. The caller must not change them.
func (f *File) RowGroups() []input.RowGroup { return f.groups }
