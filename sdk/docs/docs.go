// Package docs is a skill's client for a service of kind "docs": folders of
// documents that the owner named. The host never serves a file that looks secret.
package docs

import (
	"encoding/json"

	"github.com/skillhost/skillhost/sdk"
)

// The operations, each with its request and reply. All are reads.
const (
	OpFolders = "folders" // nothing → []Folder
	OpAdd     = "add"     // Folder → Folder
	OpRemove  = "remove"  // id → nothing
	OpFiles   = "files"   // id → []File
	OpRead    = "read"    // Ref → the text, in UTF-8
)

// AddCommand is the only command during which the host adds a folder, and then
// only the one that the owner typed as its argument "path".
const AddCommand = "docs add"

// Folder is one folder of documents.
type Folder struct {
	ID   string `json:"id"`
	Path string `json:"path"`
	// Repo names the repository that the documents are about.
	Repo string `json:"repo,omitempty"`
	// Configured marks a folder from skills.toml, which no skill can remove.
	Configured bool `json:"configured,omitempty"`
}

// File is a document. Its path is relative to the folder, with slashes.
type File struct {
	Path string `json:"path"`
	// Stamp changes when the file does.
	Stamp string `json:"stamp"`
	// Withheld says why the host will not serve the file, if its listing shows that already.
	Withheld string `json:"withheld,omitempty"`
}

// Ref points to a document.
type Ref struct {
	Folder string `json:"folder"`
	Path   string `json:"path"`
}

// Client makes requests to one service during one call.
type Client struct {
	call    *sdk.Call
	service string
}

// Use returns a client for the service with that name in skills.toml.
func Use(call *sdk.Call, service string) Client { return Client{call, service} }

// Folders lists what the skill may read.
func (c Client) Folders() (folders []Folder, err error) {
	err = c.call.Request(c.service, OpFolders, nil, &folders)
	return folders, err
}

// Add opens a folder to this skill from now on. An empty ID is made from the folder's name.
func (c Client) Add(typed Folder) (added Folder, err error) {
	err = c.call.Request(c.service, OpAdd, typed, &added)
	return added, err
}

// Remove closes a folder that Add opened.
func (c Client) Remove(id string) error { return c.call.Request(c.service, OpRemove, id, nil) }

// Files lists a folder's documents.
func (c Client) Files(id string) (files []File, err error) {
	err = c.call.Request(c.service, OpFiles, id, &files)
	return files, err
}

// Read returns a document's text. One that holds a secret gives an abi.Failed error.
func (c Client) Read(ref Ref) (string, error) {
	body, err := json.Marshal(ref)
	if err == nil {
		body, err = c.call.RequestRaw(c.service, OpRead, body)
	}
	return string(body), err
}
