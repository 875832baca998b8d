package main

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/sdk"
)

// use is one run of a tool. In its texts, $NAME stands for a sample; see expand.
type use struct {
	// line is the tool and its arguments, split at "|".
	line string
	// call is the daemon's method and, after a space, its exact parameters. It is empty for a local tool.
	call string
	// result is a part of the JSON result. If text is set, the tool runs again and must show it to people.
	result, text string
}

var expand = strings.NewReplacer(
	"$ME", me.Number, "$ALICE", alice.Number, "$BOB", bob.Number, "$CAROL", carol.UUID, "$SAM", standin.SamRivera.Number,
	"$HIKING", hiking.ID, "$PACK", standin.StickerPackID, "$T1", "1790000001000", "$T2", "1790000002000", "$T3", "1790000003000", "$T9", "1790000009000",
	"$FILE", "data:application/pdf;filename=report.pdf;base64,cGRm", "$PICTURE", "data:image/png;filename=me.png;base64,cG5n",
).Replace

// uses run in order on one store. The two Desktop tools are tested with the database that they read.
var uses = []use{
	{"receive_messages|--timeout=0", `receive`, `"body":"Lunch?"`, "Trail is open"},
	{"list_conversations", "", `"id":"$HIKING","type":"group","name":"Hiking"`, "Hiking"},
	{"store_stats", "", `"total_messages":4,"unread_messages":3`, "4"},
	{"search_messages|trail|OPEN", "", `"sender":"$BOB"`, "Trail is open"},
	{"get_conversation|+1 (202) 555-0101|--limit=1", "", `"total":1,"has_more":false,"limit":1,"offset":0`, "Lunch? [file ../map.jpg map1.jpg]"},
	{"mark_as_unread|$T1", "", `{"status":"marked as unread","count":1}`, "marked as unread"},
	{"export_messages|csv|--recipient=Hiking", "", `"format":"csv","data":"id,timestamp,sender,sender_name,recipient,group_id,group_name,body,quote_id,is_read\n$T2,2026-09-21T14:13:22,'$BOB,`, "id,timestamp,"},
	{"get_unread", "", `"body":"Lunch?"`, "No messages."},
	{"get_attachment|map1.jpg", `getAttachment {"id":"map1.jpg"}`, `/attachments/map1.jpg","size":4`, "map1.jpg"},
	{"list_attachments", "", `/attachments/map1.jpg"`, "../map.jpg"},

	{"get_own_number", "", `{"number":"$ME"}`, "$ME\n"},
	{"list_accounts", "listAccounts", `["$ME"]`, "$ME"},
	{"list_devices", "listDevices {}", `"lastSeenTimestamp":`, "LAST SEEN"},
	{"list_contacts", "listContacts {}", `"name":"Alice"`, "Sam Okafor"},
	{"find_contact|(202) 555-0105", "listContacts {}", `[{"number":"$SAM"`, "Sam Rivera"},
	{"get_profile|Alice", `listContacts {"recipient":["$ALICE"],"allRecipients":true}`, `"profile_name":"Alice Archer","about":"Out walking"`, "Out walking"},
	{"get_user_status|$ALICE|+12025550191", `getUserStatus {"recipient":["$ALICE","+12025550191"]}`, `"isRegistered":false`, "ON SIGNAL"},
	{"list_identities|$BOB", `listIdentities {"number":"$BOB"}`, `"safetyNumber":`, "$BOB"},
	{"list_groups", "listGroups {}", `"name":"Hiking","description":"Weekend trails","member_count":3`, "Book club"},
	{"get_avatar|Alice", `getAvatar {"profile":"$ALICE"}`, `"base64":"aW1n","has_avatar":true`, "aW1n\n"},
	{"get_avatar|Hiking", `getAvatar {"groupId":"$HIKING"}`, `"has_avatar":true`, ""},
	{"get_avatar|Bob", `getAvatar {"contact":"$BOB"}`, `"has_avatar":false`, "No picture"},
	{"list_sticker_packs", "listStickerPacks {}", `"packId":"$PACK"`, "$PACK"},
	{"get_sticker|$PACK|0", `getSticker {"packId":"$PACK","stickerId":0}`, `{"base64":"`, ""},

	{"send_message|alice|see|you|--quote-author=Alice|--quote-timestamp=$T1", `send {"recipient":["$ALICE"],"message":"see you","quoteAuthor":"$ALICE","quoteTimestamp":$T1}`, `"recipient":"$ALICE"`, "Sent to Alice"},
	{`send_group_message|Hiking|hi X|--mentions=[{"start":3,"length":1,"author":"Bob"}]`, `send {"groupId":"$HIKING","message":"hi X","mention":["3:1:$BOB"]}`, `"group_id":"$HIKING"`, ""},
	{"send_note_to_self|**buy** milk|--attachments=report.pdf", `send {"noteToSelf":true,"message":"buy milk","textStyle":["0:3:BOLD"],"attachment":["$FILE"]}`, `{"status":"sent","timestamp":`, ""},
	{"send_attachment|Bob|~/signal-outbox/me.png|--caption=look|--view-once", `send {"recipient":["$BOB"],"message":"look","attachment":["$PICTURE"],"viewOnce":true}`, `"status":"sent"`, ""},
	{"send_group_attachment|Hiking|--path=report.pdf", `send {"groupId":"$HIKING","attachment":["$FILE"]}`, `"status":"sent"`, ""},
	{"send_sticker|@carol.03|$PACK|0", `send {"recipient":["$CAROL"],"sticker":"$PACK:0"}`, `"status":"sent"`, ""},
	{"send_group_sticker|$HIKING|$PACK|0", `send {"groupId":"$HIKING","sticker":"$PACK:0"}`, `"status":"sent"`, ""},
	{"edit_message|Bob|$T3|Nearly there", `send {"recipient":["$BOB"],"message":"Nearly there","editTimestamp":$T3}`, `{"status":"message edited","target_timestamp":$T3}`, ""},
	{"react_to_message|Hiking|Bob|$T2|👍", `sendReaction {"groupId":"$HIKING","targetAuthor":"$BOB","targetTimestamp":$T2,"emoji":"👍"}`, `{"status":"reaction sent"}`, ""},
	{"pin_message|--group-id=$HIKING|--target-author=$BOB|--target-timestamp=$T2", `sendPinMessage {"groupId":"$HIKING","targetAuthor":"$BOB","targetTimestamp":$T2,"pinDuration":-1}`, `{"status":"message pinned"}`, ""},
	{"get_conversation|Hiking", "", `"body":"hi @Bob"`, "Trail is open [pinned] [👍]"},
	{"react_to_message|Hiking|Bob|$T2|👍|--remove", `sendReaction {"groupId":"$HIKING","targetAuthor":"$BOB","targetTimestamp":$T2,"emoji":"👍","remove":true}`, `{"status":"reaction removed"}`, ""},
	{"unpin_message|Hiking|Bob|$T2", `sendUnpinMessage {"groupId":"$HIKING","targetAuthor":"$BOB","targetTimestamp":$T2}`, `{"status":"message unpinned"}`, ""},
	{"get_conversation|Hiking", "", `"filename":"report.pdf"`, "Trail is open\n"},
	{"send_read_receipt|Alice|$T1", `sendReceipt {"recipient":"$ALICE","targetTimestamp":[$T1],"type":"read"}`, `{"status":"read receipt sent"}`, ""},
	{"set_typing|Alice|--stop", `sendTyping {"recipient":["$ALICE"],"stop":true}`, `{"status":"typing indicator sent"}`, ""},
	{"create_poll|Hiking|Where?|Hill|Lake", `sendPollCreate {"groupId":"$HIKING","question":"Where?","option":["Hill","Lake"],"noMulti":true}`, `{"status":"poll created","timestamp":`, ""},
	{"vote_poll|Hiking|Bob|1790000004000|0", `sendPollVote {"groupId":"$HIKING","pollAuthor":"$BOB","pollTimestamp":1790000004000,"option":[0],"voteCount":1}`, `{"status":"vote sent"}`, ""},
	{"vote_poll|Hiking|Bob|1790000004000|1", `sendPollVote {"groupId":"$HIKING","pollAuthor":"$BOB","pollTimestamp":1790000004000,"option":[1],"voteCount":2}`, `{"status":"vote sent"}`, ""},
	{"terminate_poll|Hiking|me|$T9", `sendPollTerminate {"groupId":"$HIKING","pollTimestamp":$T9}`, `{"status":"poll terminated"}`, ""},
	{"admin_delete_message|Hiking|Bob|$T2", `sendAdminDelete {"groupId":"$HIKING","targetAuthor":"$BOB","targetTimestamp":$T2}`, `{"status":"message deleted by admin"}`, ""},
	{"get_conversation|Hiking", "", `"deleted":true`, "When? [poll: Sat 0, Sun 1]"},
	{"delete_message|Bob|$T3", `remoteDelete {"recipient":["$BOB"],"targetTimestamp":$T3}`, `{"status":"deleted"}`, ""},
	{"delete_group_message|Hiking|$T9", `remoteDelete {"groupId":"$HIKING","targetTimestamp":$T9}`, `{"status":"deleted"}`, ""},
	{"search_messages|Nearly", "", `[]`, "No messages."},
	{"set_expiration_timer|Alice|3600", `updateContact {"recipient":"$ALICE","expiration":3600}`, `{"status":"expiration timer set","seconds":3600}`, ""},
	{"set_expiration_timer|--group-id=Hiking|--expiration-seconds=0", `updateGroup {"groupId":"$HIKING","expiration":0}`, `"seconds":0`, ""},

	{"schedule_message|Bob|2035-03-14 09:30 +01:00|later", "", `{"job_id":1,"send_at":"2035-03-14T08:30:00","status":"scheduled"`, ""},
	{"list_scheduled_messages", "", `"recipient":"$BOB","group_id":null,"name":"Bob","message":"later","send_at":"2035-03-14T08:30:00"`, "pending"},
	{"run_scheduled_messages", "", `{"processed":0,"results":[]}`, ""},
	{"cancel_scheduled_message|1", "", `{"status":"cancelled","job_id":1}`, ""},
	{"list_scheduled_messages|--include-done", "", `"status":"cancelled"`, "cancelled"},

	{"update_contact|$SAM|Sam|R", `updateContact {"recipient":"$SAM","name":"Sam R"}`, `{"status":"contact updated","number":"$SAM","name":"Sam R"}`, ""},
	{"block_contact|$SAM", `block {"recipient":["$SAM"]}`, `{"status":"blocked","number":"$SAM"}`, ""},
	{"unblock_contact|$SAM", `unblock {"recipient":["$SAM"]}`, `{"status":"unblocked","number":"$SAM"}`, ""},
	{"send_message_request_response|$SAM|--accept=false", `sendMessageRequestResponse {"recipient":["$SAM"],"type":"delete"}`, `{"status":"message request declined","sender":"$SAM"}`, ""},
	{"remove_contact|$SAM", `removeContact {"recipient":"$SAM"}`, `{"status":"removed","number":"$SAM"}`, ""},
	{"create_group|Chess|Alice|Bob|--description=Fridays", `updateGroup {"name":"Chess","member":["$ALICE","$BOB"],"description":"Fridays"}`, `{"status":"group created","groupId":"`, ""},
	{"join_group|https://signal.group/#abc", `joinGroup {"uri":"https://signal.group/#abc"}`, `{"status":"joined group","groupId":"`, ""},
	{
		"update_group|Hiking|--name=Hills|--description=Up|--add-members=$CAROL|--remove-members=Alice|--add-admins=$CAROL|--remove-admins=Bob|--expiration-seconds=60|--link-mode=reset",
		`updateGroup {"groupId":"$HIKING","name":"Hills","description":"Up","member":["$CAROL"],"removeMember":["$ALICE"],"admin":["$CAROL"],"removeAdmin":["$BOB"],"expiration":60,"resetLink":true}`,
		`{"status":"group updated","group_id":"$HIKING"}`, "",
	},
	{"leave_group|Book club", `quitGroup {"groupId":"` + standin.BookClub.ID + `"}`, `"status":"left group"`, ""},
	{"update_profile|--name=Mo|--about=Hi|--avatar-path=me.png", `updateProfile {"givenName":"Mo","about":"Hi","avatar":"$PICTURE"}`, `{"status":"profile updated"}`, ""},
	{"update_configuration|--read-receipts=false|--link-previews", `updateConfiguration {"readReceipts":false,"linkPreviews":true}`, `{"status":"updated"}`, ""},
	{"add_sticker_pack|https://signal.art/addstickers/#pack_id=$PACK&pack_key=00", `addStickerPack {"uri":"https://signal.art/addstickers/#pack_id=$PACK&pack_key=00"}`, `{"status":"installed","pack_id":"$PACK"}`, ""},
	{"submit_rate_limit_challenge|tok-1|signalcaptcha://ok", `submitRateLimitChallenge {"challenge":"tok-1","captcha":"signalcaptcha://ok"}`, `{"status":"challenge submitted"}`, ""},
	{"send_contacts_sync", "sendContacts {}", `{"status":"contacts synced to linked devices"}`, ""},
	{"send_sync_request", "sendSyncRequest {}", `{"status":"sync requested"}`, ""},

	{"delete_local_messages|Alice", "", `{"deleted":3,"status":"deleted"}`, ""},
	{"prune_store|--days=1", "", `{"deleted":3,"older_than_days":1}`, ""},
	{"clear_local_store|--confirm", "", `{"deleted":7,"status":"cleared"}`, ""},
	{"store_stats", "", `"total_messages":0,"unread_messages":0`, ""},
}

