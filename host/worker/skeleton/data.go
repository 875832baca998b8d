package skeleton

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

const (
	// maxGap is the longest run of zeros worth storing to save a segment.
	maxGap = 1024

	activeAtConstant = "\x00\x41" // active in memory 0, at i32.const
	endOfExpression  = "\x0b"
)

// segment is data that is copied to a fixed address at instantiation.
type segment struct {
	header  []byte // its encoding up to the data
	address uint64
	data    []byte
}

// joinSegments rewrites a data section as a few long segments that leave the
// same memory. Go's linker cuts data at every run of zeros, into tens of
// thousands. The section is returned as it is unless all segments have fixed
// addresses and none overlap: only then does their order not matter.
func joinSegments(section []byte) []byte {
	segments, ok := decodeSegments(section)
	if !ok {
		return section
	}
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Compare(a.address, b.address) })
	var joined []segment
	var end uint64
	for _, next := range segments {
		if next.address < end {
			return section
		}
		if gap := next.address - end; len(joined) > 0 && gap <= maxGap {
			last := &joined[len(joined)-1]
			last.data = append(append(last.data, make([]byte, gap)...), next.data...)
		} else {
			joined = append(joined, segment{next.header, next.address, bytes.Clone(next.data)})
		}
		end = next.address + uint64(len(next.data))
	}
	out := binary.AppendUvarint(nil, uint64(len(joined)))
	for _, segment := range joined {
		out = appendVector(append(out, segment.header...), segment.data)
	}
	return out
}

func decodeSegments(section []byte) (segments []segment, ok bool) {
	count, width := binary.Uvarint(section)
	if width <= 0 {
		return nil, false
	}
	rest := section[width:]
	for range count {
		var next segment
		if next, rest, ok = cutSegment(rest); !ok {
			return nil, false
		}
		segments = append(segments, next)
	}
	return segments, true
}

func cutSegment(encoded []byte) (found segment, rest []byte, ok bool) {
	if rest, ok = bytes.CutPrefix(encoded, []byte(activeAtConstant)); !ok {
		return found, nil, false
	}
	// The address is signed, and reads as unsigned while its sign bit is clear.
	const signBit = 0x40
	address, width := binary.Uvarint(rest)
	if width <= 0 || width > binary.MaxVarintLen32 || rest[width-1]&signBit != 0 {
		return found, nil, false
	}
	if rest, ok = bytes.CutPrefix(rest[width:], []byte(endOfExpression)); !ok {
		return found, nil, false
	}
	found = segment{header: encoded[:len(encoded)-len(rest)], address: address}
	found.data, rest, ok = cutVector(rest)
	return found, rest, ok
}
