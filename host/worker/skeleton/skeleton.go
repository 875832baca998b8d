// Package skeleton strips a WebAssembly module to what wazero needs beside its
// native code. A skeleton has the module's types, imports, exports, tables,
// globals and data, but every function body is a trap, so that decoding and
// validating it take almost no time.
package skeleton

import (
	"bytes"
	"encoding/binary"
	"errors"
)

const (
	magic = "\x00asm\x01\x00\x00\x00"

	customSection    = 0
	codeSection      = 10
	dataSection      = 11
	dataCountSection = 12

	// trapBody is a function of three bytes: no locals, unreachable, end.
	trapBody = "\x03\x00\x00\x0b"
)

var errMalformed = errors.New("the module is cut short or malformed")

// Of returns the skeleton of a module. It checks only the framing that it
// reads: the caller must have the whole module validated.
func Of(module []byte) ([]byte, error) {
	rest, ok := bytes.CutPrefix(module, []byte(magic))
	if !ok {
		return nil, errors.New("it is not a WebAssembly core module")
	}
	out := []byte(magic)
	segmentsNumbered := false
	for len(rest) > 0 {
		id := rest[0]
		var content []byte
		if content, rest, ok = cutVector(rest[1:]); !ok {
			return nil, errMalformed
		}
		switch id {
		case customSection:
			continue
		case codeSection:
			if content, ok = stubBodies(content); !ok {
				return nil, errMalformed
			}
		case dataCountSection:
			// Only with this section may code name a segment by its number.
			segmentsNumbered = true
		case dataSection:
			if !segmentsNumbered {
				content = joinSegments(content)
			}
		}
		out = appendVector(append(out, id), content)
	}
	return out, nil
}

func stubBodies(section []byte) ([]byte, bool) {
	count, width := binary.Uvarint(section)
	if width <= 0 || count > uint64(len(section)) {
		return nil, false
	}
	stubs := bytes.Repeat([]byte(trapBody), int(count))
	return append(binary.AppendUvarint(nil, count), stubs...), true
}

// cutVector splits off bytes that are preceded by their length.
func cutVector(data []byte) (vector, rest []byte, ok bool) {
	size, width := binary.Uvarint(data)
	if width <= 0 || size > uint64(len(data)-width) {
		return nil, nil, false
	}
	return data[width:][:size], data[width:][size:], true
}

func appendVector(out, vector []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(vector))), vector...)
}
