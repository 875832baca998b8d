package signalcli

import (
	"cmp"
	"fmt"
	"maps"
	"path"
)

// Message describes an event in the few ways that tests vary. One from [Me] is
// what the owner sent from another device.
type Message struct {
	From      Person
	Device    int    // zero is 1, the phone
	To        Person // for a message from Me outside a group
	Group     Group
	Timestamp int64 // zero is now, for [Daemon.Receive]
	Text      string
	ExpiresIn int
	Files     []File
	Reaction  *Reaction
}

// Reaction is an emoji on the message that Author sent at Timestamp.
type Reaction struct {
	Emoji     string
	Author    Person
	Timestamp int64
	Remove    bool
}

// Receive makes a message arrive and returns its timestamp. Its files can then be fetched.
func (d *Daemon) Receive(m Message) int64 {
	if m.Timestamp == 0 {
		d.mu.Lock()
		m.Timestamp = d.nextTimestamp()
		d.mu.Unlock()
	}
	for i, file := range m.Files {
		d.StoreAttachment(m.AttachmentID(i), file.Data)
	}
	d.Push(m.Event())
	return m.Timestamp
}

// AttachmentID is the daemon's id for one of the message's files.
func (m Message) AttachmentID(index int) string {
	return fmt.Sprintf("att%d_%d%s", m.Timestamp, index, path.Ext(m.Files[index].Name))
}

// Event is the message as the stream carries it.
func (m Message) Event() []byte {
	envelope := object{
		"sourceName": cmp.Or(m.From.Name, m.From.ProfileName), "sourceDevice": cmp.Or(m.Device, 1), "timestamp": m.Timestamp,
		"serverReceivedTimestamp": m.Timestamp + 120, "serverDeliveredTimestamp": m.Timestamp + 150,
	}
	maps.Copy(envelope, addressKeys("source", m.From))
	content := m.content()
	if m.From.Number == Me.Number {
		maps.Copy(content, addressKeys("destination", m.To))
		envelope["syncMessage"] = object{"sentMessage": content}
	} else {
		envelope["dataMessage"] = content
	}
	return mustJSON(object{"envelope": envelope, "account": Me.Number})
}

func (m Message) content() object {
	content := object{
		"timestamp": m.Timestamp, "message": orNull(m.Text), "expiresInSeconds": m.ExpiresIn,
		"isExpirationUpdate": false, "viewOnce": false,
	}
	if m.Group.ID != "" {
		content["groupInfo"] = object{"groupId": m.Group.ID, "groupName": m.Group.Name, "revision": 7, "type": "DELIVER"}
	}
	if r := m.Reaction; r != nil {
		reaction := object{"emoji": r.Emoji, "targetSentTimestamp": r.Timestamp, "isRemove": r.Remove}
		maps.Copy(reaction, addressKeys("targetAuthor", r.Author))
		content["reaction"] = reaction
	}
	var attachments []object
	for i, file := range m.Files {
		attachments = append(attachments, object{
			"contentType": file.ContentType, "filename": orNull(file.Name), "id": m.AttachmentID(i), "size": len(file.Data),
			"width": nil, "height": nil, "caption": nil, "uploadTimestamp": m.Timestamp,
		})
		content["attachments"] = attachments
	}
	return content
}

// addressKeys spells a person in the three keys that the daemon uses.
func addressKeys(key string, p Person) object {
	return object{key: orNull(p.ID()), key + "Number": orNull(p.Number), key + "Uuid": orNull(p.UUID)}
}
