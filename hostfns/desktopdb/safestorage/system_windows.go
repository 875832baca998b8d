package safestorage

import (
	"bytes"
	"unsafe"

	"golang.org/x/sys/windows"
)

func thisSystem() system { return system{unprotect: unprotect} }

func unprotect(protected []byte) ([]byte, error) {
	in := windows.DataBlob{Size: uint32(len(protected)), Data: &protected[0]}
	var out windows.DataBlob
	if err := windows.CryptUnprotectData(&in, nil, nil, 0, nil, windows.CRYPTPROTECT_UI_FORBIDDEN, &out); err != nil {
		return nil, err
	}
	key := bytes.Clone(unsafe.Slice(out.Data, out.Size))
	_, err := windows.LocalFree(windows.Handle(unsafe.Pointer(out.Data)))
	return key, err
}
