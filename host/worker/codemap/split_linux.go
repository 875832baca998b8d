package codemap

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
)

var errFormat = errors.New("wazero's cache file has an unknown format")

// split parts one of wazero's cache files into the native code, and a valid
// cache file for the same functions that holds none.
func split(file []byte) (code, rest []byte, err error) {
	const magic = "WAZEVO"
	left := file
	take := func(size uint64) []byte {
		if size > uint64(len(left)) {
			left, err = nil, errFormat
			return make([]byte, 8)
		}
		taken := left[:size]
		left = left[size:]
		return taken
	}
	known := string(take(uint64(len(magic)))) == magic
	take(uint64(take(1)[0]))                              // wazero's version
	take(8 * uint64(binary.LittleEndian.Uint32(take(4)))) // where each function starts
	header := file[:len(file)-len(left)]
	code = take(binary.LittleEndian.Uint64(take(8)))
	sum := binary.LittleEndian.Uint32(take(4))
	tail := left
	hasSourceMap := take(1)[0] != 0 // wazero would tie one to the address of the code as it loads
	if err != nil || !known || hasSourceMap || sum != crc32.Checksum(code, crc32.MakeTable(crc32.Castagnoli)) {
		return nil, nil, errFormat
	}
	// After a length of zero, wazero reads no checksum.
	return code, slices.Concat(header, make([]byte, 8), tail), nil
}
