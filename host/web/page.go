package web

import (
	"cmp"
	"embed"
	"html/template"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/sdk/abi"
)

//go:embed templates/*.html static
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(wording()).ParseFS(files, "templates/*.html"))
})

// page is one address of the dashboard. Its name is also its template's.
type page struct {
	name, title string
	// load returns the template's data.
	load func(*visit) (any, error)
}

// visit is one request for a page.
type visit struct {
	*http.Request
	// pending counts the outbox, which every page does.
	pending map[abi.State]int
}

// isRefresh reports whether an open page is updating itself.
func (v *visit) isRefresh() bool { return v.Header.Get("X-Refresh") != "" }

// frame is the data of the layout around each page.
type frame struct {
	Title   string
	Links   []navLink
	Waiting int
	Notice  *notice
	Problem *abi.Error
	Body    template.HTML
}

type navLink struct {
	Page, Title string
	Current     bool
}

func navigation(current string) []navLink {
	links := []navLink{
		{Page: "approvals", Title: "Approvals"}, {Page: "inbox", Title: "Slack inbox"}, {Page: "watches", Title: "Watches"},
		{Page: "skills", Title: "Skills"}, {Page: "audit", Title: "Audit log"}, {Page: "setup", Title: "Setup"},
	}
	for i := range links {
		links[i].Current = links[i].Title == current
	}
	return links
}

func (d *dashboard) show(p page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		pending, outboxErr := d.host.Gateway.CountPending(r.Context())
		v := &visit{r, pending}
		f := frame{Title: p.title, Links: navigation(p.title), Waiting: pending[abi.StateParked] + pending[abi.StateUnknown]}
		if !v.isRefresh() {
			f.Notice = d.takeNotice(r)
		}
		var body strings.Builder
		data, err := p.load(v)
		if err == nil {
			err = templates().ExecuteTemplate(&body, p.name, data)
		}
		status := http.StatusOK
		if err == nil {
			f.Body = template.HTML(body.String()) // a template has escaped it
		} else if status = http.StatusInternalServerError; abi.Is(err, abi.Usage) {
			status = http.StatusBadRequest
		}
		f.Problem = problemOf(cmp.Or(err, outboxErr))
		d.render(w, status, "layout", f)
	}
}

func problemOf(err error) *abi.Error {
	if err == nil {
		return nil
	}
	return abi.AsError(err)
}

// render makes control and direction characters visible in the whole page, so that no template can forget to.
func (d *dashboard) render(w http.ResponseWriter, status int, name string, data any) {
	var html strings.Builder
	if err := templates().ExecuteTemplate(&html, name, data); err != nil {
		d.host.Log.Error("a page of the dashboard failed", "error", err)
		http.Error(w, "This page failed. The daemon's log says why.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, strings.ReplaceAll(display.Text(html.String()), "<U+", "&lt;U+"))
}
