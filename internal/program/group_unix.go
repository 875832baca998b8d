//go:build unix

package program

import "syscall"

var platformVariables []string

// ownGroup starts a session, which also keeps the program off the owner's terminal.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func killGroup(leader int) error { return syscall.Kill(-leader, syscall.SIGKILL) }
