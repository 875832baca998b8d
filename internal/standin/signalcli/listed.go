package signalcli

import (
	"strings"
)

// The entries of long lists are structs, since encoding maps would take most of a benchmark's time.
// A field of type any is a value or null.

const sampleTime = 1780000000000

type listedAddress struct {
	Number any `json:"number"`
	UUID   any `json:"uuid"`
}

func addressJSON(p Person) listedAddress { return listedAddress{orNull(p.Number), orNull(p.UUID)} }

type listedMember struct {
	listedAddress
	IsAdmin bool `json:"isAdmin"`
}

type listedContact struct {
	listedAddress
	Username       any            `json:"username"`
	Name           string         `json:"name"`
	GivenName      any            `json:"givenName"`
	FamilyName     any            `json:"familyName"`
	NickName       any            `json:"nickName"`
	NickGivenName  any            `json:"nickGivenName"`
	NickFamilyName any            `json:"nickFamilyName"`
	Note           any            `json:"note"`
	Color          any            `json:"color"`
	IsArchived     bool           `json:"isArchived"`
	IsBlocked      bool           `json:"isBlocked"`
	IsHidden       bool           `json:"isHidden"`
	Expiration     int64          `json:"messageExpirationTime"`
	ProfileSharing bool           `json:"profileSharing"`
	Unregistered   bool           `json:"unregistered"`
	Profile        *listedProfile `json:"profile"`
}

type listedProfile struct {
	Updated           int64  `json:"lastUpdateTimestamp"`
	GivenName         string `json:"givenName"`
	FamilyName        any    `json:"familyName"`
	About             any    `json:"about"`
	AboutEmoji        any    `json:"aboutEmoji"`
	HasAvatar         bool   `json:"hasAvatar"`
	MobileCoinAddress any    `json:"mobileCoinAddress"`
}

func contactJSON(p Person) listedContact {
	given, family, _ := strings.Cut(p.Name, " ")
	contact := listedContact{
		listedAddress: addressJSON(p), Username: orNull(p.Username), Name: p.Name, GivenName: orNull(given), FamilyName: orNull(family),
		IsBlocked: p.Blocked, Expiration: p.Expiration, ProfileSharing: !p.Stranger, Unregistered: p.Failure == Unregistered.Failure,
	}
	if p.ProfileName != "" {
		given, family, _ = strings.Cut(p.ProfileName, " ")
		contact.Profile = &listedProfile{Updated: sampleTime, GivenName: given, FamilyName: orNull(family), About: orNull(p.About), HasAvatar: p.Avatar != nil}
	}
	return contact
}

type listedIdentity struct {
	listedAddress
	Fingerprint  string `json:"fingerprint"`
	SafetyNumber string `json:"safetyNumber"`
	Scannable    string `json:"scannableSafetyNumber"`
	TrustLevel   string `json:"trustLevel"`
	Added        int64  `json:"addedTimestamp"`
}

func identityJSON(p Person) listedIdentity {
	return listedIdentity{addressJSON(p), "05 11 22 33", strings.TrimSpace(strings.Repeat("12345 ", 12)), "CAISIg==", "TRUSTED_UNVERIFIED", sampleTime}
}

type listedSticker struct {
	ID          int    `json:"id"`
	Emoji       string `json:"emoji"`
	ContentType string `json:"contentType"`
}
