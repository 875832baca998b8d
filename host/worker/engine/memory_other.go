//go:build !unix

package engine

func reserve(uint64) []byte { return []byte{} }

func extend(memory []byte, size uint64) ([]byte, bool) {
	return append(memory, make([]byte, size-uint64(len(memory)))...), true
}
