//go:build unix

package daemon

import "syscall"

// Detached makes a process outlive this one and its terminal.
func Detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
