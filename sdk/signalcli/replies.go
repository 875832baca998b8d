package signalcli

import (
	"encoding/json"
	"time"
)

// Lookup names the person or group that a request is about.
type Lookup struct {
	Who string `json:"who,omitempty"`
	// Among, unless empty, keeps only the contacts or groups that have one of these exact ids.
	Among []string `json:"among,omitempty"`
}

// Sent is the outcome of a change. One that sends no message leaves it empty.
type Sent struct {
	Timestamp int64 `json:"timestamp,omitempty"`
	// Results has a row for each person.
	Results []Row `json:"results,omitempty"`
	// Warning is set when someone was missed. It says how many were reached,
	// who was not and why, with any token and wait.
	Warning string `json:"warning,omitempty"`
	// Text is a message as its readers get it, without markup, and Styles its "start:length:STYLE" ranges.
	Text   string   `json:"text,omitempty"`
	Styles []string `json:"styles,omitempty"`
	// GroupID is set when a group was created or joined.
	GroupID       string `json:"groupId,omitempty"`
	OnlyRequested bool   `json:"onlyRequested,omitempty"`
}

// Row says whether one person was reached.
type Row struct {
	Address Address `json:"recipientAddress"`
	GroupID string  `json:"groupId,omitempty"`
	// Type is SUCCESS, or NETWORK, UNREGISTERED, IDENTITY, RATE_LIMIT or INVALID_PRE_KEY with "_FAILURE".
	Type string `json:"type"`
	// Token goes into a [Challenge].
	Token             string `json:"token,omitempty"`
	RetryAfterSeconds int64  `json:"retryAfterSeconds,omitempty"`
}

// Address is what is known of a person's ids.
type Address struct {
	UUID     string `json:"uuid,omitempty"`
	Number   string `json:"number,omitempty"`
	Username string `json:"username,omitempty"`
}

// Account is the owner. UUID is empty until the daemon has told it.
type Account struct {
	Number string `json:"number"`
	UUID   string `json:"uuid,omitempty"`
}

// Contact is a person as the daemon lists them.
type Contact struct {
	Address
	// Name, its parts and NickName are the owner's words; Profile is the person's own.
	Name           string   `json:"name,omitempty"`
	GivenName      string   `json:"givenName,omitempty"`
	FamilyName     string   `json:"familyName,omitempty"`
	NickName       string   `json:"nickName,omitempty"`
	NickGivenName  string   `json:"nickGivenName,omitempty"`
	NickFamilyName string   `json:"nickFamilyName,omitempty"`
	Blocked        bool     `json:"isBlocked"`
	Expiration     int      `json:"messageExpirationTime"`
	Profile        *Profile `json:"profile"`
}

// Profile is what a person says about themselves.
type Profile struct {
	GivenName  string `json:"givenName,omitempty"`
	FamilyName string `json:"familyName,omitempty"`
	About      string `json:"about,omitempty"`
	HasAvatar  bool   `json:"hasAvatar"`
}

// Group is a group as the daemon lists it.
type Group struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	IsMember    bool     `json:"isMember"`
	Blocked     bool     `json:"isBlocked"`
	Expiration  int      `json:"messageExpirationTime"`
	Members     []Member `json:"members"`
	InviteLink  string   `json:"groupInviteLink"`
}

// Member is one person in a group.
type Member struct {
	Address
	IsAdmin bool `json:"isAdmin"`
}

// Device is one of the account's devices. The phone has ID 1.
type Device struct {
	ID       int     `json:"id"`
	Name     *string `json:"name"`
	Created  int64   `json:"createdTimestamp"`
	LastSeen int64   `json:"lastSeenTimestamp"`
}

// Identity is a person's key and how far it is trusted.
type Identity struct {
	Number                *string `json:"number"`
	UUID                  *string `json:"uuid"`
	Fingerprint           string  `json:"fingerprint"`
	SafetyNumber          string  `json:"safetyNumber"`
	ScannableSafetyNumber *string `json:"scannableSafetyNumber"`
	TrustLevel            string  `json:"trustLevel"`
	Added                 int64   `json:"addedTimestamp"`
}

// UserStatus says whether a number or username is on Signal.
type UserStatus struct {
	Recipient    string  `json:"recipient"`
	Number       string  `json:"number,omitempty"`
	Username     string  `json:"username,omitempty"`
	UUID         *string `json:"uuid"`
	IsRegistered bool    `json:"isRegistered"`
}

// StickerPack is a pack that the account knows.
type StickerPack struct {
	PackID    string        `json:"packId"`
	URL       string        `json:"url"`
	Installed bool          `json:"installed"`
	Title     string        `json:"title"`
	Author    string        `json:"author"`
	Cover     *PackSticker  `json:"cover"`
	Stickers  []PackSticker `json:"stickers"`
}

// PackSticker describes one sticker of a pack.
type PackSticker struct {
	ID          int    `json:"id"`
	Emoji       string `json:"emoji"`
	ContentType string `json:"contentType"`
}

// File is a file in the host's attachment folder.
type File struct {
	Name     string    `json:"filename"`
	Path     string    `json:"path"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
}

// Received is the host's answer to [Client.Receive].
type Received struct {
	Streaming bool              `json:"streaming,omitempty"`
	Events    []json.RawMessage `json:"events,omitempty"`
}