func (u use) tool() string { return strings.Split(u.line, "|")[0] }

func (u use) wire(t *testing.T) (method string, params map[string]any) {
	method, encoded, exact := strings.Cut(expand(u.call), " ")
	if exact {
		params = decodeParams(t, []byte(encoded))
	}
	return method, params
}

func decodeParams(t *testing.T, encoded []byte) map[string]any {
	params := map[string]any{}
	if err := json.Unmarshal(encoded, &params); err != nil {
		t.Fatalf("%v in %s", err, encoded)
	}
	delete(params, "account")
	return params
}

func manifest(t *testing.T) sdk.Info {
	m, err := skill.Manifest()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestEveryTool(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.outboxFile("report.pdf", "pdf")
	r.outboxFile("me.png", "png")
	r.signal.StoreAttachment("map1.jpg", []byte("jpeg"))
	r.push(
		data(alice, at(1), says("Lunch?"), `"attachments":[{"id":"map1.jpg","filename":"../map.jpg","contentType":"image/jpeg","size":4}]`),
		data(bob, at(2), inGroup(hiking.ID), says("Trail is open")),
		fromPhone(bob, at(3), says("On my way")),
		data(bob, at(4), inGroup(hiking.ID), `"pollCreate":{"question":"When?","options":["Sat","Sun"]}`),
	)
	for _, u := range uses {
		args := append(strings.Split(expand(u.line), "|"), "--yes")
		r.signal.Forget()
		got := r.result[json.RawMessage](args...)
		contains(t, u.line+" gave "+compact(got), expand(u.result))
		u.checkCalls(t, r.signal.Calls())
		if u.text != "" {
			r.tool(args...).Expect(0, expand(u.text))
		}
	}
	for _, command := range manifest(t).Commands {
		if !strings.HasSuffix(command.Name, "_desktop") && !command.CommandLineOnly && !slices.ContainsFunc(uses, func(u use) bool { return u.tool() == command.Name }) {
			t.Errorf("%s has no test", command.Name)
		}
	}
}

func compact(raw json.RawMessage) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(raw)
	return out.String()
}

