package builtin

import (
	"io/fs"
	"os"
	"reflect"
	"unsafe"

	"golang.org/x/sys/unix"
)

// release unmaps the pages of an embedded file. The system reads them in again if they are needed.
func release(file fs.File) {
	// Package embed gives out only copies, so this takes the original from its private fields.
	data := reflect.ValueOf(file).Elem().FieldByName("f").Elem().FieldByName("data").String()
	bytes, page := unsafe.Slice(unsafe.StringData(data), len(data)), os.Getpagesize()
	if skipped := page - int(uintptr(unsafe.Pointer(unsafe.SliceData(bytes)))%uintptr(page)); len(bytes) > skipped {
		bytes = bytes[skipped:]
		_ = unix.Madvise(bytes[:len(bytes)/page*page], unix.MADV_DONTNEED) // if not, they only stay longer
	}
}
