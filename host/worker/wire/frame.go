// Package wire is the protocol between the host and a worker process: frames
// of one kind byte, a little-endian 32-bit length and a payload. A worker
// refuses a host with another [Version].
package wire

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// MaxPayload is the size of the largest payload, in either direction.
const MaxPayload = 64 << 20

const (
	headerSize = 5
	// pipeBytes is what a pipe holds. A frame that fits wakes its reader once.
	pipeBytes = 64 << 10
)

// ErrTooLarge reports a payload over MaxPayload.
var ErrTooLarge = errors.New("over the limit of 64 MiB")

// Conn reads and writes frames. It is not safe for concurrent use.
type Conn struct {
	in  *bufio.Reader
	out *bufio.Writer
}

// NewConn returns a Conn on a pair of streams.
func NewConn(in io.Reader, out io.Writer) *Conn {
	return &Conn{in: bufio.NewReaderSize(in, pipeBytes), out: bufio.NewWriterSize(out, pipeBytes)}
}

// Queue adds a frame that leaves with the next Send at the latest.
func (c *Conn) Queue(kind Kind, payload []byte) error {
	if len(payload) > MaxPayload {
		return ErrTooLarge
	}
	header := append(c.out.AvailableBuffer(), byte(kind))
	header = binary.LittleEndian.AppendUint32(header, uint32(len(payload)))
	if _, err := c.out.Write(header); err != nil {
		return err
	}
	_, err := c.out.Write(payload)
	return err
}

// Send writes a frame, after any that are queued.
func (c *Conn) Send(kind Kind, payload []byte) error {
	if err := c.Queue(kind, payload); err != nil {
		return err
	}
	return c.out.Flush()
}

// Receive reads the next frame. A length over MaxPayload is refused before
// anything is allocated for it.
func (c *Conn) Receive() (Kind, []byte, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(c.in, header[:]); err != nil {
		return 0, nil, err
	}
	kind, size := Kind(header[0]), binary.LittleEndian.Uint32(header[1:])
	if kind == 0 || kind >= endOfKinds {
		return 0, nil, fmt.Errorf("unknown frame kind %d", kind)
	}
	if size > MaxPayload {
		return 0, nil, ErrTooLarge
	}
	payload := make([]byte, size)
	if _, err := io.ReadFull(c.in, payload); err != nil {
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return 0, nil, err
	}
	return kind, payload, nil
}

// SendMessage writes a message: a frame of JSON, then a Body frame, which
// spares bulk data the encoding.
func (c *Conn) SendMessage[M Message](kind Kind, message M, body []byte) error {
	if len(body) > MaxPayload {
		return ErrTooLarge
	}
	head, err := json.Marshal(message)
	if err != nil {
		return err
	}
	if err := c.Queue(kind, head); err != nil {
		return err
	}
	return c.Send(Body, body)
}

// FinishMessage decodes the first frame of a message and reads its body.
func (c *Conn) FinishMessage[M Message](head []byte) (message M, body []byte, err error) {
	if err := json.Unmarshal(head, &message); err != nil {
		return message, nil, fmt.Errorf("decoding a frame: %w", err)
	}
	body, err = c.Expect(Body)
	return message, body, err
}

// ReceiveMessage reads a whole message, which must be of the given kind.
func (c *Conn) ReceiveMessage[M Message](kind Kind) (message M, body []byte, err error) {
	head, err := c.Expect(kind)
	if err != nil {
		return message, nil, err
	}
	return c.FinishMessage[M](head)
}

// Expect reads the next frame, which must be of the given kind.
func (c *Conn) Expect(want Kind) ([]byte, error) {
	kind, payload, err := c.Receive()
	if err == nil && kind != want {
		return nil, fmt.Errorf("got a frame of kind %d, want %d", kind, want)
	}
	return payload, err
}
