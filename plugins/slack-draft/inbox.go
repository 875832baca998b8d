package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
	"github.com/skillhost/skillhost/sdk/store"
)

var inboxFeatures = sdk.Group(
	sdk.Command(sdk.Spec{Name: "inbox", Aliases: []string{"inbox list"}, Summary: "List what wants your attention, most urgent first", Effect: sdk.Read}, listInbox),
	sdk.Command(sdk.Spec{Name: "drafts", Summary: "List recent drafts, newest first", Effect: sdk.Read}, listDrafts),
	command(sdk.Spec{Name: "inbox show", Summary: "Show an item with its draft and sources", Effect: sdk.Read}, (*desk).showItem),
	command(sdk.Spec{Name: "inbox dismiss", Summary: "Close an item and void its card", Effect: sdk.Draft}, (*desk).dismiss),
	command(sdk.Spec{
		Name: "inbox draft", Summary: "Draft a reply now and show its card", Effect: sdk.Send, Long: true,
		Description: "It takes an item's id or a link to any message. The reply waits for your approval; nothing is posted.",
	}, (*desk).draftNow),
)

type pageArgs struct {
	Limit  int `json:"limit" alias:"n" default:"50" min:"1" max:"10000" help:"The most items to list"`
	Offset int `json:"offset" min:"0" help:"How many to skip"`
}

type inboxArgs struct {
	pageArgs
	State string `json:"state" enum:"new,drafting,drafted,watching,posted,unknown,dismissed,snoozed,failed" help:"Only items in this state"`
	All   bool   `json:"all" help:"Also posted, dismissed and snoozed items"`
}

func listInbox(c *sdk.Call, args inboxArgs) (sdk.Raw[listing], error) {
	const order = "rank, id DESC"
	switch {
	case args.State != "":
		return page(c, args.pageArgs, shownState+" = ?", order, args.State)
	case args.All:
		return page(c, args.pageArgs, "true", order)
	default:
		return page(c, args.pageArgs, "state NOT IN ('posted', 'dismissed') AND wakes <= ?", order, time.Now())
	}
}

func listDrafts(c *sdk.Call, args pageArgs) (sdk.Raw[draftListing], error) {
	return page(c, args, "card IS NOT NULL", "updated DESC")
}

// page joins the store's own JSON, so the rows are never parsed in the guest.
func page(c *sdk.Call, args pageArgs, where, order string, values ...any) ([]byte, error) {
	parts, err := store.Use(c).Batch(
		// Ids are sorted first, or each row that is skipped would be built whole.
		store.SQL(`SELECT `+entryColumns+` FROM items WHERE id IN (SELECT id FROM items WHERE `+where+` ORDER BY `+order+` LIMIT ? OFFSET ?) ORDER BY `+order,
			append(values, args.Limit, args.Offset)...).As(store.AsRows),
		store.SQL(`SELECT count(*) FROM items WHERE `+where, values...).As(store.AsValue),
	)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, `{"items":%s,"total":%s}`, parts[0], parts[1]), nil
}

type itemArgs struct {
	ID string `json:"id" arg:"required,positional" help:"The item's id, or a link to its message"`
}

func (d *desk) showItem(args itemArgs) (detail, error) {
	it, err := d.typedItem(args.ID)
	if err != nil {
		return detail{}, err
	}
	return d.detail(it)
}

func (d *desk) detail(it *item) (detail, error) {
	row, err := store.RawRow[detail](d.db, `SELECT `+detailColumns+` FROM items WHERE id = ?`, it.ID)
	if err != nil {
		return detail{}, err
	}
	return row.Decode()
}

func (d *desk) dismiss(args itemArgs) (outcome, error) {
	it, err := d.typedItem(args.ID)
	if err != nil {
		return outcome{}, err
	}
	if it.State == stateUnknown {
		// The host remembers the doubt, and will never arm this card again.
		_, err = d.db.Exec(`UPDATE items SET state = 'dismissed' WHERE id = ?`, it.ID)
	} else {
		_, err = d.putAway(it, slack.CloseDismissed, "")
	}
	if err != nil {
		return outcome{}, err
	}
	changed, err := d.detail(it)
	return outcome(changed), err
}

// putAway dismisses or snoozes an item. The card is closed first, so that a
// failure never leaves a live one behind a closed item.
func (d *desk) putAway(it *item, why slack.CloseReason, assignments string, args ...any) (*item, error) {
	if it.Card != nil || it.Round > 0 {
		closed, err := d.slack.CloseCard(it.key(), why)
		if err != nil {
			return nil, err
		}
		if closed.State == abi.StateSent {
			return nil, errPosted
		}
	}
	return d.advance(it, string(why), assignments, args...)
}

type draftArgs struct {
	itemArgs
	Note string `json:"note" help:"What the reply should say or how"`
}

func (d *desk) draftNow(args draftArgs) (detail, error) {
	if err := checkWish(args.Note); err != nil {
		return detail{}, err
	}
	it, err := d.itemToDraft(args.ID)
	if err == nil {
		it, err = d.redraft(it, args.Note)
	}
	if err == nil {
		err = d.compose(it)
	}
	if err != nil {
		return detail{}, err
	}
	if it.Card == nil {
		return detail{}, abi.Errorf(abi.Failed, "item %d changed while the agent ran, so its draft was dropped", it.ID)
	}
	d.keepNewestCards(fewerCards) // a refusal would set the exit status, even if a second try works
	refusal, err := d.show(it)
	switch {
	case refusal != nil || err != nil:
		return detail{}, cmp.Or(err, refusal)
	case it.Card.Problem != "":
		return detail{}, abi.Errorf(abi.Failed, "%s", it.Card.Problem)
	default:
		return d.detail(it)
	}
}

func (d *desk) itemToDraft(typed string) (*item, error) {
	link, err := slack.ParseLink(typed)
	if err != nil {
		return d.typedItem(typed)
	}
	m, err := d.fetch(link)
	if err != nil {
		return nil, err
	}
	return d.ensureItem(m)
}
