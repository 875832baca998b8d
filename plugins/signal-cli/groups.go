package main

import (
	"errors"
	"strings"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/store"
)

var groupFeatures = sdk.Group(
	sdk.Command(reading("list_groups", "List the owner's groups with their ids, members and admins", "Groups that the owner has left are listed too."), listGroups),
	sdk.Command(sending("create_group", "Create a group and add people to it", ""), createGroup),
	sdk.Command(sending("join_group", "Join a group by its invite link", "If an admin must approve, onlyRequested is true."), joinGroup),
	sdk.Command(destroying("update_group", "Change a group's name, description, members, admins, timer or invite link", "What is left out stays as it is."), updateGroup),
	sdk.Command(destroying("leave_group", "Leave a group", "Coming back takes an invitation. Its stored messages stay."), leaveGroup),
)

// Group is a group with its members.
type Group struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Description *string  `json:"description"`
	MemberCount int      `json:"member_count"`
	Members     []Member `json:"members"`
	IsBlocked   bool     `json:"is_blocked"`
	IsMember    bool     `json:"is_member"`
	InviteLink  *string  `json:"invite_link"`
}

// Member is one person in a group.
type Member struct {
	UUID    *string `json:"uuid"`
	Number  *string `json:"number"`
	IsAdmin bool    `json:"is_admin"`
}

// Groups is a list of groups.
type Groups []Group

var groupList = longList{`name AS NAME, member_count AS MEMBERS, iif(NOT "is_member:bool", 'yes') AS "LEFT", id AS ID, description AS DESCRIPTION`, "No groups."}

func listGroups(c *sdk.Call, _ struct{}) (sdk.Raw[Groups], error) {
	list, err := signalcli.New(c).List(signalcli.ListGroups, signalcli.Lookup{})
	if err != nil {
		return nil, err
	}
	// The table for people only counts the members.
	groups, err := groupList.read(c, `
		SELECT g.value ->> 'id' AS id, g.value ->> 'name' AS name, nullif(g.value ->> 'description', '') AS description,
			json_array_length(g.value, '$.members') AS member_count,
			(SELECT json_group_array(json_object('uuid', value -> 'uuid', 'number', value -> 'number', 'is_admin', value -> 'isAdmin'))
				FROM jsonb_each(iif(?2, '[]', g.value -> 'members')) WHERE type = 'object') AS "members:json",
			g.value ->> 'isBlocked' AS "is_blocked:bool", g.value ->> 'isMember' AS "is_member:bool", nullif(g.value ->> 'groupInviteLink', '') AS invite_link
		FROM jsonb_each(?1) g`, store.JSON(list), c.WantsText())
	return groups, errors.Join(err, rememberGroups(c, list))
}

// Entered is a group that was created or joined.
type Entered struct {
	Outcome
	GroupID       string          `json:"groupId"`
	Timestamp     int64           `json:"timestamp"`
	Results       []signalcli.Row `json:"results"`
	OnlyRequested bool            `json:"onlyRequested,omitempty"`
}

// Text names the group's id.
func (e Entered) Text() string {
	return strings.TrimSpace(sdk.Table{{e.Status, e.GroupID}}.String()+e.Warning) + "\n"
}

func enter(c *sdk.Call, request signalcli.Change, status string) (Entered, error) {
	sent, err := signalcli.New(c).Do(request)
	if sent.OnlyRequested {
		status = "asked to join; an admin must approve"
	}
	return Entered{Outcome{status, sent.Warning}, sent.GroupID, sent.Timestamp, append([]signalcli.Row{}, sent.Results...), sent.OnlyRequested}, err
}

func createGroup(c *sdk.Call, args struct {
	Name        string   `json:"name" arg:"required,positional,text" help:"the group's name"`
	Members     []string `json:"members" arg:"required,rest,recipient" help:"the people to add"`
	Description *string  `json:"description" arg:"text" help:"what the group is for"`
},
) (Entered, error) {
	return enter(c, signalcli.GroupChange{Name: &args.Name, Description: args.Description, AddMembers: args.Members}, "group created")
}

func joinGroup(c *sdk.Call, args struct {
	URI string `json:"uri" arg:"required,positional,text" help:"a link that starts https://signal.group/#"`
},
) (Entered, error) {
	return enter(c, signalcli.JoinGroup{URI: args.URI}, "joined group")
}

// GroupChanged is the result of a change to a group.
type GroupChanged struct {
	Outcome
	GroupID string `json:"group_id"`
}

func (to ToGroup) change(c *sdk.Call, request signalcli.Change, e echo, status string) (GroupChanged, error) {
	group, err := to.resolve(c)
	if err != nil {
		return GroupChanged{}, err
	}
	sent, err := perform(c, group, request, e)
	return GroupChanged{Outcome{status, sent.Warning}, group.ID}, err
}

func updateGroup(c *sdk.Call, args struct {
	ToGroup
	Name          *string  `json:"name" arg:"text" help:"a new name"`
	Description   *string  `json:"description" arg:"text" help:"a new description"`
	AddMembers    []string `json:"add_members" arg:"recipient" help:"people to add"`
	RemoveMembers []string `json:"remove_members" arg:"recipient" help:"members to remove"`
	AddAdmins     []string `json:"add_admins" arg:"recipient" help:"members to make admins"`
	RemoveAdmins  []string `json:"remove_admins" arg:"recipient" help:"admins to make plain members"`
	Expiration    *int     `json:"expiration_seconds" min:"0" max:"2147483647" help:"how long new messages last; 0 is for ever"`
	LinkMode      string   `json:"link_mode" help:"the invite link: enabled, enabled-with-approval, disabled, or reset for a new one"`
},
) (GroupChanged, error) {
	changed, err := args.change(c, signalcli.GroupChange{
		Group: args.GroupID, Name: args.Name, Description: args.Description, Expiration: args.Expiration, Link: args.LinkMode,
		AddMembers: args.AddMembers, RemoveMembers: args.RemoveMembers, AddAdmins: args.AddAdmins, RemoveAdmins: args.RemoveAdmins,
	}, echo{SetsTimer: args.Expiration != nil, ExpiresIn: int64(valueOf(args.Expiration))}, "group updated")
	if err == nil && args.Name != nil {
		_ = refreshGroups(c) // the change stands, and the next list_groups brings the name too
	}
	return changed, err
}

func leaveGroup(c *sdk.Call, args ToGroup) (GroupChanged, error) {
	return args.change(c, signalcli.LeaveGroup{Group: args.GroupID}, echo{}, "left group")
}
