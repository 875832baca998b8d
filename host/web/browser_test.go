package web_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/skillhost/skillhost/host/demo"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/testhost"
)

// screenshotsVariable names a folder into which the tests put a picture of each page.
const screenshotsVariable = "SKILLHOST_SCREENSHOTS"

var closeChromium = func() {}

var chromium = sync.OnceValues(func() (context.Context, error) {
	path, err := desktop.FindBrowser()
	if err != nil {
		return nil, err
	}
	allocator, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(testhost.Patience),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))...)
	closeChromium = cancel
	browser, _ := chromedp.NewContext(allocator) // it ends with the allocator
	return browser, chromedp.Do(browser)
})

// The test binary is also the drafting agent, and the desktop's notifier and opener.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 2 && os.Args[1] == "agent":
		_ = demo.Agent(os.Stdin, os.Stdout)
	case os.Getenv(callsVariable) != "":
		recordCall()
	default:
		code := m.Run()
		closeChromium()
		os.Exit(code)
	}
}

// tab is a browser tab with cookies of its own.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu        sync.Mutex
	requested []string
}

func newTab(t *testing.T) *tab {
	t.Helper()
	browser, err := chromium()
	check(t, err)
	ctx, cancel := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	t.Cleanup(cancel)
	b := &tab{t: t, ctx: ctx}
	check(t, chromedp.Do(ctx, chromedp.EmulateViewport(1200, 800)))
	check(t, chromedp.Listen(ctx, func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			b.requested = append(b.requested, event.Request.URL)
		case *runtime.EventExceptionThrown:
			t.Errorf("a script failed: %+v", event.ExceptionDetails.Exception)
		}
	}))
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testhost.Patience)
	defer cancel()
	check(b.t, chromedp.Do(ctx, steps...))
}

// eval gives the zero value while a page is on its way.
func (b *tab) eval[T any](format string, args ...any) T {
	ctx, cancel := context.WithTimeout(b.ctx, 10*time.Second)
	defer cancel()
	value, _ := chromedp.Run(ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	return value
}

func (b *tab) text() string {
	return b.eval[string]("document.readyState === 'complete' ? document.body.innerText : ''")
}

func (b *tab) await(what string, holds func() bool) {
	b.t.Helper()
	held := false
	defer func() {
		if !held {
			b.t.Logf("the page says:\n%s", b.text())
		}
	}()
	testhost.Eventually(b.t, what, holds)
	held = true
}

// sees waits until the page says each text.
func (b *tab) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.await("the page says "+text, func() bool { return strings.Contains(b.text(), text) })
	}
}

func (b *tab) seesNo(text string) {
	b.t.Helper()
	b.await("the page no longer says "+text, func() bool { page := b.text(); return page != "" && !strings.Contains(page, text) })
}

// click presses the first control with this label, with the mouse, once it takes clicks.
func (b *tab) click(label string) {
	b.t.Helper()
	var point []float64
	b.await("the page offers "+label, func() bool {
		point = b.eval[[]float64](`{
			const control = [...document.querySelectorAll('a, button, summary')]
				.filter((c) => c.checkVisibility() && c.innerText.split('\n')[0].trim() === %q)
				.sort((a, b) => !a.closest('.menu[open] form') - !b.closest('.menu[open] form'))[0];
			control.scrollIntoView({block: 'center'});
			const box = control.getBoundingClientRect();
			document.readyState === 'complete' && !control.ariaDisabled ? [box.x + box.width / 2, box.y + box.height / 2] : [];
		}`, label)
		return len(point) == 2
	})
	b.do(chromedp.MouseClickXY(point[0], point[1]))
}

// fill types into the visible field with this name.
func (b *tab) fill(name, text string) {
	b.t.Helper()
	b.await("the page has the field "+name, func() bool {
		return b.eval[bool](`{
			const field = [...document.getElementsByName(%q)].find((f) => f.matches('input') && f.checkVisibility());
			field.focus(); field.value = '';
			document.readyState === 'complete';
		}`, name)
	})
	b.do(chromedp.KeyEvent(text))
}

// inspect checks what must hold of every page, in both themes and in a narrow window.
func (b *tab) inspect(name string) {
	b.t.Helper()
	b.await("the page is at rest", func() bool {
		return b.eval[bool]("document.readyState === 'complete' && !document.querySelector('[aria-disabled]')")
	})
	if b.eval[bool]("document.querySelector('main img[src=x], main script, main u') !== null") || strings.ContainsAny(b.text(), "\u202e\u2066") {
		b.t.Errorf("%s lets other people's text act:\n%s", name, b.text())
	}
	grounds := map[string]bool{}
	for _, look := range []struct {
		name, scheme string
		width        int64
	}{{"narrow", "light", 360}, {"dark", "dark", 1200}, {"light", "light", 1200}} {
		b.do(chromedp.EmulateViewport(look.width, 800), chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
			features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}}
			_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
			return err
		}))
		grounds[b.eval[string]("getComputedStyle(document.body).backgroundColor")] = true
		if width := b.eval[int64]("document.documentElement.scrollWidth"); width > look.width {
			b.t.Errorf("%s is %d pixels wide in a window of %d", name, width, look.width)
		}
		b.screenshot(name + "-" + look.name)
	}
	if len(grounds) != 2 {
		b.t.Errorf("%s has the backgrounds %v, not a light and a dark one", name, grounds)
	}
}

func (b *tab) screenshot(name string) {
	b.t.Helper()
	if dir := os.Getenv(screenshotsVariable); dir != "" {
		b.eval[bool]("scrollTo(0, 0)")
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		check(b.t, err)
		check(b.t, os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o600))
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *tab) visit(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate(address))
}
