//go:build !linux

package builtin

import "io/fs"

func release(fs.File) {}
