package daemon

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// Detached makes a process outlive this one and its terminal.
func Detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
