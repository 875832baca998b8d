package main

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"
	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/bench/measure"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/hostfns/store"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

func init() { register("sandbox", sandboxCost) }

const (
	sandboxCalls = 1000
	sandboxAim   = 300 * time.Microsecond
	newestNotes  = "SELECT id, body FROM notes ORDER BY id DESC LIMIT 50"
	chatRows     = "button[data-id]"
)

// sandboxCost sets a warm call, with its schema check, policy, worker and audit
// records, beside the same work done by this process itself.
func sandboxCost(b *Bench) error {
	app, h, err := startDesktop(b, "")
	if err != nil {
		return err
	}
	module := filepath.Join(b.Dir, "relay.wasm")
	if _, err := measure.Output(exec.Command("go", "run", "./bench/testdata/relay", "-o", module)); err != nil {
		return err
	}
	if err := errors.Join(h.Work("Added", "add", module, "--yes")(), h.Work("", "run", "relay", "query", "--code", newestNotes)()); err != nil {
		return err
	}
	host, err := skill.Open(skill.Options{Home: home.Under(h.Dir)})
	if err != nil {
		return err
	}
	b.Cleanup(func() { _ = host.Close() })
	query, err := nativeQuery(b, filepath.Join(host.Home.Skill("relay"), store.FileName))
	if err != nil {
		return err
	}
	extract, err := nativeExtract(b, app.URL())
	if err != nil {
		return err
	}
	for _, c := range []struct {
		name, command, code, want string
		native                    func() ([]byte, error)
	}{
		{"a call that does nothing", "nothing", "x", "x", func() ([]byte, error) { return []byte("x"), nil }},
		{"a query for 50 rows", "query", newestNotes, "9951", query},
		{"reading the page's rows over CDP", "extract", chatRows, desktop.Alice, extract},
		{"the page's rows, parsed and written again by the guest", "decode", chatRows, desktop.Alice, extract},
	} {
		request := skill.Request{Skill: "relay", Command: c.command, Args: fmt.Appendf(nil, `{"code":%q}`, c.code), Caller: policy.Caller{Name: "cli", Ceiling: abi.Read}}
		native, nativeErr := medianOf(c.want, c.native)
		sandboxed, err := medianOf(c.want, func() ([]byte, error) {
			outcome := host.Invoke(b.Context, request)
			return outcome.Output, outcome.Err()
		})
		if err := errors.Join(nativeErr, err); err != nil {
			return err
		}
		b.Report(Row{Name: "through the sandbox: " + c.name, Ours: Took(sandboxed), Peer: Took(native), PeerName: "native", Limit: Took(native + sandboxAim)})
	}
	return nil
}

func medianOf(want string, work func() ([]byte, error)) (time.Duration, error) {
	samples, err := measure.Repeat(sandboxCalls, func() error {
		output, err := work()
		if err == nil && !bytes.Contains(output, []byte(want)) {
			return fmt.Errorf("no %q in %.200s", want, output)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return samples.Median(), nil
}

func nativeQuery(b *Bench, path string) (func() ([]byte, error), error) {
	db, err := sqlite3.Open(path)
	if err != nil {
		return nil, err
	}
	rows, _, err := db.Prepare("SELECT json_group_array(json_object('id', id, 'body', body)) FROM (" + newestNotes + ")")
	b.Cleanup(func() { _, _ = rows.Close(), db.Close() })
	return func() ([]byte, error) {
		rows.Step()
		text := rows.ColumnBlob(0, nil)
		return text, rows.Reset()
	}, err
}

func nativeExtract(b *Bench, url string) (func() ([]byte, error), error) {
	allocator, stop := remote.NewAllocator(b.Context, url)
	b.Cleanup(stop)
	browser, leave := chromedp.NewContext(allocator, chromedp.WithDetachOnCancel())
	b.Cleanup(leave)
	targets, err := chromedp.Targets(browser)
	found := slices.IndexFunc(targets, func(t *target.Info) bool { return strings.HasSuffix(t.URL, "background.html") })
	if found < 0 {
		return nil, errors.Join(errors.New("the stand-in has no page"), err)
	}
	page, detach := chromedp.NewContext(browser, chromedp.WithTargetID(targets[found].TargetID), chromedp.WithDetachOnCancel())
	b.Cleanup(detach)
	script := fmt.Sprintf("JSON.stringify([...document.querySelectorAll(%q)].map((row) => ({ id: row.dataset.id })))", chatRows)
	return func() ([]byte, error) {
		text, err := chromedp.Run(page, chromedp.Evaluate[string](script))
		return []byte(text), err
	}, nil
}
