package main

import (
	"cmp"
	"strings"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/files"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/store"
)

var mediaFeatures = sdk.Group(
	sdk.Command(reading("list_attachments", "List the files of stored messages, newest first", "A file has a path once get_attachment has fetched it."), listAttachments),
	sdk.Command(reading("get_attachment", "Fetch a received file to this computer and give its path",
		"It returns the path and size, not the content. The path can be sent on with send_attachment."), getAttachment),
	sdk.Command(reading("get_avatar", "Get a person's or group's picture as base64", ""), getAvatar),
	sdk.Command(reading("list_sticker_packs", "List the sticker packs, with each sticker's id and emoji", ""), listStickerPacks),
	sdk.Command(reading("get_sticker", "Get one sticker's picture as base64", ""), func(c *sdk.Call, args StickerID) (Picture, error) {
		picture, err := signalcli.New(c).Sticker(*args.sticker())
		return Picture{picture}, err
	}),
	sdk.Command(sending("add_sticker_pack", "Install a sticker pack from its link", ""), addStickerPack),
)

// openFile gets a handle on a fetched attachment, or else on a file in the outbox folder.
func openFile(c *sdk.Call, path string) (abi.Handle, echoAttachment, error) {
	fetched, err := signalcli.New(c).OpenAttachment(path)
	if fetched != 0 {
		name := path[strings.LastIndexAny(path, `/\`)+1:]
		stored, _ := findFile(c, name) // only to describe it
		return fetched, echoAttachment{name, stored.ContentType, stored.Size}, nil
	}
	if err != nil && !abi.Is(err, abi.Refused) { // a chats list closes the attachment folder
		return 0, echoAttachment{}, err
	}
	file, err := files.Open(c, files.Outbox, path)
	return file.Handle, echoAttachment{file.Name, file.Type, file.Size}, err
}

// File is an attachment of a stored message.
type File struct {
	Filename     string  `json:"filename" help:"its id, which get_attachment takes"`
	Path         *string `json:"path"`
	Size         int64   `json:"size"`
	Modified     string  `json:"modified" help:"when it was sent"`
	OriginalName *string `json:"original_name" help:"what the sender called it"`
	ContentType  string  `json:"content_type"`
}

// Files is a list of attachments.
type Files []File

var fileList = longList{shortTimeOf("modified") + ` AS TIME, filename AS FILENAME, size AS BYTES, original_name AS "ORIGINAL NAME", path AS PATH`, "No attachments."}

// storedFiles is the query for the attachments that meet a condition on the file f and its JSON a.
func storedFiles(condition string) string {
	return `SELECT f.id AS filename, a.value ->> 'local_path' AS path, coalesce(a.value ->> 'size', 0) AS size, local_time(m.id >> 20) AS modified,
			a.value ->> 'filename' AS original_name, a.value ->> 'content_type' AS content_type
		FROM files f CROSS JOIN messages m ON m.id = f.message CROSS JOIN jsonb_each(m.attachments) a ON a.value ->> 'id' = f.id
		WHERE ` + condition + ` AND ` + mayRead("m.chat") + ` ORDER BY f.message DESC`
}

func listAttachments(c *sdk.Call, _ struct{}) (sdk.Raw[Files], error) {
	return fileList.result(readHistory(c, fileList.query(c, storedFiles("true"))))
}

// findFile knows only the files of stored messages, so view-once, deleted and expired media are never served.
func findFile(c *sdk.Call, name string) (File, error) {
	for _, condition := range []string{`f.id = ?`, `? IN (a.value ->> 'filename', a.value ->> 'local_path')`} {
		answers, err := readHistory(c, store.SQL(storedFiles(condition), name).As(store.AsRows))
		if err != nil {
			return File{}, err
		}
		switch found, err := sdk.Raw[Files](answers[0]).Decode(); {
		case err != nil:
			return File{}, err
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			return File{}, abi.Errorf(abi.Usage, "%d attachments are called %q", len(found), name).WithHint("give the id of one; list_attachments shows them")
		}
	}
	return File{}, abi.Errorf(abi.Usage, "no stored message has an attachment %q", name).WithHint("list_attachments shows those that there are")
}

func getAttachment(c *sdk.Call, args struct {
	Filename string `json:"filename" arg:"required,positional" help:"an attachment's id, or its original name if that is unique"`
},
) (File, error) {
	file, err := findFile(c, args.Filename)
	if err != nil {
		return File{}, err
	}
	fetched, err := signalcli.New(c).FetchAttachment(file.Filename)
	if err != nil {
		return File{}, err
	}
	file.Path, file.Size = &fetched.Path, fetched.Size
	_, err = store.Use(c).Batch(
		store.SQL(`UPDATE messages SET attachments = json_set(attachments, (SELECT fullkey || '.local_path' FROM json_each(attachments) WHERE value ->> 'id' = ?1), ?2)
			WHERE id = (SELECT message FROM files WHERE id = ?1)`, file.Filename, fetched.Path),
		// If its message went during the download, the copy must go too.
		store.SQL(`INSERT OR IGNORE INTO files VALUES (?, NULL)`, file.Filename),
	)
	if err != nil {
		return File{}, err
	}
	return file, removeOrphanedFiles(c)
}

// Picture is an image file.
type Picture struct {
	Base64 string `json:"base64"`
}

// Text is the bare base64, for a pipe to a decoder.
func (p Picture) Text() string { return p.Base64 + "\n" }

// Avatar is the result of get_avatar.
type Avatar struct {
	Identifier string `json:"identifier"`
	Base64     string `json:"base64"`
	HasAvatar  bool   `json:"has_avatar"`
}

// Text is the bare base64, for a pipe to a decoder.
func (a Avatar) Text() string { return cmp.Or(a.Base64, "No picture.") + "\n" }

func getAvatar(c *sdk.Call, args struct {
	Identifier string `json:"identifier" arg:"required,positional" help:"a person or a group"`
},
) (Avatar, error) {
	picture, err := signalcli.New(c).Avatar(args.Identifier)
	return Avatar{args.Identifier, picture, picture != ""}, err
}

// StickerPacks is a list of packs.
type StickerPacks []signalcli.StickerPack

var packList = longList{`value ->> 'title' AS TITLE, value ->> 'packId' AS "PACK ID", iif(value ->> 'installed', 'yes') AS INSTALLED,
	(SELECT group_concat(concat(s.value ->> 'id', s.value ->> 'emoji'), ' ') FROM jsonb_each(entry.value, '$.stickers') s) AS STICKERS`, "No sticker packs."}

func listStickerPacks(c *sdk.Call, _ struct{}) (sdk.Raw[StickerPacks], error) {
	return packList.relay(c, signalcli.ListStickerPacks, "")
}

// PackAdded is the result of add_sticker_pack.
type PackAdded struct {
	Outcome
	PackID string `json:"pack_id"`
}

func addStickerPack(c *sdk.Call, args struct {
	URI string `json:"uri" arg:"required,positional,text" help:"a link that starts https://signal.art/addstickers"`
},
) (PackAdded, error) {
	outcome, err := change(c, signalcli.AddStickerPack{URI: args.URI}, "installed")
	_, packID, _ := strings.Cut(strings.TrimSpace(args.URI), "pack_id=")
	packID, _, _ = strings.Cut(packID, "&")
	return PackAdded{outcome, packID}, err
}
