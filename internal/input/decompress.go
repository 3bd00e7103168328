package input

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/quern-mr/quern/internal/plan"
)

// decompressors are chosen by a file's extension. Each reads all concatenated members.
var decompressors = map[string]func(io.Reader) (io.Reader, error){
	".gz":      func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
	".bz2":     func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }, //nolint:unparam // the others can fail
	".deflate": func(r io.Reader) (io.Reader, error) { return newZlibMembers(r) },
	".xz":      func(r io.Reader) (io.Reader, error) { return xz.NewReader(&wholeXZ{source: r}) },
	// With a concurrency of 1 it starts no goroutine, and needs no closing. The window is that of --long=31.
	".zst": func(r io.Reader) (io.Reader, error) {
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<31))
	},
}

func decompressor(f plan.File) func(io.Reader) (io.Reader, error) {
	if f.Size == 0 {
		return nil
	}
	return decompressors[strings.ToLower(filepath.Ext(f.Name))]
}

// Compressed says whether a file is read through a decompressor.
func Compressed(f plan.File) bool { return decompressor(f) != nil }

// zlibMembers reads one zlib stream after another, where the decoder alone would stop after the first.
type zlibMembers struct {
	source *bufio.Reader
	member io.Reader
}

func newZlibMembers(r io.Reader) (z *zlibMembers, err error) {
	z = &zlibMembers{source: bufio.NewReader(r)}
	z.member, err = zlib.NewReader(z.source)
	return z, err
}

func (z *zlibMembers) Read(p []byte) (int, error) {
	n, err := z.member.Read(p)
	if errors.Is(err, io.EOF) {
		if _, err = z.source.Peek(1); err == nil {
			err = z.member.(zlib.Resetter).Reset(z.source, nil)
		}
	}
	return n, err
}

// wholeXZ fails unless its source ends with an xz stream's footer, and perhaps padding.
// The decoder alone takes a file that is cut at the start of a block for a whole one.
type wholeXZ struct {
	source io.Reader
	tail   []byte // the last bytes before any zeros
	zeros  int
}

const xzFooter = 12 // a CRC-32 of the next six bytes, those, and "YZ"

func (x *wholeXZ) Read(p []byte) (int, error) {
	n, err := x.source.Read(p)
	if data := bytes.TrimRight(p[:n], "\x00"); len(data) > 0 {
		x.tail = append(append(x.tail, make([]byte, min(x.zeros, xzFooter))...), data[max(len(data)-xzFooter, 0):]...)
		x.tail, x.zeros = append(x.tail[:0], x.tail[max(len(x.tail)-xzFooter, 0):]...), n-len(data)
	} else {
		x.zeros += n
	}
	if errors.Is(err, io.EOF) && (len(x.tail) < xzFooter || string(x.tail[10:]) != "YZ" ||
		binary.LittleEndian.Uint32(x.tail) != crc32.ChecksumIEEE(x.tail[4:10])) {
		err = errors.New("xz: the file does not end with a footer")
	}
	return n, err
}
