package web

import (
	"context"
	"net/http"
	"strings"

	"github.com/skillhost/skillhost/host/mcp/guard"
	"github.com/skillhost/skillhost/host/setup/slacklogin"
	"github.com/skillhost/skillhost/host/web/signin"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

type sessionKey struct{}

func sessionOf(r *http.Request) *signin.Session {
	return r.Context().Value(sessionKey{}).(*signin.Session)
}

// ServeHTTP holds every check that stands between the network and a page.
func (d *dashboard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin") // a page's path is half of its session
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")

	reads := r.Method == http.MethodGet
	switch path := r.URL.Path; {
	case !guard.LocalHost(r.Host, d.address):
		http.Error(w, "The dashboard answers only at http://"+d.address, http.StatusMisdirectedRequest)
	case r.Header.Get("Origin") != "" && !fromOwnPage(r):
		http.Error(w, "Requests from other pages are refused.", http.StatusForbidden)
	case reads && path == slacklogin.CallbackPath:
		slacklogin.Callback(d.host.Home).ServeHTTP(w, r)
	case reads && path == signin.LinkPath:
		d.signIn(w, r)
	case reads && strings.HasPrefix(path, "/static/") && !strings.HasSuffix(path, "/"):
		http.ServeFileFS(w, r, files, path)
	default:
		d.serveSignedIn(w, r)
	}
}

// fromOwnPage compares ports too: to a browser, every port of 127.0.0.1 is the same site.
func fromOwnPage(r *http.Request) bool {
	return strings.EqualFold(r.Header.Get("Origin"), "http://"+r.Host)
}

func (d *dashboard) serveSignedIn(w http.ResponseWriter, r *http.Request) {
	switch session := d.sessions.Of(r); {
	case session == nil:
		d.render(w, http.StatusUnauthorized, "signedout", signedOut{})
	case r.Method != http.MethodGet && r.Method != http.MethodHead && !fromOwnPage(r):
		http.Error(w, "A change must come from the dashboard's own page.", http.StatusForbidden)
	default:
		d.routes().ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), sessionKey{}, session)))
	}
}

type signedOut struct{ SpentLink bool }

func (d *dashboard) signIn(w http.ResponseWriter, r *http.Request) {
	if !signin.Redeem(d.host.Home, r.URL.Query().Get("code")) {
		d.render(w, http.StatusUnauthorized, "signedout", signedOut{SpentLink: true})
		return
	}
	session := d.sessions.Begin(d.ctx, w)
	context.AfterFunc(session.Context, func() { d.notices.Delete(session) })
	go d.loadAuditSummaries()
	http.Redirect(w, r, session.Base+"approvals", http.StatusSeeOther)
}

func (*dashboard) signOut(w http.ResponseWriter, r *http.Request) {
	sessionOf(r).End(w)
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (*dashboard) goHome(w http.ResponseWriter, r *http.Request) {
	http.Redirect(w, r, sessionOf(r).Base+"approvals", http.StatusSeeOther)
}
