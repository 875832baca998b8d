package signalcli

import (
	"testing"

	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

func TestRecipientsAsPeopleTypeThem(t *testing.T) {
	f := newFixture(t, standin.Options{})
	zoe := standin.Person{Number: "+442079460001", UUID: "ffffffff-0000-4000-8000-000000000107", Name: "Zoë Ünal"}
	f.daemon.Edit(func(a *standin.Account) { a.People = append(a.People, zoe) })
	for want, spellings := range map[string][]string{
		standin.Alice.UUID: {
			"+12025550101", "+1 (202) 555-0101", " +1.202.555.0101\r\n", "\u202a+1\u00a0202\u2011555\u20110101\u202c", "(202) 555-0101",
			"12025550101", "001 202 555 0101", "AAAAAAAA-0000-4000-8000-000000000101", "alice", "Alice  Archer",
		},
		standin.Carol.UUID:     {"carol.03", "@Carol.03", "u:carol.03", "Carol"},
		standin.SamOkafor.UUID: {"sam okafor"},
		zoe.UUID:               {"+44 (0)20 7946 0001", "zoe", "Zoe\u0308 Unal"},
		standin.Hiking.ID:      {standin.Hiking.ID, " " + standin.Hiking.ID + "\n", "HIKING"},
		"+12025550177":         {"+1 202 555 0177"},
	} {
		for _, typed := range spellings {
			if got, err := f.Resolve(t.Context(), f.caller, typed); err != nil || got.ID != want {
				t.Errorf("%q gave %+v, %v", typed, got, err)
			}
		}
	}
	for typed, phrases := range map[string][]string{
		"Sam":           {"Sam Rivera (+12025550105)", "Sam Okafor (+12025550106)"},
		"Ali":           {"no contact or group"},
		"020 7946 0001": {"country code"}, // a contact's, but not in the owner's country
		"+1 202":        {"country code"},
		"nobody.99":     {"username"},
		"":              {"empty"},
		"+aecawqfbgcicqolda0odxarehmufryxgbkagxwdhh8=": {"case-sensitive"},
	} {
		_, err := f.Resolve(t.Context(), f.caller, typed)
		wantError(t, err, abi.Usage, phrases...)
	}
}

func TestOthersCannotTakeOverAName(t *testing.T) {
	f := newFixture(t, standin.Options{})
	f.daemon.Edit(func(a *standin.Account) {
		for _, name := range []string{"alice", "carol.03", "202 555 0102"} {
			a.Groups = append(a.Groups, standin.Group{ID: "group " + name, Name: name})
		}
		a.People = append(a.People,
			standin.Person{Number: "+12025550150", ProfileName: "Bob", Stranger: true},
			standin.Person{Number: "+12025550151", ProfileName: "Sam"})
	})
	for _, typed := range []string{"Alice", "Sam", "carol.03", "202 555 0102"} {
		_, err := f.Resolve(t.Context(), f.caller, typed)
		wantError(t, err, abi.Usage, "could be")
	}
	if got, err := f.Resolve(t.Context(), f.caller, "Bob"); err != nil || got.ID != standin.Bob.UUID {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, _ := f.Resolve(t.Context(), f.caller, "+12025550150"); got.Name != "Bob, not in your contacts" {
		t.Errorf("a stranger is shown as %q", got.Name)
	}
}

func TestANameIsLookedUpAfreshInEachCall(t *testing.T) {
	f := newFixture(t, standin.Options{})
	if _, err := f.Resolve(t.Context(), f.caller, "Bob"); err != nil {
		t.Fatal(err)
	}
	f.caller.Release()
	f.daemon.Edit(func(a *standin.Account) {
		a.People = append(a.People, standin.Person{Number: "+12025550150", Name: "Bob"})
	})
	_, err := f.Resolve(t.Context(), f.caller, "Bob")
	wantError(t, err, abi.Usage, "could be")
}

func TestWhatIsKnownStillResolvesWhileTheDaemonIsDown(t *testing.T) {
	f := newFixture(t, standin.Options{})
	if _, err := f.Resolve(t.Context(), f.caller, "Alice"); err != nil {
		t.Fatal(err)
	}
	f.daemon.Close()
	f.restart(f.daemon.URL(), standin.Me.Number)
	for typed, want := range map[string]string{"Alice": standin.Alice.UUID, "Hiking": standin.Hiking.ID, "+12025550177": "+12025550177", api.Self: standin.Me.UUID} {
		if got, err := f.Resolve(t.Context(), f.caller, typed); err != nil || got.ID != want {
			t.Errorf("%q gave %+v, %v", typed, got, err)
		}
	}
	_, err := f.Resolve(t.Context(), f.caller, "Someone New")
	wantError(t, err, abi.Unreachable)
}

func TestASkillWithAChatsListSeesOnlyThose(t *testing.T) {
	f := newFixture(t, standin.Options{})
	f.caller.Grant = &policy.Skill{Chats: []policy.ID{policy.ID(standin.SamRivera.Number), policy.ID(standin.Hiking.ID)}}
	contacts, _ := f.ask[[]api.Contact]("listContacts", api.Lookup{})
	groups, _ := f.ask[[]api.Group]("listGroups", api.Lookup{})
	if len(contacts) != 1 || contacts[0].Name != "Sam Rivera" || len(groups) != 1 || groups[0].Name != "Hiking" {
		t.Errorf("got %+v and %+v", contacts, groups)
	}
	contacts, _ = f.ask[[]api.Contact]("listContacts", api.Lookup{Among: []string{standin.SamRivera.UUID, standin.Alice.Number}})
	groups, _ = f.ask[[]api.Group]("listGroups", api.Lookup{Among: []string{standin.BookClub.ID}})
	if len(contacts) != 1 || contacts[0].Name != "Sam Rivera" || len(groups) != 0 {
		t.Errorf("asking for others by id gave %+v and %+v", contacts, groups)
	}
	// The lists are kept between calls, so hiding entries from one caller must not take them from the next.
	limited := f.caller.Grant
	f.caller.Grant = nil
	if contacts, _ = f.ask[[]api.Contact]("listContacts", api.Lookup{Among: []string{standin.Alice.Number}}); len(contacts) != 1 || contacts[0].UUID != standin.Alice.UUID {
		t.Errorf("without a chats list, Alice is %+v", contacts)
	}
	f.caller.Grant = limited
	_, err := f.Resolve(t.Context(), f.caller, "Sam")
	wantError(t, err, abi.Usage, "Sam Rivera (+12025550105) or a chat that this skill may not see")
	for op, request := range map[string]any{"receive": 1, "getAttachment": "a", "listAttachments": nil, "listIdentities": nil, "getAvatar": nil} {
		if action, err := f.prepare(op, request); err != nil || action.ChatsChecked {
			t.Errorf("%s is open to it: %v", op, err)
		}
	}
}
