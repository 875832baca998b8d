package desktop

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func classesOnPage() []string {
	return evaluate[[]string]("[...new Set([...document.querySelectorAll('body *')].flatMap((e) => [...e.classList]))]")
}

// Every class that the stand-in draws in a captured state must occur in the captures of Signal's own UI.
func TestClassNamesAgreeWithCaptures(t *testing.T) {
	reference := os.Getenv("SKILLHOST_REFERENCE")
	if reference == "" {
		t.Skip("SKILLHOST_REFERENCE is not set")
	}
	// Parts of the window that no capture covers, and that are named as in Signal's source.
	known := []string{"Inbox", "NavTabs", "NavTabs__Container", "NavTabs__Item", "NavTabs__TabPanel"}
	for _, path := range must(filepath.Glob(filepath.Join(reference, "signal-desktop", "captures", "*.html"))) {
		check(t, app.ShowHTML(string(must(os.ReadFile(path)))))
		known = append(known, classesOnPage()...)
	}

	for name, state := range map[string]struct {
		owner []Action
		steps []step
	}{
		"inbox":         {},
		"bottom":        {owner: slices.Repeat([]Action{ScrollList(farDown)}, 6)},
		"archive":       {owner: []Action{ShowArchive(true)}},
		"narrow":        {owner: []Action{Narrow(true)}},
		"search":        {owner: []Action{Search("alice")}},
		"no results":    {owner: []Action{Search("zzzz")}},
		"direct":        {owner: []Action{OpenChat(Alice), StageReply(), LargeComposer(true)}},
		"editing":       {owner: []Action{OpenChat(BookClub), EditLast()}},
		"first unread":  {owner: []Action{OpenChat(BusyTown)}},
		"request":       {owner: []Action{OpenChat(Rex)}},
		"admins only":   {owner: []Action{OpenChat(TownNotices)}},
		"emoji popup":   {owner: []Action{OpenChat(Bob)}, steps: []step{insert("🎉 :smi")}},
		"mention popup": {owner: []Action{OpenChat(BookClub)}, steps: []step{insert("@al")}},
		"toast":         {owner: []Action{OpenChat(OldTeam)}, steps: []step{insert("hi"), press("Enter", true)}},
		"safety number": {owner: []Action{OpenChat(Sam2)}, steps: []step{insert("hi"), press("Enter", true)}},
	} {
		arrange(t, state.owner...)
		drive(t, state.steps...)
		for _, class := range classesOnPage() {
			if !slices.Contains(known, class) {
				t.Errorf("%s: no capture has the class %s", name, class)
			}
		}
	}
}
