package signalcli

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
)

func (d *Daemon) listGroups(p *params) (any, *rpcError) {
	p.accept("detailed")
	wanted := p.texts("group-id")
	groups := slices.DeleteFunc(slices.Clone(d.account.Groups), func(g Group) bool {
		return len(wanted) > 0 && !slices.Contains(wanted, g.ID)
	})
	return mapped(groups, groupJSON), nil
}

func groupJSON(g Group) object {
	members := mapped(g.Members, func(p Person) listedMember { return listedMember{addressJSON(p), includes(g.Admins, p)} })
	return object{
		"id": g.ID, "name": g.Name, "description": g.Description, "isMember": !g.Left, "isBlocked": g.Blocked,
		"messageExpirationTime": g.Expiration, "members": members, "admins": mapped(g.Admins, addressJSON),
		"pendingMembers": []object{}, "requestingMembers": []object{}, "banned": []object{},
		"permissionAddMember": "EVERY_MEMBER", "permissionEditDetails": "EVERY_MEMBER",
		"permissionSendMessage": "EVERY_MEMBER", "groupInviteLink": orNull(g.InviteLink),
	}
}

func (d *Daemon) newGroup(name string, members ...Person) *Group {
	id := sha256.Sum256([]byte(strconv.Itoa(len(d.account.Groups))))
	d.account.Groups = append(d.account.Groups, Group{
		ID: base64.StdEncoding.EncodeToString(id[:]), Name: name, Members: members, Admins: members[:1],
	})
	return &d.account.Groups[len(d.account.Groups)-1]
}

// updateGroup creates a group when no id is given. Failed rows never make it an error.
func (d *Daemon) updateGroup(p *params) (any, *rpcError) {
	id, link := p.text("group-id"), p.text("link")
	if !slices.Contains([]string{"", "enabled", "enabled-with-approval", "enabledWithApproval", "disabled"}, link) {
		return nil, userError("Invalid group link state: " + link)
	}
	group, err := d.account.group(id)
	if id == "" {
		group, err = d.newGroup("", Me), nil
	}
	if err != nil {
		return nil, err
	}
	if err := d.readAvatar(p, &group.Avatar); err != nil {
		return nil, err
	}
	setText(p, "name", &group.Name)
	setText(p, "description", &group.Description)
	if p.get("expiration") != nil {
		group.Expiration = p.integer("expiration")
	}
	if link == "disabled" {
		group.InviteLink = ""
	} else if p.flag("reset-link") || link != "" {
		group.InviteLink = "https://signal.group/#" + strconv.FormatInt(d.nextTimestamp(), 36)
	}
	group.Members = d.changed(p, group.Members, "member")
	group.Admins = d.changed(p, group.Admins, "admin")

	result, _ := d.deliver(d.otherMembers(group), Delivery{Method: "updateGroup", Text: group.Name})
	if id == "" {
		result["groupId"] = group.ID
	}
	return result, nil
}

// changed applies an option, and its "remove-" twin, to a copy of a list of people.
func (d *Daemon) changed(p *params, people []Person, option string) []Person {
	people = slices.Clone(people)
	for _, id := range p.texts(option) {
		if person, err := d.account.person(id); err != nil {
			p.fail(err)
		} else if !includes(people, *person) {
			people = append(people, *person)
		}
	}
	removed := p.texts("remove-" + option)
	return slices.DeleteFunc(people, func(person Person) bool { return slices.ContainsFunc(removed, person.is) })
}

func (d *Daemon) joinGroup(p *params) (any, *rpcError) {
	if !strings.HasPrefix(p.text("uri"), "https://signal.group/#") {
		return nil, userError("Group link is invalid")
	}
	group := d.newGroup("Joined by link", Bob, Me)
	result, _ := d.deliver(d.otherMembers(group), Delivery{Method: "joinGroup"})
	result["groupId"] = group.ID
	return result, nil
}

func (d *Daemon) quitGroup(p *params) (any, *rpcError) {
	p.accept("admin", "delete")
	group, err := d.account.group(p.text("group-id"))
	if err != nil {
		return nil, err
	}
	group.Left = true
	result, _ := d.deliver(d.otherMembers(group), Delivery{Method: "quitGroup"})
	return result, nil
}
