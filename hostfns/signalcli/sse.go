package signalcli

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
)

// maxFrame is far above the largest real event, a 64 KiB message in escaped form.
const maxFrame = 8 << 20

var errLargeFrame = fmt.Errorf("an event is larger than %d MiB", maxFrame>>20)

// frame is one server-sent event.
type frame struct {
	id, event string
	data      []byte
}

// readFrames calls handle for each whole event until the stream ends, and
// returns why it did. Comments, which the daemon sends as keep-alives, are skipped.
func readFrames(stream io.Reader, handle func(frame)) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(make([]byte, 64<<10), maxFrame+len("data: \r\n"))
	var current frame
	for lines.Scan() {
		field, value, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case len(lines.Bytes()) == 0:
			if len(current.data) > 0 {
				handle(current)
			}
			current = frame{}
		case string(field) == "id":
			current.id = string(value)
		case string(field) == "event":
			current.event = string(value)
		case string(field) == "data":
			if len(current.data) > 0 {
				current.data = append(current.data, '\n')
			}
			if current.data = append(current.data, value...); len(current.data) > maxFrame {
				return errLargeFrame
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errLargeFrame
	}
	return cmp.Or(lines.Err(), io.EOF)
}
