package desktop

import (
	"context"
	"fmt"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// presence is how the window stands on the desktop.
type presence int

const (
	unfocused presence = iota
	focused
	hidden
)

func (p presence) condition() string {
	return fmt.Sprintf("document.hasFocus() === %t && document.hidden === %t", p == focused, p == hidden)
}

// setPresence makes document.hasFocus() and document.hidden say so, in every world.
//
// A headless window has the focus unless it is minimised, and then it is hidden
// too. Focus emulation makes it visible again and has two halves: the browser
// keeps the page visible for each session that asked, while the page has one
// focus flag for all sessions. Switching emulation on in one session, then on
// and off in another, leaves a visible page without focus.
func (a *App) setPresence(want presence) error {
	if a.options.Window {
		return nil
	}
	ctx, cancel := context.WithTimeout(a.browser.tab, patience)
	defer cancel()
	tab := chromedp.FromContext(ctx).Target
	window, err := chromedp.CallBrowser(ctx, cdpbrowser.GetWindowForTarget, cdpbrowser.GetWindowForTargetParams{TargetID: tab.TargetID})
	if err != nil {
		return err
	}
	setState := func(state cdpbrowser.WindowState) chromedp.Action[chromedp.Void] {
		return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
			params := cdpbrowser.SetWindowBoundsParams{WindowID: window.WindowID, Bounds: &cdpbrowser.Bounds{WindowState: state}}
			_, err := chromedp.CallBrowser(ctx, cdpbrowser.SetWindowBounds, params)
			return err
		})
	}

	// Passing through the focused state also takes back the focus that injected input gave the page.
	steps := []chromedp.Action[chromedp.Void]{
		emulateFocus(false), setState(cdpbrowser.WindowStateNormal), chromedp.Func(bringToFront), until(focused.condition()),
	}
	if want != focused {
		steps = append(steps, setState(cdpbrowser.WindowStateMinimized), until("document.hidden"))
	}
	if want == unfocused {
		steps = append(steps, emulateFocus(true), chromedp.Func(clearFocusFlag), until(want.condition()))
	}
	a.presence = want
	return chromedp.Do(ctx, steps...)
}

// keepDrawing starts a tiny screencast. Without one, a minimised window that
// emulation keeps visible gets one frame a second.
func keepDrawing(ctx context.Context, _ *chromedp.Target) error {
	if _, err := chromedp.Call(ctx, page.StopScreencast, struct{}{}); err != nil { // that of the page before a reload
		return err
	}
	_, err := chromedp.Call(ctx, page.StartScreencast, page.StartScreencastParams{MaxWidth: 8, MaxHeight: 8})
	return err
}

func bringToFront(ctx context.Context, _ *chromedp.Target) error {
	_, err := chromedp.Call(ctx, page.BringToFront, struct{}{})
	return err
}

func emulateFocus(on bool) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: on})
		return err
	})
}

// clearFocusFlag switches focus emulation on and off in a session of its own.
func clearFocusFlag(ctx context.Context, tab *chromedp.Target) error {
	session, detach := chromedp.NewContext(ctx, chromedp.WithTargetID(tab.TargetID), chromedp.WithDetachOnCancel())
	defer detach()
	return chromedp.Do(session, emulateFocus(true), emulateFocus(false))
}

// until waits for a condition in the page. It uses timers, since a hidden page has no frames.
func until(condition string) chromedp.Action[chromedp.Void] {
	script := "(async () => { while (!(" + condition + ")) await new Promise((wake) => setTimeout(wake, 5)); })()"
	return chromedp.Func(func(ctx context.Context, tab *chromedp.Target) error {
		if _, err := chromedp.Evaluate[chromedp.Void](script, chromedp.EvalAwaitPromise)(ctx, tab); err != nil {
			return fmt.Errorf("wait for %s: %w", condition, err)
		}
		return nil
	})
}

// moveMouse gives the page an input event that it can tell from a script's.
func (a *App) moveMouse() error {
	ctx, cancel := context.WithTimeout(a.browser.tab, patience)
	defer cancel()
	a.mouseX = 1 - a.mouseX
	return chromedp.Do(ctx, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, a.mouseX, 0))
}

func (a *App) pressShift() error {
	ctx, cancel := context.WithTimeout(a.browser.tab, patience)
	defer cancel()
	return chromedp.Do(ctx, chromedp.KeyEvent(kb.Shift))
}

// moveWindow does the part of an action that happens outside the page.
func (a *App) moveWindow(action Action) error {
	switch {
	case action.Name == focusAction && action.On:
		if err := a.setPresence(focused); err != nil {
			return err
		}
		return a.moveMouse()
	case action.Name == hideAction && action.On:
		return a.setPresence(hidden)
	case action.Name == focusAction && a.presence != hidden, action.Name == hideAction && a.presence == hidden:
		return a.setPresence(unfocused)
	case action.Name == inputAction && action.On:
		return a.pressShift()
	case action.Name == inputAction && a.presence != hidden:
		return a.moveMouse()
	}
	return nil
}
