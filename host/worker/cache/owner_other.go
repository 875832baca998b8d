//go:build !unix

package cache

import "io/fs"

// ownerOnly relies on the access list that the user's profile passes down.
func ownerOnly(fs.FileInfo) bool { return true }
