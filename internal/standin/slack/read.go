package slack

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// visible finds a conversation that the caller may know of.
func (s *Server) visible(r request, id string) (*conversation, error) {
	c := s.channel(id)
	if c == nil || (c.Type != Public && !c.has(r.user)) {
		return nil, refuse("channel_not_found")
	}
	return c, nil
}

// readable finds the "channel" argument and checks its scope for an ability.
func (s *Server) readable(r request, ability string) (*conversation, error) {
	c, err := s.visible(r, r.Get("channel"))
	if err != nil {
		return nil, err
	}
	if ability == "history" && r.user == Bot && !c.has(Bot) {
		return nil, refuse("not_in_channel")
	}
	return c, r.need(c.Type.scope(ability))
}

// page answers with the part of items that the cursor and limit select.
func (s *Server) page[T any](r request, key string, items []T) (object, error) {
	start, err := strconv.Atoi(strings.TrimPrefix(cmp.Or(r.Get("cursor"), "0"), "offset:"))
	if err != nil || start < 0 || start > len(items) {
		return nil, refuse("invalid_cursor")
	}
	limit, err := strconv.Atoi(cmp.Or(r.Get("limit"), "100"))
	if err != nil || limit < 0 || limit > 1000 {
		return nil, refuse("invalid_limit")
	}
	end := min(len(items), start+min(cmp.Or(limit, 100), s.opts.PageSize))
	next := ""
	if end < len(items) {
		next = "offset:" + strconv.Itoa(end)
	}
	return object{key: append([]T{}, items[start:end]...), "has_more": next != "",
		"response_metadata": object{"next_cursor": next}}, nil
}

func (r request) flag(name string) bool { return r.Get(name) == "true" || r.Get(name) == "1" }

// covers applies oldest, latest and inclusive. Timestamps are of equal
// length until the year 2286, so they compare as text.
func (r request) covers(ts string) bool {
	oldest, latest := r.Get("oldest"), r.Get("latest")
	if ts == oldest || ts == latest {
		return r.flag("inclusive")
	}
	return ts > oldest && (latest == "" || ts < latest)
}

func (s *Server) history(r request) (object, error) {
	c, err := s.readable(r, "history")
	if err != nil {
		return nil, err
	}
	var found []Message
	for _, m := range slices.Backward(c.messages) {
		if (!m.isReply() || m.Subtype == "thread_broadcast") && r.covers(m.TS) {
			found = append(found, *m)
		}
	}
	return s.page(r, "messages", found)
}

func (s *Server) replies(r request) (object, error) {
	c, err := s.readable(r, "history")
	if err != nil {
		return nil, err
	}
	parent := c.find(r.Get("ts"))
	if parent == nil {
		return nil, refuse("thread_not_found")
	}
	found := []Message{*parent}
	for _, m := range c.messages {
		if m.isReply() && m.ThreadTS == parent.TS && r.covers(m.TS) {
			found = append(found, *m)
		}
	}
	return s.page(r, "messages", found)
}

func (c *conversation) describe(viewer string) object {
	info := object{"id": c.ID, "is_im": c.Type == Direct}
	if c.Type == Direct {
		info["user"] = c.Members[0]
		if c.Members[0] == viewer {
			info["user"] = c.Members[1]
		}
		return info
	}
	info["name"], info["is_member"] = c.Name, c.has(viewer)
	info["is_channel"], info["is_mpim"], info["is_private"] = c.Type != Group, c.Type == Group, c.Type != Public
	return info
}

func (s *Server) conversationInfo(r request) (object, error) {
	c, err := s.readable(r, "read")
	if err != nil {
		return nil, err
	}
	return object{"channel": c.describe(r.user)}, nil
}

func (s *Server) members(r request) (object, error) {
	c, err := s.readable(r, "read")
	if err != nil {
		return nil, err
	}
	return s.page(r, "members", c.Members)
}

func (s *Server) listConversations(r request) (object, error) {
	return s.conversationsWhere(r, func(c *conversation) bool { return c.Type == Public || c.has(r.user) })
}

func (s *Server) ownConversations(r request) (object, error) {
	return s.conversationsWhere(r, func(c *conversation) bool { return c.has(r.user) })
}

func (s *Server) conversationsWhere(r request, keep func(*conversation) bool) (object, error) {
	types := map[string]ChannelType{"public_channel": Public, "private_channel": Private, "im": Direct, "mpim": Group}
	var found []object
	for name := range strings.SplitSeq(cmp.Or(r.Get("types"), "public_channel"), ",") {
		kind, ok := types[name]
		if !ok {
			return nil, refuse("invalid_types")
		}
		if err := r.need(kind.scope("read")); err != nil {
			return nil, err
		}
		for _, c := range s.channels {
			if c.Type == kind && keep(c) {
				found = append(found, c.describe(r.user))
			}
		}
	}
	return s.page(r, "channels", found)
}

func (s *Server) userInfo(r request) (object, error) {
	u, ok := s.users[r.Get("user")]
	if !ok {
		return nil, refuse("user_not_found")
	}
	profile := object{"display_name": u.Name, "real_name": u.RealName}
	if r.need("users:read.email") == nil {
		profile["email"] = u.Email
	}
	return object{"user": object{"id": u.ID, "team_id": Team, "name": u.Name, "real_name": u.RealName,
		"is_bot": u.IsBot, "tz": "UTC", "profile": profile}}, nil
}

func (s *Server) getPermalink(r request) (object, error) {
	c, err := s.visible(r, r.Get("channel"))
	if err != nil {
		return nil, err
	}
	m := c.find(r.Get("message_ts"))
	if m == nil {
		return nil, refuse("message_not_found")
	}
	return object{"channel": c.ID, "permalink": Permalink(*m)}, nil
}

// search finds messages that hold every word of the query, newest first,
// private ones included. It knows none of Slack's modifiers.
func (s *Server) search(r request) (object, error) {
	words := strings.Fields(strings.ToLower(r.Get("query")))
	if len(words) == 0 {
		return nil, refuse("no_query")
	}
	var hits []*Message
	for _, c := range s.channels {
		for _, m := range c.messages {
			lacks := func(word string) bool { return !strings.Contains(strings.ToLower(m.Text), word) }
			if (c.Type == Public || c.has(r.user)) && !slices.ContainsFunc(words, lacks) {
				hits = append(hits, m)
			}
		}
	}
	slices.SortFunc(hits, func(a, b *Message) int { return strings.Compare(b.TS, a.TS) })

	count, _ := strconv.Atoi(r.Get("count"))
	number, _ := strconv.Atoi(r.Get("page"))
	count, number = min(cmp.Or(max(count, 0), 20), 100, s.opts.PageSize), max(number, 1)
	matches := []object{}
	for _, m := range hits[min(len(hits), (number-1)*count):min(len(hits), number*count)] {
		matches = append(matches, object{"type": "message", "ts": m.TS, "text": m.Text, "user": m.User,
			"username": s.users[m.User].Name, "permalink": Permalink(*m), "channel": s.channel(m.Channel).describe(r.user)})
	}
	paging := object{"count": count, "total": len(hits), "page": number, "pages": (len(hits) + count - 1) / count}
	return object{"query": r.Get("query"), "messages": object{"total": len(hits), "paging": paging, "matches": matches}}, nil
}
