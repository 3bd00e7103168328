package output

import (
	"io"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// Extensions has the ending of part files for each kind of compression.
var Extensions = map[string]string{"": "", "gzip": ".gz", "zstd": ".zst", "bzip2": ".bz2", "deflate": ".deflate"}

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

func newCompressor(kind string) (compressor, error) {
	switch kind {
	case "zstd":
		return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true), zstd.WithWindowSize(1<<20))
	case "bzip2":
		w, err := bzip2.NewWriter(nil, nil)
		return bzip2Writer{w}, err
	case "deflate":
		return zlib.NewWriter(nil), nil
	}
	return gzip.NewWriter(nil), nil
}

type bzip2Writer struct{ *bzip2.Writer }

func (w bzip2Writer) Reset(to io.Writer) { _ = w.Writer.Reset(to) } // it has no way to fail
