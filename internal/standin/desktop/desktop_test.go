package desktop

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

var app *App

// orphanVariable makes the test binary start a browser, print its URL and exit without closing it.
const orphanVariable = "STANDIN_TEST_ORPHAN"

func TestMain(m *testing.M) {
	var err error
	if app, err = Start(Options{Scenario: Sample()}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	if os.Getenv(orphanVariable) != "" {
		fmt.Print(app.URL())
		os.Exit(0)
	}
	code := m.Run()
	app.Close()
	os.Exit(code)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

// arrange resets the app to the sample and performs actions.
func arrange(t *testing.T, actions ...Action) {
	t.Helper()
	check(t, app.Reset(Sample()))
	check(t, app.Do(actions...))
}

// drive runs steps as a program on the debugging port would, then lets the page settle.
func drive(t *testing.T, steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	ctx, cancel := context.WithTimeout(app.browser.tab, patience)
	defer cancel()
	check(t, chromedp.Do(ctx, steps...))
	must(app.View())
}

func script(source string) chromedp.Action[chromedp.Void] {
	return chromedp.Evaluate[chromedp.Void](source)
}

func click(selector string) chromedp.Action[chromedp.Void] {
	return script(fmt.Sprintf("document.querySelector(%q).click()", selector))
}

func evaluate[T any](expression string) T {
	return must(chromedp.Run(app.browser.tab, chromedp.Evaluate[T](expression)))
}

func count(selector string) int {
	return evaluate[int](fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

func row(chatID string) string { return fmt.Sprintf("button[data-id='%s']", chatID) }

func TestPresenceIsReal(t *testing.T) {
	const probe = "document.hasFocus() + ' ' + document.visibilityState"
	arrange(t)
	expect(t, "at first", evaluate[string](probe), "false visible")
	for _, step := range []struct {
		action Action
		want   string
	}{
		{Focus(true), "true visible"},
		{Focus(false), "false visible"},
		{Hide(true), "false hidden"},
		{Hide(false), "false visible"},
	} {
		check(t, app.Do(step.action))
		expect(t, "after "+step.action.Name, evaluate[string](probe), step.want)
	}
}

func TestPageLooksLikeSignal(t *testing.T) {
	arrange(t)
	expect(t, "title", evaluate[string]("document.title"), "Signal (156)")
	expect(t, "path", evaluate[string]("location.pathname"), "/app.asar/background.html")
	drive(t, script("setTimeout(() => { try { new Function('') } catch (error) { window.refusal = error.name } })"))
	expect(t, "eval from a timer", evaluate[string]("String(window.refusal)"), "EvalError")
}

func TestOtherScreensHaveNoChats(t *testing.T) {
	for _, screen := range []Screen{NotLinked, Loading, UnknownMarkup} {
		scenario := Sample()
		scenario.Screen = screen
		check(t, app.Reset(scenario))
		expect(t, string(screen), count("#LeftPane, [data-id], [data-testid]"), 0)
	}
	check(t, app.ShowHTML("<p id=foreign>"))
	expect(t, "foreign elements", count("#foreign"), 1)
	arrange(t)
	expect(t, "foreign elements after a reset", count("#foreign"), 0)
}

func TestRestartKeepsThePort(t *testing.T) {
	arrange(t)
	url := app.URL()
	app.Quit()
	if err := app.Do(Input()); err == nil {
		t.Error("Do succeeded after Quit")
	}
	check(t, app.Restart())
	expect(t, "URL", app.URL(), url)
	response := must(http.Get(url + "/json/version"))
	defer response.Body.Close()
	expect(t, "status", response.StatusCode, http.StatusOK)
	expect(t, "rows for Alice", count(row(Alice)), 1)
}

func TestBadBrowserSettingIsNamed(t *testing.T) {
	t.Setenv("SKILLHOST_BROWSER", t.TempDir()+"/missing")
	if _, err := Start(Options{}); err == nil || !strings.Contains(err.Error(), "SKILLHOST_BROWSER") {
		t.Errorf("Start: %v, want an error that names SKILLHOST_BROWSER", err)
	}
}

func TestBrowserDiesWithItsParent(t *testing.T) {
	profiles := must(os.MkdirTemp("", "standin"))
	defer os.RemoveAll(profiles)
	parent := exec.Command(os.Args[0])
	parent.Env = append(os.Environ(), orphanVariable+"=1", "TMPDIR="+profiles)
	url := string(must(parent.Output()))
	if !strings.HasPrefix(url, "http://127.0.0.1:") {
		t.Fatalf("the parent printed %q, want a URL", url)
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		response, err := http.Get(url + "/json/version")
		if err != nil {
			return
		}
		response.Body.Close()
	}
	t.Error("the browser still answers")
}
