// Package web is the dashboard: pages that the daemon renders for the owner's
// browser. It asks nothing of any skill while no page is open.
package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"

	"github.com/skillhost/skillhost/host/daemon"
	"github.com/skillhost/skillhost/host/mcp/guard"
	"github.com/skillhost/skillhost/host/setup/doctor"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/host/web/notify"
	"github.com/skillhost/skillhost/host/web/signin"
	"github.com/skillhost/skillhost/internal/beacon"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/audit"
)

// name is the dashboard's block in skills.toml, and its name in the audit log.
const name = "dashboard"

type dashboard struct {
	// ctx ends when the door closes.
	ctx      context.Context
	host     *skill.Host
	address  string
	sessions signin.Sessions
	routes   func() *http.ServeMux
	// notices holds, for each *signin.Session, the *notice that its next page shows.
	notices sync.Map

	// finished signals the end of a task.
	finished beacon.Beacon
	chain    task[audit.Verification]
	checks   task[[]doctor.Row]
}

// Door returns the dashboard as a door of the daemon.
func Door(host *skill.Host) daemon.Door {
	return daemon.Door{
		Name: name,
		Address: func(config *policy.Config) string {
			if !config.Dashboard.Enabled {
				return ""
			}
			return config.Dashboard.Listen
		},
		Server: func(ctx context.Context, bound net.Addr) (*http.Server, error) {
			if err := checkLoopback(bound); err != nil {
				return nil, err
			}
			d := &dashboard{ctx: ctx, host: host, address: bound.String()}
			d.routes = sync.OnceValue(d.signedInRoutes)
			go notify.Run(ctx, host)
			return guard.Bounded(d), nil
		},
	}
}

func checkLoopback(bound net.Addr) error {
	if tcp, ok := bound.(*net.TCPAddr); ok && tcp.IP.IsLoopback() {
		return nil
	}
	return errors.New(`it has no encryption, so it serves this machine only; set listen under [dashboard] to an address such as "127.0.0.1:31337", and reach it from elsewhere through ssh -L`)
}

// signedInRoutes lie side by side under a session's path, so pages link to each other by bare names.
func (d *dashboard) signedInRoutes() *http.ServeMux {
	mux := http.NewServeMux()
	for _, p := range []page{
		{"approvals", "Approvals", d.approvalsPage},
		{"inbox", "Slack inbox", d.inboxPage},
		{"item", "Slack inbox", d.itemPage},
		{"watches", "Watches", d.watchesPage},
		{"skills", "Skills", d.skillsPage},
		{"audit", "Audit log", d.auditPage},
		{"setup", "Setup", d.setupPage},
	} {
		mux.Handle("GET /{session}/"+p.name, d.show(p))
	}
	for path, do := range map[string]action{
		"approve":      d.approve,
		"deny":         d.deny,
		"draft":        d.command(slackSkill, "inbox draft", "A new draft is ready. Nothing is posted until you approve it.", "id", "note"),
		"snooze":       d.command(slackSkill, "inbox snooze", "Snoozed.", "id", "until"),
		"dismiss":      d.command(slackSkill, "inbox dismiss", "Dismissed.", "id"),
		"watch-thread": d.command(slackSkill, "watch", "Watching the thread.", "link", "reason"),
		"stop-thread":  d.command(slackSkill, "watch stop", "The thread is no longer watched.", "id"),
		"stop-chat":    d.command(desktopSkill, "unwatch", "The chat is no longer watched.", "id"),
		"verify":       d.verifyAgain,
		"check":        d.checkAgain,
	} {
		mux.Handle("POST /{session}/"+path, d.act(do))
	}
	mux.Handle("GET /{session}/{$}", http.HandlerFunc(d.goHome))
	mux.HandleFunc("GET /{session}/changes", d.streamChanges)
	mux.HandleFunc("GET /{session}/file", d.serveAttachment)
	mux.HandleFunc("POST /{session}/signout", d.signOut)
	return mux
}
