package web_test

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/audit"
)

func (s *site) delivered() (texts []string) {
	for _, delivery := range s.signal.Deliveries() {
		texts = append(texts, delivery.Text)
	}
	return texts
}

func TestApprovalsArriveLiveAndWhole(t *testing.T) {
	s := newSite(t, "")
	s.signal.Edit(func(account *signalcli.Account) {
		for i := range account.People {
			if account.People[i].Number == signalcli.Bob.Number {
				account.People[i].Name = markup
			}
		}
	})
	b := s.open()
	b.sees("Nothing waits for you")

	text := "First line\n" + markup + "\n" + strings.Repeat("long", 100) + " the end"
	s.park("send_message", signalcli.Bob.Number, text)
	s.park("send_message", "Alice", "Not this one")
	b.sees("First line\n"+markupShown+"\n", "long the end", markupShown+" (", signalcli.Bob.Number, "Not this one")
	if title := b.eval[string]("document.title"); !strings.HasPrefix(title, "(2) Approvals") {
		t.Errorf("the title is %q", title)
	}
	b.inspect("approvals-markup")

	b.click("Approve and send")
	b.sees("Sent.")
	b.click("Deny")
	b.sees("It will not be sent.", "Nothing waits for you")
	if sent := s.delivered(); len(sent) != 1 || sent[0] != text {
		t.Errorf("delivered %q", sent)
	}
	for _, decision := range []string{audit.Approved, audit.Denied} {
		if records := s.Audit(audit.Filter{Decision: decision}); len(records) == 0 || records[0].Approver != "dashboard" {
			t.Errorf("%s: the log has %+v", decision, records)
		}
	}
}

func TestApprovalsShowFilesAndCards(t *testing.T) {
	s := newSite(t, "")
	s.park("send_message", "Alice", "Sunday suits me. Shall we meet at the trailhead at nine?")
	s.mention(slack.Alex, "could you review the release notes today?")
	b := s.open()
	b.sees("Sunday suits me", "Yes, I will review it this afternoon.")
	b.inspect("approvals")
	b.click("See what it answers")
	b.await("the question is marked", func() bool {
		return strings.Contains(b.eval[string]("document.querySelector('article:has(> :target)').innerText"), "release notes today?")
	})
	b.click("Approvals")

	var picture bytes.Buffer
	check(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 30, 20))))
	s.park("send_attachment", "Alice", "--path", s.WriteFile("signal-outbox/map.png", picture.String()))
	b.sees("map.png (image/png")
	b.await("the picture shows", func() bool { return b.eval[int]("document.querySelector('.files img').naturalWidth") == 30 })

	s.park("send_attachment", "Alice", "--path", s.WriteFile("signal-outbox/page.html", "<script>alert(1)</script>"))
	c := s.signIn()
	got := c.get(c.base + "file?n=0&intent=" + s.Pending()[3].ID)
	if got.body != "<script>alert(1)</script>" || got.Header.Get("Content-Type") != "application/octet-stream" ||
		!strings.HasPrefix(got.Header.Get("Content-Disposition"), "attachment") {
		t.Errorf("an attached page came as %v: %s", got.Header, got.body)
	}
	c.get(c.base + "file?n=1&intent=" + s.Pending()[3].ID).expect(404)
}

func TestWhatIsNoMessageIsNotCalledASend(t *testing.T) {
	s := newSite(t, "")
	s.park("leave_group", "Hiking")
	b := s.open()
	b.sees("Hiking", "Leave a group")
	b.inspect("approvals-change")
	b.click("Deny")
	b.sees("It will not be done.")
	s.park("leave_group", "Hiking")
	b.click("Approve")
	b.sees("Done.", "Nothing waits for you")
}

func TestApprovalsThatGoWrong(t *testing.T) {
	s := newSite(t, "")
	s.park("send_message", "Alice", "Hello")
	b := s.open()
	s.signal.Close()
	b.click("Approve and send")
	b.sees("Not sent, and still waiting")

	check(t, s.signal.Resume())
	s.signal.FailNext("send", signalcli.Garbage)
	b.click("Approve and send")
	b.sees("It may have gone out")
	b.seesNo("Approve and send")
	b.inspect("approvals-unknown")
	b.click("I have checked; clear it")
	b.sees("Cleared from the list.", "Nothing waits for you")
}

func TestButtonThatSlidUnderThePointerIgnoresTheClick(t *testing.T) {
	s := newSite(t, "")
	s.park("send_message", "Alice", "First")
	s.park("send_message", "Bob", "Second")
	b := s.open()
	b.await("the buttons take clicks", func() bool {
		return b.eval[bool]("document.readyState === 'complete' && !document.querySelector('[aria-disabled]')")
	})
	// The click lands in the very moment in which the first card goes.
	b.eval[bool](`new MutationObserver((_, observer) => {
		observer.disconnect();
		document.addEventListener('submit', (event) => { window.ignored = event.defaultPrevented; }, {once: true});
		document.querySelector('.primary').click();
	}).observe(document.getElementById('page'), {childList: true})`)
	s.Run("deny", s.Pending()[0].ID).Expect(0)
	b.await("the click is handled", func() bool { return b.eval[bool]("window.ignored") || len(s.delivered()) > 0 })
	if sent := s.delivered(); len(sent) > 0 {
		t.Errorf("%q went out unread", sent)
	}
}

func TestKeyboardAlone(t *testing.T) {
	s := newSite(t, "")
	s.park("send_message", "Alice", "First")
	s.park("send_message", "Bob", "Second")
	b := s.open()
	b.inspect("approvals-two")
	b.do(chromedp.KeyEvent("jj" + kb.Tab))
	s.park("send_message", "Bob", "Third")
	b.sees("Third") // an update leaves the focus where it is
	b.await("the button takes presses", func() bool { return b.eval[bool]("document.activeElement.matches('.primary:not([aria-disabled])')") })
	b.do(chromedp.KeyEvent(kb.Enter))
	b.sees("Sent.")
	if sent := s.delivered(); len(sent) != 1 || sent[0] != "Second" {
		t.Errorf("delivered %q", sent)
	}
	b.do(chromedp.KeyEvent("5"))
	b.sees("Every call and request")
}

func TestNotificationHoldsNoTextAndSkipsSlackCards(t *testing.T) {
	env, calls := fakePrograms(t, "notify-send", "osascript", "powershell.exe")
	s := newSite(t, "[dashboard]\nlisten = \"127.0.0.1:0\"\n", env...)
	s.mention(slack.Alex, "could you review the release notes today?")
	for n, text := range []string{"The safe opens with 4711", "And the key is under the mat"} {
		s.park("send_message", "Alice", text)
		testhost.Eventually(t, "the desktop is told", func() bool { return len(calls()) > n })
	}
	for _, call := range calls() {
		if len(calls()) != 2 || !strings.Contains(call, "A send waits for your approval") || strings.Contains(call, "Alice") || strings.Contains(call, "4711") {
			t.Fatalf("the notifications were %q", calls())
		}
	}
}