// checkCalls allows look-ups besides the one call that the tool is for.
func (u use) checkCalls(t *testing.T, calls []standin.Call) {
	method, want := u.wire(t)
	matches := 0
	for _, c := range calls {
		switch {
		case len(c.Ignored) > 0:
			t.Errorf("%s: the daemon ignored %v", u.line, c.Ignored)
		case c.Method == method && (want == nil || reflect.DeepEqual(decodeParams(t, c.Params), want)):
			matches++
		case !strings.HasPrefix(c.Method, "list") && !strings.HasPrefix(c.Method, "get"):
			t.Errorf("%s: unexpected %s %s", u.line, c.Method, c.Params)
		}
	}
	lookup := strings.HasPrefix(method, "list") || strings.HasPrefix(method, "get")
	if method != "" && (matches == 0 || matches > 1 && !lookup) {
		t.Errorf("%s: %d calls were %s, among %s", u.line, matches, expand(u.call), quote(calls))
	}
}

func TestTheListOfTools(t *testing.T) {
	var readOnly, destructive int
	commands := slices.DeleteFunc(manifest(t).Commands, func(c sdk.Spec) bool { return c.CommandLineOnly })
	for _, c := range commands {
		if c.Effect == sdk.Read && !c.Writes {
			readOnly++
		}
		if c.Destructive {
			destructive++
		}
	}
	equal(t, "tools, read-only ones and destructive ones", [3]int{len(commands), readOnly, destructive}, [3]int{66, 21, 16})
}

