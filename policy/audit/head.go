package audit

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

// link names one record of the chain. The zero link comes before the first.
type link struct {
	Seq uint64
	MAC mac
}

// position is a link and the offset just past it in the head's segment.
type position struct {
	Link   link
	Offset int64
}

// head says where the chain starts and ends. It is smaller than a disk sector
// and rewritten in place, so it never tears and needs no free space.
type head struct {
	Version uint32
	Boot    mac    // the boot during which it was written
	Segment uint64 // the segment that takes new records
	Pruned  link   // the newest record that was pruned
	Synced  position
	End     position
	// Unix seconds of the segment's first record and of the oldest one past Synced.
	Started, UnsyncedSince int64
}

var errHeadLost = errors.New("the head is missing or was not written with this log's key")

func (h *head) unsyncedFor(now time.Time) time.Duration {
	if h.Synced == h.End {
		return 0
	}
	return now.Sub(time.Unix(h.UnsyncedSince, 0)).Abs()
}

// moveTo points the head at the start of a segment.
func (h *head) moveTo(segment uint64) {
	h.Segment = segment
	h.End.Offset = 0
	h.Synced = h.End
}

func (l *Log) readHead(file *os.File) (head, error) {
	var h head
	var sector [512]byte
	n, err := file.ReadAt(sector[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return h, err
	}
	data, ok := l.key.unseal("head", sector[:n])
	if !ok || len(data) < 4 {
		return h, errHeadLost
	}
	if version := binary.LittleEndian.Uint32(data); version != formatVersion {
		return h, fmt.Errorf("it has format %d and this program knows format %d; use a newer skillhost", version, formatVersion)
	}
	_, err = binary.Decode(data, binary.LittleEndian, &h)
	return h, err
}

func (l *Log) writeHead(file *os.File, h head) error {
	h.Version, h.Boot = formatVersion, l.boot
	data, err := binary.Append(nil, binary.LittleEndian, &h)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(l.key.seal("head", data), 0)
	return err
}
