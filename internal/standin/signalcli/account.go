package signalcli

import (
	"slices"
	"strings"
)

// Person is someone the daemon knows.
type Person struct {
	Number      string // empty when hidden
	UUID        string
	Username    string
	Name        string // in the owner's address book
	ProfileName string // chosen by the person
	About       string
	Avatar      []byte
	Stranger    bool // listed only with allRecipients
	Blocked     bool
	Expiration  int64
	// Failure is the row type that sends to this person get, such as "IDENTITY_FAILURE".
	Failure string
}

// Group is a group that the account is or was in.
type Group struct {
	ID          string
	Name        string
	Description string
	Members     []Person
	Admins      []Person
	Avatar      []byte
	Left        bool
	Blocked     bool
	Expiration  int64
	InviteLink  string
}

// Account is everything the daemon knows besides messages.
type Account struct {
	People []Person
	Groups []Group
	Packs  []StickerPack
}

// StickerPack is an installed pack, with the numbers of its stickers.
type StickerPack struct {
	ID, Title string
	Stickers  []int
}

// The sample people and groups. All are made up.
var (
	Me    = Person{Number: "+12025550100", UUID: "00000000-0000-4000-8000-000000000100", ProfileName: "Me", Stranger: true}
	Alice = Person{
		Number: "+12025550101", UUID: "aaaaaaaa-0000-4000-8000-000000000101",
		Name: "Alice", ProfileName: "Alice Archer", About: "Out walking", Avatar: []byte("img"),
	}
	Bob = Person{Number: "+12025550102", UUID: "bbbbbbbb-0000-4000-8000-000000000102", Name: "Bob", ProfileName: "Bob Baker"}
	// Carol hides her number.
	Carol = Person{UUID: "cccccccc-0000-4000-8000-000000000103", Username: "carol.03", ProfileName: "Carol"}
	// SamRivera and SamOkafor share a first name.
	SamRivera = Person{Number: "+12025550105", UUID: "dddddddd-0000-4000-8000-000000000105", Name: "Sam Rivera"}
	SamOkafor = Person{Number: "+12025550106", UUID: "eeeeeeee-0000-4000-8000-000000000106", Name: "Sam Okafor"}

	// Sends to these three fail.
	Unregistered = Person{Number: "+12025550191", Stranger: true, Failure: "UNREGISTERED_FAILURE"}
	Untrusted    = Person{Number: "+12025550192", Stranger: true, Failure: "IDENTITY_FAILURE"}
	RateLimited  = Person{Number: "+12025550193", Stranger: true, Failure: "RATE_LIMIT_FAILURE"}

	// Hiking's id starts with a plus sign, like a phone number.
	Hiking = Group{
		ID: "+AECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=", Name: "Hiking", Description: "Weekend trails",
		Members: []Person{Me, Alice, Bob}, Admins: []Person{Me, Bob}, Avatar: []byte("img"),
	}
	// BookClub has a member whose sends are rate-limited.
	BookClub = Group{
		ID: "Qm9va0NsdWIvQm9va0NsdWIvQm9va0NsdWIvQm9va0M=", Name: "Book club",
		Members: []Person{Me, Alice, Carol, RateLimited}, Admins: []Person{Alice},
	}
)

// StickerPackID is the sample account's sticker pack.
const StickerPackID = "00112233445566778899aabbccddeeff"

// SampleAccount returns a fresh copy of the sample people and groups.
func SampleAccount() Account {
	return Account{
		People: []Person{Me, Alice, Bob, Carol, SamRivera, SamOkafor, Unregistered, Untrusted, RateLimited},
		Groups: []Group{Hiking, BookClub},
		Packs:  []StickerPack{{StickerPackID, "Trail", []int{3}}},
	}
}

// ID is the number if it is known, else the UUID.
func (p Person) ID() string {
	if p.Number != "" {
		return p.Number
	}
	return p.UUID
}

func (p Person) is(id string) bool {
	if username, ok := strings.CutPrefix(id, "u:"); ok {
		return username != "" && strings.EqualFold(username, p.Username)
	}
	return id != "" && (id == p.Number || strings.EqualFold(id, p.UUID))
}

// person finds someone by any identifier. Like the daemon, it reads a national
// number as one of the account's country, and takes on a number or UUID that is new to it.
func (a *Account) person(id string) (*Person, *rpcError) {
	isUUID := len(id) == 36 && strings.Count(id, "-") == 4
	isUsername := strings.HasPrefix(id, "u:")
	if !isUUID && !isUsername {
		digits := strings.Map(keepDigit, id)
		switch {
		case len(digits) < 7:
			return nil, userError("Invalid phone number '" + id + "'")
		case strings.HasPrefix(id, "+"):
			id = "+" + digits
		default:
			id = "+1" + digits
		}
	}
	if i := slices.IndexFunc(a.People, func(p Person) bool { return p.is(id) }); i >= 0 {
		return &a.People[i], nil
	}
	switch {
	case isUsername:
		return nil, userError("The user " + id + " is not registered.")
	case isUUID:
		a.People = append(a.People, Person{UUID: id, Stranger: true})
	default:
		a.People = append(a.People, Person{Number: id, Stranger: true})
	}
	return &a.People[len(a.People)-1], nil
}

func keepDigit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}

func (a *Account) group(id string) (*Group, *rpcError) {
	i := slices.IndexFunc(a.Groups, func(g Group) bool { return g.ID == id })
	if i < 0 {
		return nil, userError("Group not found: " + id)
	}
	return &a.Groups[i], nil
}

func includes(people []Person, p Person) bool {
	return slices.ContainsFunc(people, func(other Person) bool { return other.ID() == p.ID() })
}
