package sqlcipher

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"maps"
)

// The write-ahead log's layout, from https://sqlite.org/fileformat2.html#the_write_ahead_log.
// Its headers are clear, and its checksums cover the encrypted pages.
const (
	walMagic        = 0x377f0682
	walHeaderSize   = 32
	frameHeaderSize = 24
	frameSize       = frameHeaderSize + pageSize
)

// walIndex says where the newest committed copy of each page is in the log.
type walIndex struct {
	header [walHeaderSize]byte
	frames map[uint32]int64
	// pages is the database's length after the last commit; zero if there is none.
	pages uint32
	// end and sum are where the last commit ends, and the checksum there.
	end int64
	sum checksum
}

type checksum [2]uint32

func (c checksum) add(data []byte, order binary.ByteOrder) checksum {
	for ; len(data) >= 8; data = data[8:] {
		c[0] += order.Uint32(data) + c[1]
		c[1] += order.Uint32(data[4:]) + c[0]
	}
	return c
}

func storedChecksum(data []byte) checksum {
	return checksum{binary.BigEndian.Uint32(data), binary.BigEndian.Uint32(data[4:])}
}

// update reads what was committed since the last time, and reports whether the log has changed.
func (w *walIndex) update(log io.ReaderAt) (changed bool, err error) {
	var header [walHeaderSize]byte
	if _, err := log.ReadAt(header[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	if header != w.header {
		*w = walIndex{header: header, frames: map[uint32]int64{}, end: walHeaderSize, sum: storedChecksum(header[24:])}
		changed = true
	}
	magic := binary.BigEndian.Uint32(header[:])
	var order binary.ByteOrder = binary.LittleEndian
	if magic&1 == 1 {
		order = binary.BigEndian
	}
	valid := magic&^1 == walMagic && binary.BigEndian.Uint32(header[8:]) == pageSize
	if !valid || (checksum{}).add(header[:24], order) != storedChecksum(header[24:]) {
		return changed, nil
	}
	before := w.end
	err = w.scan(log, order)
	return changed || w.end != before, err
}

// scan stops at the first frame that is cut short, torn, or left from an earlier use of the file.
func (w *walIndex) scan(log io.ReaderAt, order binary.ByteOrder) error {
	frame := make([]byte, frameSize)
	uncommitted := map[uint32]int64{}
	for offset, sum := w.end, w.sum; ; offset += frameSize {
		if n, err := log.ReadAt(frame, offset); n < frameSize {
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		sum = sum.add(frame[:8], order).add(frame[frameHeaderSize:], order)
		if !bytes.Equal(frame[8:16], w.header[16:24]) || sum != storedChecksum(frame[16:]) {
			return nil
		}
		uncommitted[binary.BigEndian.Uint32(frame)] = offset + frameHeaderSize
		if pages := binary.BigEndian.Uint32(frame[4:]); pages != 0 {
			maps.Copy(w.frames, uncommitted)
			clear(uncommitted)
			w.pages, w.end, w.sum = pages, offset+frameSize, sum
		}
	}
}
