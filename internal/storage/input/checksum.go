package input

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"sync"

	"github.com/quern-mr/quern/internal/format"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/format/compression"
	"github.com/quern-mr/quern/internal/storage/store"
)

var checksumBuffers = sync.Pool{New: func() any { return new([format.ChunkSize]byte) }}

// Checksums returns, for each piece of a local file, a digest of the bytes on which its records depend. In plain text
// those bytes end with the piece's last record, so the digest stays the same when the file grows.
func (r *Reader) Checksums(pieces []plan.Segment) ([]plan.Digest, error) {
	digests := make([]plan.Digest, len(pieces))
	err := withFile(r.Store, pieces[0].File, func(file openFile) error {
		plain, err := false, file.awaitStableStamp()
		if len(pieces) > 1 && err == nil {
			plain, err = r.isPlainText(file)
		}
		if err != nil {
			return err
		}
		buffer := checksumBuffers.Get().(*[format.ChunkSize]byte)
		defer checksumBuffers.Put(buffer)
		var hash xxh3.Hasher
		var hashed int64
		for i, piece := range pieces {
			end, header := int64(plan.EndOfFile), plan.Header{}
			if plain && !piece.EndsFile() {
				if end, header, err = r.firstRecord(piece.File, piece.End); err != nil {
					return err
				}
			}
			n, err := io.CopyBuffer(&hash, io.NewSectionReader(file.stored().section, hashed, end-hashed), buffer[:])
			hashed += n
			if err != nil {
				return blame(piece.File.Name, err)
			}
			digests[i] = plan.Preimage(nil).And(plan.Digest(hash.Sum128())).Text(header.Text, header.Delimiter).Digest()
		}
		return nil
	})
	return digests, err
}

// IsPlainFile is false of an item that is no file, or that this user cannot read.
func IsPlainFile(source plan.Source, f plan.File) bool {
	if source.Format != plan.Items {
		return true
	}
	info, err := os.Stat(f.Path)
	return err == nil && info.Mode().IsRegular() && unix.Access(f.Path, unix.R_OK) == nil
}

// awaitStableStamp waits until any write to the file would change its stamp, so that the stamp vouches for the bytes
// that are read next. It refuses a file that is longer than its size says, as those of /proc are.
func (f openFile) awaitStableStamp() error {
	info, err := f.handle.Stat()
	if err != nil {
		return blame(f.listed.Name, err)
	} else if info.Size() != f.listed.Size {
		return nil // its stamp has changed already
	}
	store.AwaitTick(info)
	if n, _ := f.handle.ReadAt(make([]byte, 1), f.listed.Size); n == 0 { // any error comes again when it is read
		return nil
	}
	if info, err = f.handle.Stat(); err == nil && info.Size() == f.listed.Size {
		return format.Misfit(f.listed.Name, "it is longer than its size says, so --update cannot tell when it changes",
			"copy it, or pipe it in")
	}
	return err
}

// isPlainText is true if the offsets of a file's records are those of its bytes.
func (r *Reader) isPlainText(file openFile) (bool, error) {
	found, stored, err := r.identifyUncompressed(file)
	return stored && found.archive == nil && !found.utf16 && !r.isParquet(found) && r.Source.Format.HasRecords(), err
}

// firstRecord returns where the first record at or after a cut starts, or EndOfFile, and the file's header.
func (r *Reader) firstRecord(f plan.File, cut int64) (start int64, header plan.Header, err error) {
	reader := r.another()
	start = plan.EndOfFile
	err = reader.Read(plan.Segment{File: f, Start: cut, End: plan.EndOfFile}, func(b format.Block) error {
		start, header = b.OffsetAt(0), b.From.Header
		return errNextFile
	})
	if fault, ok := errors.AsType[*plan.Failure](err); ok && fault.File != "" { // the next piece's task will say so
		return plan.EndOfFile, header, nil
	}
	return start, header, err
}

// WholeRecords returns how many bytes of a file that has grown were whole records when it was cut into pieces.
func (r *Reader) WholeRecords(pieces []plan.Segment) (size int64, err error) {
	listed := pieces[0].File
	now, err := Describe(r.Store, listed.Name, listed.Path)
	if err != nil {
		return 0, err
	}
	now.MayGrow = true
	err = withFile(r.Store, now, func(file openFile) error {
		if plain, err := r.isPlainText(file); err != nil || plain {
			return err
		}
		return Changed(listed.Name)
	})
	// A record is known to be whole only if another starts after it. So the search may have to go back to an earlier
	// piece.
	reader := r.another()
	for i := len(pieces) - 1; i >= 0 && size == 0 && err == nil; i-- {
		passed := false
		err = reader.Read(plan.Segment{File: now, Start: pieces[i].Start, End: plan.EndOfFile}, func(b format.Block) error {
			for at := 0; at < len(b.Text); at = b.End(at) + 1 {
				if passed = b.OffsetAt(at) > listed.Size; passed {
					return errNextFile
				}
				size = b.OffsetAt(at)
			}
			return nil
		})
		if fault, ok := errors.AsType[*plan.Failure](err); ok && fault.File != "" && !passed { // it still ends in mid-record
			err = nil
		}
	}
	return size, err
}

// Naming returns a text that changes whenever a file's name or folder would change how its bytes are read. Recipes hold
// it, so that a renamed file keeps its work if it is read as before.
func (r *Reader) Naming(f plan.File) (string, error) {
	const noText = "\x00\x00\x00\x00"
	if r.Source.Format == plan.Items {
		return f.Name, nil
	}
	var naming strings.Builder
	naming.WriteString(f.Folders)
	for _, kind := range []*compression.Kind{compression.ByName(f.Name), compression.Detect(f.Name, []byte(noText))} {
		naming.WriteByte(' ')
		if kind != nil {
			naming.WriteString(kind.Extension)
		}
	}
	if findArchive(f.Name, []byte(noText)) != nil || findContainer(f.Name, []byte(noText)) != nil ||
		isOfficeDocument(f.Name, nil) {
		naming.WriteString(path.Ext(f.Name))
	}
	if r.Source.Format == plan.Detect || r.Source.Format.IsTable() {
		naming.WriteString(knownEnding(f.Name))
	}
	if !r.Source.Format.IsTable() && r.Source.Format != plan.Detect || !anyPart().MatchString(path.Base(f.Path)) {
		return naming.String(), nil
	}
	from, err := r.firstOrigin(f) // its result may say what its header is
	if from != nil {
		fmt.Fprint(&naming, from.Header)
	}
	return naming.String(), err
}
