package signalmcp

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/skillhost/skillhost/hostfns/signalcli"
	"github.com/skillhost/skillhost/sdk/desktopdb"
)

// maxExtension keeps a sender's odd file name out of an id.
const maxExtension = 10

// attachment is a row of signal-mcp's table.
type attachment struct {
	Row              int64
	Type, Name, Path string
	Size             int64
}

// attachments copies files out of signal-mcp's folder, and from nowhere else:
// a stored path can be whatever name the sender gave the file.
type attachments struct {
	*importer
	// folder is nil if there is none.
	folder          *os.Root
	copied, missing int
}

func (m *importer) newAttachments() *attachments {
	folder, _ := os.OpenRoot(m.from.attachments) // without it, each file counts as missing
	return &attachments{importer: m, folder: folder}
}

func (a *attachments) close() {
	if a.folder != nil {
		a.folder.Close()
	}
}

func (a *attachments) report() {
	if a.copied > 0 {
		a.Carry("attachments: %d", a.copied)
	}
	a.leaveCount(a.missing, "attachments whose files are not in "+a.from.attachments+"; a run with --attachments FOLDER adds them to their messages")
}

func (a *attachments) carry(r row) (described []desktopdb.Attachment, err error) {
	for _, file := range r.attachments {
		id, err := a.copy(r.id, file)
		if err != nil {
			return nil, fmt.Errorf("copy the attachment %s: %w", file.Path, err)
		}
		described = append(described, desktopdb.Attachment{ID: id, ContentType: file.Type, FileName: file.Name, Size: file.Size})
	}
	return described, nil
}

// find goes by the file's name, so the folder may have moved. Files of one name
// overwrote each other there, so the size must fit too.
func (a *attachments) find(file attachment) (name string, found bool) {
	if a.folder == nil || !path.IsAbs(file.Path) {
		return "", false
	}
	_, nested, _ := strings.Cut(file.Path, "/signal-attachments/")
	for _, name := range []string{nested, path.Base(file.Path)} {
		if info, err := a.folder.Stat(name); err == nil && info.Mode().IsRegular() && (file.Size == 0 || file.Size == info.Size()) {
			return name, true
		}
	}
	return "", false
}

// copy returns the id under which the file is kept. A missing file has one
// too, so that its message finds it once a later run is told the right folder.
func (a *attachments) copy(message string, file attachment) (id string, err error) {
	id = fmt.Sprintf("imported-%.10x", sha256.Sum256(fmt.Append(nil, message, "/", file.Row)))
	if extension := strings.ToLower(path.Ext(file.Path)); len(extension) <= maxExtension && strings.Trim(extension, ".abcdefghijklmnopqrstuvwxyz0123456789") == "" {
		id += extension
	}
	source, found := a.find(file)
	if !found {
		a.missing++
		return id, nil
	}
	made, err := a.Host.Gateway.Service(name)
	service, ok := made.(*signalcli.Service)
	if !ok {
		return "", cmp.Or(err, fmt.Errorf("the service %s is of another kind", name))
	}
	if service.HasAttachment(id) {
		return id, nil
	}
	if a.copied++; a.DryRun {
		return id, nil
	}
	return id, service.KeepAttachment(id, func() (fs.File, error) { return a.folder.Open(source) })
}
