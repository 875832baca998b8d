//go:build unix

package cache

import (
	"io/fs"
	"os"
	"syscall"
)

func ownerOnly(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && info.Mode().Perm()&0o077 == 0
}