func TestARemovedContactGoesByTheirOwnName(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.receive(data(alice, at(1), says("Hi")), data(bob, at(2), says("Hello")))
	r.tool("update_contact", alice.Number, "My Ex", "--yes").Expect(0)
	r.tool("update_contact", bob.Number, "Bobby", "--yes").Expect(0)
	equal(t, "a contact's name", r.chat(alice.Number)[0].SenderName, "My Ex")
	r.tool("remove_contact", alice.Number, "--yes").Expect(0)
	equal(t, "the name after the removal", r.chat(alice.Number)[0].SenderName, alice.ProfileName)
	equal(t, "another contact's name", r.chat(bob.Number)[0].SenderName, "Bobby")
}

func TestLongListsAtTheTerminal(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.tool("list_conversations").Expect(0, "No conversations are stored yet.")
	r.tool("list_attachments").Expect(0, "No attachments.")
	r.tool("find_contact", "nobody").Expect(0, "No contacts found.")
	r.receive(data(alice, at(1), says(strings.Repeat("é", 61))), data(bob, at(2), says("two\nlines")))
	shown := r.tool("list_conversations").Expect(0, " "+strings.Repeat("é", 59)+"…\n", " two lines\n").Stdout
	equal(t, "Bob, who wrote last, comes first", strings.Index(shown, bob.Number) < strings.Index(shown, alice.Number), true)
}

