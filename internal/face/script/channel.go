// Package script is the face for a job that an interpreter runs, such as Python. The script describes a graph of
// stages, and runs their functions on batches of records. The engine does the rest. docs/protocol.md describes the
// frames that the two exchange.
package script

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/quern-mr/quern/internal/exec/large"
	"github.com/quern-mr/quern/internal/exec/process"
)

// Protocol is the version of the protocol, which the script's library must share.
const Protocol = 2

// storedForms are the versions of the formats of cells and parts. They are among the settings of every stage, so a
// change to one discards the work that users have kept.
var storedForms = []string{"protocol 1", "steps 1"}

// maxFrame has room for the largest record, and for the records before it in its frame.
const maxFrame = 1<<30 + 1<<26

// A payload of a size between these crosses in the shared file. In a pipe it would go a little at a time, and each
// side would have to wake the other many times.
const leastShared, mostShared = 64 << 10, 8 << 20

// inSharedFile is set in the length of such a frame. The offset of its payload (u32) follows in the payload's place.
const inSharedFile = 1 << 31

// A kind is the first byte of a frame, which says what the frame holds.
type kind byte

// The frames that the engine sends.
const (
	describeFrame      kind = 'A'
	setupFrame         kind = 'U'
	startFrame         kind = 'S'
	linesFrame         kind = 'L'
	jsonFrame          kind = 'J'
	jsonWithTextsFrame kind = 'T'
	rowsFrame          kind = 'R'
	batchFrame         kind = 'B'
	fileFrame          kind = 'N'
	cellsFrame         kind = 'C'
	endFrame           kind = 'E'
	abandonFrame       kind = 'X'
	positionsFrame     kind = 'P'
	collectFrame       kind = 'K'
	finishedFrame      kind = 'Z'
)

// The frames that the script sends.
const (
	helloFrame        kind = 'h'
	descriptionFrame  kind = 'g'
	readyFrame        kind = 'r'
	outputFrame       kind = 'o'
	outputRowsFrame   kind = 't'
	outputBatchFrame  kind = 'a'
	unchangedFrame    kind = 'k'
	setAsideFrame     kind = 's'
	askPositionsFrame kind = 'p'
	heartbeatFrame    kind = 'b'
	doneFrame         kind = 'd'
	failedFrame       kind = 'f'
)

// A channel carries frames: a kind, a length (u32, little-endian), and that many bytes. The two sides take turns, so
// they never both wait to write.
type channel struct {
	in, out *os.File
	shared  *sharedFile // nil if there is none
	reader  *bufio.Reader
	writer  *bufio.Writer
	buffer  []byte
	// awaited has in, and any other pipe that the script may fill before it answers.
	awaited []*os.File
}

// A sharedFile is in memory, and both sides map it.
type sharedFile struct {
	file  *os.File
	bytes []byte
}

// errGone says that the interpreter has closed its end of the channel, usually by exiting.
var errGone = errors.New("the interpreter has gone")

func newChannel(in, out *os.File, shared *sharedFile) *channel {
	reader, writer := bufio.NewReaderSize(in, 64<<10), bufio.NewWriterSize(out, 32<<10)
	return &channel{in: in, out: out, shared: shared, reader: reader, writer: writer, awaited: []*os.File{in}}
}

func (c *channel) send(k kind, parts ...[]byte) error {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	length := uint32(size)
	if c.shared != nil && leastShared <= size && size <= mostShared {
		free := c.shared.bytes
		for _, part := range parts {
			free = free[copy(free, part):]
		}
		length, parts = length|inSharedFile, [][]byte{make([]byte, 4)}
	}
	// The writer joins the header and any small parts, since each write to the pipe may wake the script.
	_, err := c.writer.Write(binary.LittleEndian.AppendUint32([]byte{byte(k)}, length))
	for _, part := range parts {
		if err == nil {
			_, err = c.writer.Write(part)
		}
	}
	if err = cmp.Or(err, c.writer.Flush()); err != nil {
		return fmt.Errorf("%w: %w", errGone, err)
	}
	return nil
}

func sendJSON[T any](c *channel, k kind, message T) error {
	encoded, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return c.send(k, encoded)
}

// receive returns the next frame. Its payload is valid until the next call of receive or send.
func (c *channel) receive() (kind, []byte, error) {
	if c.reader.Buffered() == 0 {
		process.AwaitBriefly(c.awaited...)
	}
	var header [5]byte
	if _, err := io.ReadFull(c.reader, header[:]); err != nil {
		return 0, nil, fmt.Errorf("%w: %w", errGone, err)
	}
	size := int(binary.LittleEndian.Uint32(header[1:]))
	if c.shared != nil && size&inSharedFile != 0 {
		payload, err := c.findShared(size &^ inSharedFile)
		return kind(header[0]), payload, err
	}
	if size > maxFrame {
		return 0, nil, fmt.Errorf("the script sent %d bytes at once; a record may have 1 GiB", size)
	}
	c.buffer = large.Grow(c.buffer[:0], size)[:size]
	if _, err := io.ReadFull(c.reader, c.buffer); err != nil {
		return 0, nil, fmt.Errorf("%w: %w", errGone, err)
	}
	return kind(header[0]), c.buffer, nil
}

// findShared reads the offset of a payload in the shared file, and returns the payload.
func (c *channel) findShared(size int) ([]byte, error) {
	var offset uint32
	if err := binary.Read(c.reader, binary.LittleEndian, &offset); err != nil {
		return nil, fmt.Errorf("%w: %w", errGone, err)
	}
	end := int(offset) + size
	if end > len(c.shared.bytes) {
		return nil, errors.New("the script sent a frame that lies outside the shared file")
	}
	return c.shared.bytes[offset:end:end], nil
}

// receiveJSON decodes the next frame, which must be of the wanted kind. If the script reports an exception instead, the
// error is a *fault.
func receiveJSON[T any](c *channel, want kind) (message T, err error) {
	switch k, payload, err := c.receive(); {
	case err != nil:
		return message, err
	case k == heartbeatFrame: // it is left over from a task that has ended
		return receiveJSON[T](c, want)
	case k == failedFrame:
		return message, decodeFault(payload)
	case k != want:
		return message, unexpected(k)
	default:
		err = json.Unmarshal(payload, &message)
		return message, err
	}
}

func unexpected(k kind) error { return fmt.Errorf("the script sent a frame %q out of turn", byte(k)) }

func (c *channel) close() error { return errors.Join(c.in.Close(), c.out.Close()) }

// sizeOf returns the u32 that goes before a buffer inside a frame.
func sizeOf(buffer []byte) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(len(buffer))) }
