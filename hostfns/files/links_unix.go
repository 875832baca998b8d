//go:build unix

package files

import (
	"io/fs"
	"os"
	"syscall"
)

// noWait keeps a FIFO that was swapped in from blocking the open.
const noWait = syscall.O_NONBLOCK

func links(_ *os.File, info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Nlink) }
