package main

import (
	"fmt"
	"os"
)

// Go's own net and os.Getenv never leave the guest, so these ask WASI directly.

//go:wasmimport wasi_snapshot_preview1 sock_accept
func sockAccept(fd, flags uint32, accepted *uint32) uint32

//go:wasmimport wasi_snapshot_preview1 environ_sizes_get
func environSizes(count, size *uint32) uint32

func acceptSocket() error {
	if errno := sockAccept(3, 0, new(uint32)); errno != 0 {
		return fmt.Errorf("no socket: errno %d", errno)
	}
	return nil
}

func environment() string {
	environSizes(new(uint32), new(uint32))
	return fmt.Sprint(os.Environ())
}
