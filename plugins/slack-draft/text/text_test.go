package text

import (
	"slices"
	"testing"
)

func TestRedactEmails(t *testing.T) {
	for in, want := range map[string]string{
		"ask Ann.O'Neil+x@Mail.Example.COM.":                            "ask [redacted-email].",
		"<mailto:a@example.com|a@example.com>":                          "<mailto:[redacted-email]|[redacted-email]>",
		"<https://crm.example/?u=jo%2Bx%40corp.example&p=pkg%401.2|Jo>": "<https://crm.example/?u=[redacted-email]&p=pkg%401.2|Jo>",
		"jürgen@bücher.example,b@example.org":                           "[redacted-email],[redacted-email]",
		"请联系a@example.com谢谢":                                            "请联系[redacted-email]谢谢",
		"<@U1> @here pkg@1.2.3 root@host @a.b a@ @@":                    "<@U1> @here pkg@1.2.3 root@host @a.b a@ @@",
	} {
		if got := RedactEmails(in); got != want {
			t.Errorf("%q gave %q", in, got)
		}
	}
}

func TestKeywordsComeFromProse(t *testing.T) {
	got := Keywords(Prose(`<@UOWNER> can you check the "Retry" policy in:#leads? <https://x.example/abc|Runbook> <https://x.example/def> retry`), 12)
	if want := []string{"runbook", "policy", "leads", "retry"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestClipCountsCharacters(t *testing.T) {
	if whole, cut := Clip("äöü", 3), Clip("äöüß", 3); whole != "äöü" || cut != "äö…" {
		t.Errorf("got %q and %q", whole, cut)
	}
}
