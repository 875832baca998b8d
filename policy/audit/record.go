package audit

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// The decisions that a record can hold.
const (
	Allowed   = "allowed"
	Refused   = "refused"
	Parked    = "parked"
	Approved  = "approved"
	Denied    = "denied"
	Expired   = "expired"
	Withdrawn = "withdrawn"
)

// Decisions lists every decision, for filters and help.
func Decisions() []string {
	return []string{Allowed, Refused, Parked, Approved, Denied, Expired, Withdrawn}
}

// The notices that the log writes about itself.
const (
	NoticeCrash    = "crash"     // a writer died in the middle of a record
	NoticePowerCut = "power-cut" // the machine went down before records reached the disk
	NoticeChanged  = "changed"   // the newest file was not as the last writer left it
	NoticeHeadLost = "head-lost" // the head was missing or forged
	NoticePruned   = "pruned"    // the owner removed old records
)

// Record is one call, service request or decision about an intent. It must
// never hold message text, names, file contents or secrets.
type Record struct {
	Seq  uint64    `json:"seq"`  // set by the log
	Time time.Time `json:"time"` // set by the log

	Caller     string        `json:"caller,omitempty"`
	Skill      string        `json:"skill,omitempty"`
	Digest     string        `json:"digest,omitempty"`
	Command    string        `json:"command,omitempty"`
	Service    string        `json:"service,omitempty"` // empty in the record of a call
	Operation  string        `json:"operation,omitempty"`
	Effect     string        `json:"effect,omitempty"`
	Decision   string        `json:"decision,omitempty"`
	Reason     string        `json:"reason,omitempty"`
	Approver   string        `json:"approver,omitempty"`
	Outcome    string        `json:"outcome,omitempty"`
	Intent     string        `json:"intent,omitempty"`
	Recipients []string      `json:"recipients,omitempty"` // each from Log.Recipient
	Count      int           `json:"count,omitempty"`      // requests folded into this record
	Duration   time.Duration `json:"duration_ns,omitempty"`

	// Notice is set only on records that the log wrote about itself; Reason
	// then says what happened.
	Notice string `json:"notice,omitempty"`
}

const (
	formatVersion = 1
	maxFieldBytes = 512

	macOpen    = `,"mac":"`
	macClose   = "\"}\n"
	macTrailer = len(macOpen) + 2*len(mac{}) + len(macClose)
)

var errNotARecord = errors.New("not an audit record")

type mac [16]byte

type secretKey []byte

// sign keeps the key's uses apart by purpose, so that no MAC can stand in for another.
func (k secretKey) sign(purpose string, parts ...[]byte) mac {
	h := hmac.New(sha256.New, k)
	h.Write(append([]byte(purpose), 0))
	for _, part := range parts {
		h.Write(part)
	}
	return mac(h.Sum(nil))
}

func (k secretKey) link(previous mac, body []byte) mac {
	return k.sign("record", previous[:], body)
}

// seal appends a MAC to data; unseal checks and removes it.
func (k secretKey) seal(purpose string, data []byte) []byte {
	sum := k.sign(purpose, data)
	return append(data, sum[:]...)
}

func (k secretKey) unseal(purpose string, sealed []byte) ([]byte, bool) {
	end := len(sealed) - len(mac{})
	if end < 0 {
		return nil, false
	}
	sum := k.sign(purpose, sealed[:end])
	return sealed[:end], hmac.Equal(sum[:], sealed[end:])
}

type storedRecord struct {
	Version int `json:"v"`
	Record
}

// encodeLine returns the record as a JSON line whose last member is its MAC.
func (k secretKey) encodeLine(r Record, previous mac) ([]byte, mac, error) {
	for _, field := range []*string{
		&r.Caller, &r.Skill, &r.Digest, &r.Command, &r.Service, &r.Operation,
		&r.Effect, &r.Decision, &r.Reason, &r.Approver, &r.Outcome, &r.Intent,
	} {
		*field = clip(*field)
	}
	object, err := json.Marshal(storedRecord{formatVersion, r})
	if err != nil {
		return nil, mac{}, err
	}
	body := object[:len(object)-1]
	sum := k.link(previous, body)
	line := hex.AppendEncode(append(body, macOpen...), sum[:])
	return append(line, macClose...), sum, nil
}

// clip bounds a field, since a skill chooses the names in a refused request.
func clip(s string) string {
	if len(s) <= maxFieldBytes {
		return s
	}
	kept := strings.ToValidUTF8(s[:maxFieldBytes], "")
	return fmt.Sprintf("%s…(%d more bytes)", kept, len(s)-len(kept))
}

// splitLine returns the bytes that a line's MAC covers, and the MAC.
func splitLine(line []byte) (body []byte, sum mac, ok bool) {
	end := len(line) - macTrailer
	if end < 0 || !bytes.HasPrefix(line[end:], []byte(macOpen)) || !bytes.HasSuffix(line, []byte(macClose)) {
		return nil, sum, false
	}
	_, err := hex.Decode(sum[:], line[end+len(macOpen):len(line)-len(macClose)])
	return line[:end], sum, err == nil
}

// decodeLine reads a line without checking its MAC.
func decodeLine(line []byte) (Record, error) {
	var stored storedRecord
	if json.Unmarshal(line, &stored) != nil || stored.Version != formatVersion {
		return Record{}, errNotARecord
	}
	return stored.Record, nil
}
