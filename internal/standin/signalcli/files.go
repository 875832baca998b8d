package signalcli

import (
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// StoreAttachment puts a received file where getAttachment finds it.
func (d *Daemon) StoreAttachment(id string, data []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.attachments[id] = data
}

func (d *Daemon) getAttachment(p *params) (any, *rpcError) {
	id := p.text("id")
	data, ok := d.attachments[id]
	if !ok {
		return nil, userError("Could not find attachment with ID: " + id)
	}
	return object{"data": data}, nil
}

func (d *Daemon) getAvatar(p *params) (any, *rpcError) {
	var avatar []byte
	contact, profile, groupID := p.text("contact"), p.text("profile"), p.text("group-id")
	switch {
	case contact != "": // the sample address book has no pictures
	case profile != "":
		if person, err := d.account.person(profile); err == nil {
			avatar = person.Avatar
		}
	case groupID != "":
		if group, err := d.account.group(groupID); err == nil {
			avatar = group.Avatar
		}
	default: // falls through to the group branch with no id
		avatar = Hiking.Avatar
	}
	if avatar == nil {
		return nil, userError("Could not find avatar")
	}
	return object{"data": avatar}, nil
}

func getSticker(p *params) (any, *rpcError) {
	p.require("pack-id", "sticker-id")
	p.integer("sticker-id")
	if !strings.HasPrefix(StickerPackID, p.text("pack-id")) {
		return nil, userError("Could not find sticker")
	}
	return object{"data": []byte("img")}, nil
}

// readMessageFiles opens every file parameter of a send, including the two that are easy to overlook.
func (d *Daemon) readMessageFiles(p *params) ([]File, *rpcError) {
	references := p.texts("attachment")
	if image := p.text("preview-image"); image != "" {
		references = append(references, image)
	}
	for _, quoted := range p.texts("quote-attachment") {
		if fields := strings.SplitN(quoted, ":", 3); len(fields) == 3 {
			references = append(references, fields[2])
		}
	}
	var files []File
	for _, reference := range references {
		file, err := d.readFile(reference)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (d *Daemon) readAvatar(p *params, avatar *[]byte) *rpcError {
	reference := p.text("avatar")
	if reference == "" {
		return nil
	}
	file, err := d.readFile(reference)
	if err == nil {
		*avatar = file.Data
	}
	return err
}

// readFile opens whatever is not a valid data: URI as a path.
func (d *Daemon) readFile(reference string) (File, *rpcError) {
	if file, ok := parseDataURI(reference); ok {
		return file, nil
	}
	if d.options.SharedFiles {
		if data, err := os.ReadFile(filepath.Clean(reference)); err == nil {
			return File{Name: filepath.Base(reference), Data: data, Path: reference}, nil
		}
	}
	return File{}, javaError("Failed to send message: "+reference+" (No such file or directory)", "AttachmentInvalidException")
}

func parseDataURI(reference string) (File, bool) {
	rest, isData := strings.CutPrefix(reference, "data:")
	header, encoded, _ := strings.Cut(rest, ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if !isData || err != nil || len(data) == 0 {
		return File{}, false
	}
	contentType, parameter, _ := strings.Cut(header, ";")
	file := File{ContentType: contentType, Data: data}
	// The daemon's pattern is greedy: with a second parameter, the key is no longer "filename".
	if key, name, ok := strings.CutLast(parameter, "="); ok && key == "filename" {
		file.Name, err = url.QueryUnescape(name)
	}
	return file, err == nil
}
