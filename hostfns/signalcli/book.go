package signalcli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/sdk/abi"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

// bookLifetime is how long the name for an id is taken from memory. The id for a name is looked up in every call.
const bookLifetime = time.Minute

// addressBook is the daemon's contacts and groups at one time. It never changes once made.
type addressBook struct {
	People []entry `json:"people"`
	Groups []group `json:"groups"`

	fetched time.Time
	// contacts and groups are what it was made from, unless it comes from disk.
	contacts *list[api.Contact]
	groups   *list[api.Group]
	// named gives the indexes in People for each folded name.
	named map[string][]int
	// stale is why the daemon could not be asked, if this is the last copy from disk.
	stale error
}

// entry is as much of a contact as naming them needs.
type entry struct {
	api.Address
	// Saved holds the names that the owner chose, and Profile the one that the person did.
	Saved      []string `json:"saved,omitempty"`
	Profile    string   `json:"profile,omitempty"`
	FirstNames []string `json:"firstNames,omitempty"`
}

type group struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	IsMember bool   `json:"isMember"`
}

func entryOf(c api.Contact) entry {
	e := entry{
		Address:    c.Address,
		Saved:      nonEmpty(c.NickGivenName+" "+c.NickFamilyName, c.NickName, c.Name),
		FirstNames: nonEmpty(c.NickGivenName, c.GivenName),
	}
	if c.Profile != nil {
		e.Profile = strings.TrimSpace(c.Profile.GivenName + " " + c.Profile.FamilyName)
		e.FirstNames = append(e.FirstNames, nonEmpty(c.Profile.GivenName)...)
	}
	return e
}

func nonEmpty(texts ...string) []string {
	var kept []string
	for _, text := range texts {
		if text = strings.TrimSpace(text); text != "" {
			kept = append(kept, text)
		}
	}
	return kept
}

func recipientOf(e entry) abi.Recipient {
	r := abi.Recipient{ID: cmp.Or(e.UUID, e.Number), Name: cmp.Or(e.Profile, e.Number, e.Username, e.UUID)}
	if len(e.Saved) > 0 {
		r.Name = e.Saved[0]
	}
	if e.UUID != "" && e.Number != "" {
		r.Aliases = []string{e.Number}
	}
	return r
}

// label names a recipient in a way that can be typed back.
func label(r abi.Recipient) string {
	id := daemonID(r)
	if r.Name == id {
		return id
	}
	return r.Name + " (" + id + ")"
}

// daemonID is the number where there is one.
func daemonID(r abi.Recipient) string {
	ids := r.IDs()
	return ids[len(ids)-1]
}

func (b *addressBook) person(id string) (entry, bool) {
	i := slices.IndexFunc(b.People, func(e entry) bool { return id == e.UUID || id == e.Number })
	if i < 0 {
		return entry{}, false
	}
	return b.People[i], true
}

func (b *addressBook) group(id string) (abi.Recipient, bool) {
	i := slices.IndexFunc(b.Groups, func(g group) bool { return g.ID == id })
	if i < 0 {
		return abi.Recipient{}, false
	}
	return abi.Recipient{ID: id, Name: cmp.Or(b.Groups[i].Name, "Unnamed group"), Group: true}, true
}

func (s *Service) lastBook() *addressBook {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.book == nil {
		book := s.recall[addressBook](bookFile)
		book.indexNames()
		s.book = &book
	}
	return s.book
}

// heldBook is the last book that this process had, or an empty one.
func (s *Service) heldBook() *addressBook {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.book, &addressBook{})
}

func (s *Service) expireBook() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.book != nil {
		expired := *s.book
		expired.fetched = time.Time{}
		s.book = &expired
	}
}

// callBook is the address book as one call sees it.
type callBook struct{ *addressBook }

func (callBook) Close() error { return nil }

// currentBook asks the daemon once per call. While the daemon is down it gives
// the last copy, so that messages can still be scheduled.
func (s *Service) currentBook(ctx context.Context, call *hostfns.Call) (*addressBook, error) {
	held, err := call.Hold(s, func() (callBook, error) {
		book, err := s.fetchBook(ctx)
		if abi.Is(err, abi.Unreachable) {
			last := *s.lastBook()
			last.stale = err
			return callBook{&last}, nil
		}
		return callBook{book}, err
	})
	return held.addressBook, err
}

// fetchBook asks for both lists whole. The daemon's filter by name misses other spellings,
// which may make a name ambiguous, and its filter by person fetches a profile from Signal.
func (s *Service) fetchBook(ctx context.Context) (*addressBook, error) {
	var groups *list[api.Group]
	var groupsErr error
	var asking sync.WaitGroup
	asking.Go(func() { groups, groupsErr = s.fetchList(ctx, api.ListGroups, &s.groups) })
	contacts, err := s.fetchList(ctx, api.ListContacts, &s.contacts)
	asking.Wait()
	if err := cmp.Or(err, groupsErr); err != nil {
		return nil, err
	}
	book := *s.heldBook()
	if book.contacts != contacts || book.groups != groups {
		book = newBook(contacts, groups)
		s.remember(bookFile, book)
	}
	book.fetched = time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.book = &book
	return &book, nil
}

func newBook(contacts *list[api.Contact], groups *list[api.Group]) addressBook {
	book := addressBook{contacts: contacts, groups: groups}
	for _, contact := range contacts.items {
		book.People = append(book.People, entryOf(contact))
	}
	for _, g := range groups.items {
		book.Groups = append(book.Groups, group{g.ID, g.Name, g.IsMember})
	}
	book.indexNames()
	return book
}

// fetchPerson also finds people who are not contacts.
func (s *Service) fetchPerson(ctx context.Context, id string) ([]api.Contact, error) {
	return s.lookUp[[]api.Contact](ctx, "listContacts", params{}.with("recipient", []string{id}).with("allRecipients", true))
}