func TestASearchSaysWhenItsPageIsFull(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.receive(data(alice, at(1), says(`lunch "timestamp_ms":`)), data(bob, at(2), says("lunch")))
	r.tool("search_messages", "lunch", "--limit=1").Expect(0, "--offset 1 ")
	if all := r.tool("search_messages", "lunch", "--limit=3"); strings.Contains(all.Stderr, "--offset") {
		t.Errorf("with every match shown: %s", all.Stderr)
	}
}

func TestAVoteThatThePollCannotTakeIsNotSent(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	poll := func(second int, more string) string {
		return data(bob, at(second), inGroup(hiking.ID), `"pollCreate":{"question":"When?","options":["Sat","Sun"]`+more+`}`)
	}
	r.receive(poll(1, ""), poll(2, `,"allowMultiple":true`), poll(3, ""), data(bob, at(4), inGroup(hiking.ID), says("no poll")),
		data(bob, at(5), inGroup(hiking.ID), aimed("pollTerminate", bob, at(3), "")))
	vote := func(second int, options ...string) testhost.Result {
		return r.tool(append([]string{"vote_poll", "--yes", "Hiking", "Bob", fmt.Sprint(at(second))}, options...)...)
	}
	vote(1, "2").Expect(2, "from 0 to 1")
	vote(1, "0", "1").Expect(2, "one choice")
	vote(3, "0").Expect(2, "closed")
	vote(4, "0").Expect(2, "no poll")
	vote(2, "0", "1").Expect(0)
	vote(9, "5").Expect(0) // the store has no say on a poll that it lacks
	votes := slices.DeleteFunc(r.signal.Calls(), func(c standin.Call) bool { return c.Method != "sendPollVote" })
	equal(t, "votes sent", len(votes), 2)
}
