package shuffle

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// A shuffle file holds one sorted run for each partition. Numbers are little-endian, and
// each piece ends with the CRC-32C of the bytes before it in that piece.
//
//	blocks  stored size u32, raw size u32, records (S2-compressed if the sizes differ), CRC
//	fences  for each block of a ranged file: offset uvarint, length uvarint, separator; one CRC
//	index   for each partition: start u64, end u64, largest raw block u32, CRC
//	footer  magic, version u32, partitions u32, start of fences u64, CRC
//
// A ranged file has one run. A separator is at most its block's first key and at least the
// keys before it, all cut to maxBound bytes; so a reader can go straight to a range of keys.
const (
	magic   = "QUERNSHF"
	version = 1

	checksumBytes = 4
	blockHeader   = 8
	indexEntry    = 20 + checksumBytes
	footerBytes   = len(magic) + 16 + checksumBytes

	// A block ends with the first record that takes it past blockSize. It is small,
	// so that the current blocks of all runs in a merge stay in cache.
	blockSize = 16 << 10
	// MaxRecord is the most bytes that a key and its value can have together.
	MaxRecord = 1 << 30
	maxBlock  = blockSize + maxRecordHeader + MaxRecord
	maxBound  = 1 << 10
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	errChecksum  = errors.New("wrong checksum")
	errMalformed = errors.New("malformed")
)

// appendChecksum closes the piece data[start:].
func appendChecksum(data []byte, start int) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data[start:], castagnoli))
}

// checked returns a piece without its checksum.
func checked(piece []byte) ([]byte, error) {
	n := len(piece) - checksumBytes
	if n < 0 || crc32.Checksum(piece[:n], castagnoli) != binary.LittleEndian.Uint32(piece[n:]) {
		return nil, errChecksum
	}
	return piece[:n], nil
}

func bounded(key []byte) []byte { return key[:min(len(key), maxBound)] }
