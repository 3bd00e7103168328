package shuffle

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/simd"
	"github.com/quern-mr/quern/internal/store"
)

// writeSize is large enough to make system calls cheap, and small enough to stay in cache.
const writeSize = 256 << 10

var writeBuffers = sync.Pool{New: func() any { return new([writeSize + 2*blockSize]byte) }}

// A fileWriter makes a shuffle file from sorted records. Its first error stays in err.
type fileWriter struct {
	space   Workspace
	folder  Folder   // if set, equal keys become one record
	sampler *sampler // if set, the file is ranged

	file    *store.Writer
	out     []byte // sealed blocks, then the open one
	written int64
	err     error

	block            int // where the open block starts in out
	last, key, value int // where its last record and that record's parts do; last is 0 if it has none
	folding          bool
	scratch          []byte
	records          int64

	runStart int64
	largest  int
	index    []byte
	fences   []byte
	previous []byte // the last key of the last sealed block
}

// writeFile makes a file of the runs that fill adds, each closed by endRun.
func writeFile(w *fileWriter, path string, fill func() error) (result plan.ShuffleFile, err error) {
	if w.file, err = store.NewWriter(w.space.Store, path); err != nil {
		return result, err
	}
	pooled := writeBuffers.Get().(*[writeSize + 2*blockSize]byte)
	defer func() { // fill runs the user's combiner, which may panic
		writeBuffers.Put(pooled)
		var closeErr error
		result.Written, closeErr = w.file.Close()
		err = errors.Join(err, closeErr)
	}()
	w.out = pooled[:blockHeader]
	if err := fill(); err != nil {
		return result, err
	}
	w.writeFooter()
	result.Records = w.records
	if w.sampler != nil {
		result.Samples = w.sampler.keys
	}
	return result, w.err
}

// add appends the stored record data[start:end], whose parts start at key and value.
func (w *fileWriter) add(data []byte, start, key, value, end int) {
	if w.folder != nil && w.last != 0 {
		if bytes.Equal(data[key:value], w.out[w.key:w.value]) {
			w.fold(data[value:end])
			return
		}
		if w.folding {
			w.settle()
		}
	}
	if len(w.out)-w.block >= blockSize {
		w.seal()
	}
	if w.sampler != nil {
		w.sampler.see(w.records, data[key:value])
	}
	w.records++
	at := len(w.out)
	w.last, w.key, w.value = at, at+key-start, at+value-start
	if end-start <= slack && at+slack <= cap(w.out) {
		to, from := (*[slack]byte)(w.out[at:at+slack]), (*[slack]byte)(data[start:start+slack])
		*(*[16]byte)(to[:]), *(*[16]byte)(to[16:]) = [16]byte(from[:]), [16]byte(from[16:]) // any more at once is a call
		w.out = w.out[:at+end-start]
	} else {
		w.out = append(w.out, data[start:end]...)
	}
}

// addLarge appends the only record of a run, with one copy and no room to spare.
func (w *fileWriter) addLarge(key string, value []byte) {
	w.last = len(w.out)
	w.out = appendRecord(slices.Grow(w.out, maxRecordHeader+len(key)+len(value)+blockFrame), key, value)
	w.records++
}

func (w *fileWriter) fold(value []byte) {
	if !w.folding {
		w.folder.Start(w.out[w.value:])
		w.folding = true
	}
	w.folder.Add(value)
}

// settle gives the last record the value that has been folded for its key.
func (w *fileWriter) settle() {
	keyLen := w.value - w.key
	w.scratch = w.folder.Append(append(w.scratch[:0], w.out[w.key:w.value]...))
	if len(w.scratch) > MaxRecord {
		w.err = tooLarge(len(w.scratch))
	}
	w.out = appendRecord(w.out[:w.last], simd.String(w.scratch[:keyLen]), w.scratch[keyLen:])
	w.key, w.value, _ = parseRecord(w.out, w.last)
	w.folding = false
}

// seal closes the open block and opens another.
func (w *fileWriter) seal() {
	body := w.block + blockHeader
	raw := len(w.out) - body
	w.largest = max(w.largest, raw)
	if w.sampler != nil {
		w.addFence(body)
	}
	if w.space.Compress && raw < 2*blockSize { // a huge record is not worth a second copy in memory
		w.scratch = s2.Encode(slices.Grow(w.scratch[:0], s2.MaxEncodedLen(raw)), w.out[body:])
		if len(w.scratch) < raw {
			w.out = append(w.out[:body], w.scratch...)
		}
	}
	binary.LittleEndian.PutUint32(w.out[w.block:], uint32(len(w.out)-body))
	binary.LittleEndian.PutUint32(w.out[w.block+4:], uint32(raw))
	w.out = appendChecksum(w.out, w.block)
	if len(w.out) >= writeSize {
		w.flush()
	}
	w.block, w.last = len(w.out), 0
	w.out = append(w.out, make([]byte, blockHeader)...)
}

func (w *fileWriter) addFence(body int) {
	key, value, _ := parseRecord(w.out, body)
	first := bounded(w.out[key:value])
	separator := first[:min(len(first), commonPrefix(w.previous, first)+1)]
	w.fences = binary.AppendUvarint(w.fences, uint64(w.offset()))
	w.fences = append(binary.AppendUvarint(w.fences, uint64(len(separator))), separator...)
	w.previous = append(w.previous[:0], bounded(w.out[w.key:w.value])...)
}

// offset is where the open block starts in the file.
func (w *fileWriter) offset() int64 { return w.written + int64(w.block) }

func (w *fileWriter) endRun() {
	if w.folding {
		w.settle()
	}
	if w.last != 0 {
		w.seal()
	}
	at := len(w.index)
	w.index = binary.LittleEndian.AppendUint64(w.index, uint64(w.runStart))
	w.index = binary.LittleEndian.AppendUint64(w.index, uint64(w.offset()))
	w.index = appendChecksum(binary.LittleEndian.AppendUint32(w.index, uint32(w.largest)), at)
	w.runStart, w.largest = w.offset(), 0
}

func (w *fileWriter) writeFooter() {
	w.out = appendChecksum(append(w.out[:w.block], w.fences...), w.block)
	w.out = append(w.out, w.index...)
	at := len(w.out)
	w.out = binary.LittleEndian.AppendUint32(append(w.out, magic...), version)
	w.out = binary.LittleEndian.AppendUint32(w.out, uint32(len(w.index)/indexEntry))
	w.out = appendChecksum(binary.LittleEndian.AppendUint64(w.out, uint64(w.offset())), at)
	w.flush()
}

func (w *fileWriter) flush() {
	if w.err == nil {
		_, w.err = w.file.Write(w.out)
	}
	if w.err == nil {
		w.err = w.space.Pulse()
	}
	w.written += int64(len(w.out))
	w.out = w.out[:0]
}

func tooLarge(size int) error {
	return &plan.Failure{
		Blame:   plan.Permanent,
		Message: fmt.Sprintf("a key and its value take %d bytes; the limit is 1 GiB", size),
	}
}
