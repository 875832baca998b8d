// Package files is the client for a "files" service: one folder of the owner's.
package files

import (
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Outbox names the built-in service that files are sent from.
const Outbox = "outbox"

// OpOpen takes a path and gives a File.
const OpOpen = "open"

// File is a regular file that the host holds for this call.
type File struct {
	Handle abi.Handle `json:"handle"`
	Name   string     `json:"name"`
	Type   string     `json:"type"`
	Size   int64      `json:"size"`
}

// Open gets a handle to pass to a service that sends. Give the path just as
// the person typed it, since --yes compares the two.
func Open(c *sdk.Call, service, path string) (File, error) {
	var file File
	err := c.Request(service, OpOpen, path, &file)
	return file, err
}
