// Package desktop is a stand-in for Signal Desktop: a page with Signal's markup
// and awkward behaviour, in a real browser with a debugging port. It records
// every message, read receipt and typing indicator that Signal would have sent.
//
// Start an App once, point the code under test at its URL, and Reset it between tests.
package desktop

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"sync"

	"github.com/chromedp/chromedp"
)

//go:embed page
var files embed.FS

// pagePath ends like the URL of Signal Desktop's main window.
const (
	pageFolder = "/app.asar/"
	pagePath   = pageFolder + "background.html"
)

// Options configure an App.
type Options struct {
	Scenario Scenario
	// Window shows the app on the desktop, where real clicks give it focus. The zero value is headless.
	Window bool
}

// App is a running stand-in. Its methods may be called from several goroutines.
type App struct {
	server  *http.Server
	pageURL string

	mu       sync.Mutex
	options  Options
	port     string
	browser  *browser // nil after Quit
	presence presence
	mouseX   float64
}

// Start serves the page on loopback and opens it in a new browser, visible but without focus.
func Start(options Options) (*App, error) {
	page, err := fs.Sub(files, "page")
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("serve the stand-in's page: %w", err)
	}
	app := &App{
		server:  &http.Server{Handler: http.StripPrefix(pageFolder, http.FileServerFS(page))},
		pageURL: "http://" + listener.Addr().String() + pagePath,
		options: options,
		port:    "0",
	}
	go func() { _ = app.server.Serve(listener) }()
	if err := app.Restart(); err != nil {
		app.Close()
		return nil, err
	}
	return app, nil
}

// URL is the address of the debugging port, as a cdp service takes it.
func (a *App) URL() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return "http://127.0.0.1:" + a.port
}

// Close ends the browser and the page's server.
func (a *App) Close() {
	a.Quit()
	a.server.Close()
}

// Quit ends the browser, as when the owner quits Signal.
func (a *App) Quit() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.quit()
}

func (a *App) quit() {
	if a.browser != nil {
		a.browser.close()
		a.browser = nil
	}
}

// Restart starts a new browser on the same port, with the scenario of the last Reset.
func (a *App) Restart() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.quit()
	started, err := launch(a.port, a.options.Window)
	if err != nil {
		return err
	}
	a.browser, a.port = started, started.port
	return a.load()
}

// Reload loads the page again, with the scenario of the last Reset. Attached sessions go on.
// With newProcess it gets another renderer, which numbers its JavaScript contexts from the start.
func (a *App) Reload(newProcess bool) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.browser == nil {
		return errQuit
	}
	if newProcess {
		ctx, cancel := context.WithTimeout(a.browser.tab, patience)
		defer cancel()
		// The browser's own pages never share a process with another.
		if err := chromedp.Do(ctx, chromedp.Navigate("chrome://version")); err != nil {
			return fmt.Errorf("leave the stand-in's page: %w", err)
		}
	}
	return a.load()
}

func (a *App) load() error {
	ctx, cancel := context.WithTimeout(a.browser.tab, patience)
	defer cancel()
	if err := chromedp.Do(ctx, chromedp.Navigate(a.pageURL), chromedp.Func(keepDrawing)); err != nil {
		return fmt.Errorf("load the stand-in's page: %w", err)
	}
	if a.options.Window {
		if err := a.call("followRealFocus", nil, nil); err != nil {
			return err
		}
	}
	return a.reset()
}

// Reset replaces all chats and view state and empties the Record. The page is
// not reloaded, so attached sessions go on. The window ends up without focus.
func (a *App) Reset(scenario Scenario) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.options.Scenario = scenario
	return a.reset()
}

func (a *App) reset() error {
	if err := a.call("reset", a.options.Scenario, nil); err != nil {
		return err
	}
	return a.setPresence(unfocused)
}

// ShowHTML replaces the page's body until the next Reset.
func (a *App) ShowHTML(html string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.call("showHTML", html, nil)
}

// Do performs actions in order, and waits after each until the page has settled.
func (a *App) Do(actions ...Action) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.browser == nil {
		return errQuit
	}
	for _, action := range actions {
		if err := a.moveWindow(action); err != nil {
			return fmt.Errorf("stand-in: %s: %w", action.Name, err)
		}
		if err := a.call("act", action, nil); err != nil {
			return err
		}
	}
	return nil
}

// View returns the view state once the page has settled.
func (a *App) View() (View, error) { return a.query[View]("view", "") }

// Chat returns the state of one chat once the page has settled.
func (a *App) Chat(id string) (ChatState, error) { return a.query[ChatState]("chat", id) }

// Record returns what would have left Signal, once the page has settled.
func (a *App) Record() (Record, error) { return a.query[Record]("record", "") }

func (a *App) query[T any](method, argument string) (T, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var result T
	err := a.call(method, argument, &result)
	return result, err
}

var errQuit = errors.New("the stand-in has quit")

// call runs a method of the page's `standin` object. A nil result discards what it returns.
func (a *App) call(method string, argument, result any) error {
	if a.browser == nil {
		return errQuit
	}
	encoded, err := json.Marshal(argument)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(a.browser.tab, patience)
	defer cancel()
	script := fmt.Sprintf("standin.%s(%s)", method, encoded)
	returned, err := chromedp.Run(ctx, chromedp.Evaluate[[]byte](script, chromedp.EvalAwaitPromise))
	if err != nil {
		return fmt.Errorf("stand-in: %s: %w", method, err)
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(returned, result)
}
