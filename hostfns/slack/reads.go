package slack

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"

	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

const (
	defaultMessages, maxMessages = 100, 1000
	defaultMatches, maxMatches   = 20, 100
	pageSize                     = 999
)

// mayRead checks a conversation's id and any timestamps that are given.
func (r request) mayRead(channel string, timestamps ...string) error {
	if !kinds.IsSlackChannel(channel) {
		return abi.Errorf(abi.Usage, "%q is not the id of a Slack conversation", channel).WithHint("an id looks like C012ABCDEF")
	}
	if !r.call.MayRead(channel) {
		return abi.Errorf(abi.Refused, "%s may not see the conversation %s", r.call.Skill, channel).
			WithHint("to allow it, add it to chats under [skills.%s] in skills.toml", r.call.Skill)
	}
	return checkTimestamps(timestamps...)
}

func checkTimestamps(timestamps ...string) error {
	for _, ts := range timestamps {
		if ts != "" && slack.Time(ts).IsZero() {
			return abi.Errorf(abi.Usage, "%q is not a Slack timestamp", ts).WithHint("one looks like 1700000000.000100")
		}
	}
	return nil
}

func limitOf(asked, fallback, most int) (int, error) {
	if asked < 0 || asked > most {
		return 0, abi.Errorf(abi.Usage, "the limit must be between 1 and %d, not %d", most, asked)
	}
	return cmp.Or(asked, fallback), nil
}

func (r request) identity(w *workspace, _ struct{}) (slack.Identity, error) { return w.Identity, nil }

func (r request) history(w *workspace, in slack.Range) (slack.Page, error) {
	in.TS = ""
	return r.messages(w, slack.OpHistory, in)
}

func (r request) thread(w *workspace, in slack.Range) (slack.Page, error) {
	if in.TS == "" {
		return slack.Page{}, abi.Errorf(abi.Usage, "a thread needs the ts of its parent")
	}
	return r.messages(w, slack.OpThread, in)
}

// messages keeps the newest in.Limit. History comes newest first, so it can
// stop early; a thread comes oldest first, so all its pages are read.
func (r request) messages(w *workspace, method string, in slack.Range) (slack.Page, error) {
	limit, err := limitOf(in.Limit, defaultMessages, maxMessages)
	if err := cmp.Or(err, r.mayRead(in.Channel, in.TS, in.Oldest, in.Latest)); err != nil {
		return slack.Page{}, err
	}
	args := arguments("channel", in.Channel, "ts", in.TS, "oldest", in.Oldest, "latest", in.Latest,
		"inclusive", strconv.FormatBool(in.Inclusive), "limit", strconv.Itoa(pageSize))
	if in.TS == "" {
		args.Set("limit", strconv.Itoa(min(limit+1, pageSize)))
	}
	parent, others := []slack.Message{}, []slack.Message{}
	err = w.asReader(func(as webapi.Role) error {
		return r.eachPage(r.ctx, as, method, args, func(page wirePage) bool {
			for _, m := range page.Messages {
				if m.TS == in.TS {
					parent = []slack.Message{w.message(in.Channel, m)} // Slack repeats it on every page
				} else if m.written() && inRange(in, m.TS) {
					others = append(others, w.message(in.Channel, m))
				}
			}
			return in.TS != "" || len(others) <= limit
		})
	})
	slices.SortFunc(others, func(a, b slack.Message) int { return slack.Time(a.TS).Compare(slack.Time(b.TS)) })
	dropped := max(0, len(others)-limit)
	return slack.Page{Messages: append(parent, others[dropped:]...), Truncated: dropped > 0}, err
}

func inRange(r slack.Range, ts string) bool {
	if ts == r.Oldest || ts == r.Latest {
		return r.Inclusive
	}
	return after(ts, r.Oldest) && (r.Latest == "" || after(r.Latest, ts))
}

func after(ts, other string) bool { return slack.Time(ts).After(slack.Time(other)) }

// arguments makes a form from names and values, without the empty ones.
func arguments(pairs ...string) url.Values {
	args := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			args.Set(pair[0], pair[1])
		}
	}
	return args
}

func (r request) channelInfo(w *workspace, in slack.Ref) (slack.Channel, error) {
	if err := r.mayRead(in.Channel); err != nil {
		return slack.Channel{}, err
	}
	return r.lookUpChannel(r.ctx, w, in.Channel)
}

func (r request) channelList(w *workspace, _ struct{}) ([]slack.Channel, error) {
	channels := []slack.Channel{}
	args := arguments("types", "public_channel,private_channel", "exclude_archived", "true", "limit", strconv.Itoa(pageSize))
	err := w.asReader(func(as webapi.Role) error {
		return r.eachPage(r.ctx, as, slack.OpChannels, args, func(page wirePage) bool {
			for _, c := range page.Channels {
				if r.call.MayRead(c.ID) {
					channels = append(channels, c.channel())
				}
			}
			return true
		})
	})
	return channels, err
}

func (r request) members(w *workspace, in slack.Ref) ([]string, error) {
	if err := r.mayRead(in.Channel); err != nil {
		return nil, err
	}
	var members []string
	err := w.asReader(func(as webapi.Role) error {
		return r.eachPage(r.ctx, as, slack.OpMembers, arguments("channel", in.Channel, "limit", strconv.Itoa(pageSize)), func(page wirePage) bool {
			members = append(members, page.Members...)
			return true
		})
	})
	return members, err
}

func (r request) permalink(w *workspace, in slack.Ref) (string, error) {
	if err := r.mayRead(in.Channel, in.TS); err != nil {
		return "", err
	}
	var reply struct{ Permalink string }
	err := w.asReader(func(as webapi.Role) error {
		return r.api.Call(r.ctx, as, slack.OpPermalink, arguments("channel", in.Channel, "message_ts", in.TS), &reply)
	})
	return reply.Permalink, err
}

func (r request) userInfo(_ *workspace, id string) (slack.User, error) {
	if !kinds.IsSlackUser(id) {
		return slack.User{}, abi.Errorf(abi.Usage, "%q is not a Slack member id", id)
	}
	return r.lookUpUser(r.ctx, id)
}

func (r request) search(w *workspace, in slack.Search) ([]slack.Match, error) {
	limit, err := limitOf(in.Limit, defaultMatches, maxMatches)
	if err != nil {
		return nil, err
	}
	matches, err := r.searchMessages(r.ctx, w, arguments("query", in.Query, "count", strconv.Itoa(limit)))
	return slices.DeleteFunc(matches, func(m slack.Match) bool { return !r.call.MayRead(m.Channel) }), err
}
