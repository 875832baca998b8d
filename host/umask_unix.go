//go:build unix

package main

import "syscall"

// ownerOnlyFiles also covers the files that libraries make, such as SQLite's.
func ownerOnlyFiles() { syscall.Umask(0o077) }
