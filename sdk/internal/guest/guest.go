//go:build wasip1

// Package guest is a skill's side of the raw imports: the call's input, its
// output, and requests to the host. docs/runtime.md describes the imports.
package guest

import "unsafe"

//go:wasmimport skillhost input
func hostInput() uint32

//go:wasmimport skillhost request
func hostRequest(data unsafe.Pointer, size uint32) uint32

//go:wasmimport skillhost read
func hostRead(into unsafe.Pointer, size uint32)

//go:wasmimport skillhost output
func hostOutput(data unsafe.Pointer, size uint32)

// Input returns the input of the current call.
func Input() []byte {
	return read(hostInput())
}

// Output sets the result of the current call, replacing any earlier one.
func Output(data []byte) {
	hostOutput(address(data), uint32(len(data)))
}

// Request sends one request to the host and waits for its reply.
func Request(request []byte) []byte {
	return read(hostRequest(address(request), uint32(len(request))))
}

func read(size uint32) []byte {
	data := make([]byte, size)
	hostRead(address(data), size)
	return data
}

func address(data []byte) unsafe.Pointer {
	return unsafe.Pointer(unsafe.SliceData(data))
}
