package slack

import (
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/sdk/slack"
)

func TestWhatAMessageShowsBesideItsText(t *testing.T) {
	t.Parallel()
	w := &workspace{Owner: "UOWNER", Bot: "UBOT", now: time.Now}
	long := strings.Repeat("é", slack.MaxText)
	for name, c := range map[string]struct{ parts, want string }{
		"an alert": {
			`"attachments":[{"fallback":"short","pretext":"Firing","title":"Disk full","title_link":"https://a.example/1","text":"db-3 &gt; 95%",
				"fields":[{"title":"Free","value":2}],"footer":"Pager","ts":1700000000,"actions":[{"text":"Ack","value":"SECRET"}]}]`,
			"Firing\n<https://a.example/1|Disk full>\ndb-3 &gt; 95%\nFree: 2\nPager",
		},
		"only a fallback": {`"attachments":[{"fallback":"Build failed","image_url":"https://a.example/1.png"}]`, "Build failed"},
		"blocks in an attachment": {
			`"attachments":[{"fallback":"[no preview available]","blocks":[{"type":"section","text":{"type":"mrkdwn","text":"*Down*"}}]}]`, "*Down*",
		},
		"an app's blocks": {
			`"text":"New alert","blocks":[{"type":"header","text":{"type":"plain_text","text":"New alert"}},{"type":"divider"},
				{"type":"section","fields":[{"type":"mrkdwn","text":"a"},{"type":"mrkdwn","text":"b"}]},
				{"type":"context","elements":[{"type":"image","alt_text":"x"},{"type":"mrkdwn","text":"c"}]},
				{"type":"actions","elements":[{"type":"button","value":"SECRET","text":{"type":"plain_text","text":"Ack"}}]}]`,
			"a\nb\nc",
		},
		"a person's blocks": {
			`"text":"*hi* there","blocks":[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"hi there"}]}]}]`, "",
		},
		"rich text alone": {
			`"blocks":[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"a<b "},{"type":"user","user_id":"UOWNER"}]}]}]`,
			"a&lt;b <@UOWNER>",
		},
		"a forward": {
			`"attachments":[{"is_share":true,"is_msg_unfurl":true,"channel_id":"C1","author_name":"Sam","text":"<@UBOT> <@UOWNER> help"}]`,
			"[Forwarded from Sam]\n<@UBOT> <@UOWNER> help",
		},
		"forwards from elsewhere": {
			`"attachments":[{"is_share":true,"channel_id":"C2","text":"private"},{"is_share":true,"text":"private"},
				{"channel_id":"D2","text":"private"},{"is_share":true,"channel_id":"C1","text":"here"}]`,
			strings.Repeat("[Forwarded from another conversation, and left out]\n", 3) + "[Forwarded from someone]\nhere",
		},
		"previews of links": {
			`"attachments":[{"is_msg_unfurl":true,"channel_id":"C2","text":"private"},{"is_msg_unfurl":true,"channel_id":"C1","text":"here"}]`,
			"[Forwarded from another conversation, and left out]\n[Forwarded from someone]\nhere",
		},
		"a file":         {`"files":[{"name":"a<b.log","url_private":"https://a.example/SECRET"}]`, "[File: a&lt;b.log]"},
		"odd shapes":     {`"blocks":7,"attachments":[null,{"text":{},"fields":"x"},{"text":"kept"}],"files":null`, "kept"},
		"the bot's card": {`"user":"UBOT","blocks":[{"type":"section","text":{"type":"mrkdwn","text":"a draft"}}]`, ""},
		"at the limit":   {`"attachments":[{"text":"` + long + `"}]`, long},
		"past the limit": {`"attachments":[{"text":"` + long + `x"}]`, long + "… [the rest is left out]"},
	} {
		m, _ := w.fromEvent([]byte(`{"event":{"type":"message","channel":"C1","ts":"1700000000.000100",` + c.parts + `}}`))
		if m.TS == "" || m.Attached != c.want || m.MentionsBot || m.MentionsOwner {
			t.Errorf("%s: got %+.200v, want %.200q attached and no mention", name, m, c.want)
		}
	}
}
