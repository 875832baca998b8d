package cdp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"

	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/cdp"
)

const (
	attachTimeout  = 4 * time.Second
	maxTargetBytes = 4 << 20
)

// connection is a socket straight to the app's page. It attaches to no target
// and enables no domain, so it costs the app nothing, and ending it can never
// close the page, which in Electron would quit the app.
type connection struct {
	*chromedp.Browser
	frame protocol.FrameID
	stop  context.CancelFunc
	// global is the global object of the host's world. Its id names the process, the
	// context and the object, so after a reload it names nothing, and never another world.
	global runtime.RemoteObjectID
}

// findTabs lists the app's main windows. There is at least one.
func (s *Service) findTabs(ctx context.Context) ([]wire.Tab, error) {
	ctx, cancel := context.WithTimeout(ctx, attachTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.endpoint("json", "list").String(), nil)
	if err != nil {
		return nil, err
	}
	// A bare transport uses no proxy and follows no redirect.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil && ctx.Err() == nil {
		return nil, s.notListening(ctx)
	} else if err != nil {
		return nil, ctx.Err()
	}
	defer response.Body.Close()

	var targets []struct {
		wire.Tab
		Type string `json:"type"`
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxTargetBytes)).Decode(&targets); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, s.wrongProgram("is not a debugging port")
	}
	var tabs []wire.Tab
	for _, target := range targets {
		address, err := url.Parse(target.URL)
		if err == nil && target.Type == "page" && strings.HasSuffix(address.Path, s.settings.Page) {
			tabs = append(tabs, target.Tab)
		}
	}
	if len(tabs) == 0 {
		return nil, s.wrongProgram("has no page whose URL ends in " + s.settings.Page)
	}
	return tabs, nil
}

func (s *Service) endpoint(path ...string) *url.URL {
	base, _ := url.Parse(s.settings.URL) // checked with the config
	return (&url.URL{Scheme: base.Scheme, Host: base.Host, Path: "/"}).JoinPath(path...)
}

func (s *Service) wrongProgram(finding string) error {
	return abi.Errorf(abi.Unreachable, "the program at %s %s", s.settings.URL, finding).
		WithHint("if Signal Desktop is still starting, try again; otherwise start it with a free --remote-debugging-port, and set url under [services.%s] in skills.toml", s.env.Name)
}

func (s *Service) connect(ctx context.Context) (*connection, error) {
	tabs, err := s.findTabs(ctx)
	if err != nil {
		return nil, err
	}
	// The address is the owner's own, not the one that the target list suggests.
	address := s.endpoint("devtools", "page", tabs[0].ID)
	address.Scheme = strings.Replace(address.Scheme, "http", "ws", 1)
	dialCtx, cancel := context.WithTimeout(ctx, attachTimeout)
	defer cancel()
	socket, err := remote.DialContext(dialCtx, address.String())
	if err != nil {
		return nil, fmt.Errorf("attach: %w", err)
	}
	life, stop := context.WithCancel(context.Background())
	// chromedp's own log lines can quote the page.
	browser, err := chromedp.NewBrowserTransport(life, socket, chromedp.WithBrowserLogf(func(string, ...any) {}))
	if err != nil {
		stop()
		return nil, errors.Join(err, socket.Close())
	}
	conn := &connection{Browser: browser, frame: protocol.FrameID(tabs[0].ID), stop: stop}
	world, err := conn.world(ctx, hostWorld)
	if err == nil {
		err = conn.enter(ctx, world)
	}
	if err != nil {
		stop()
		return nil, err
	}
	return conn, nil
}

func (c *connection) close() {
	if c != nil {
		c.stop()
	}
}

// world returns the number of an isolated world, which sees the page's DOM and none of
// its scripts. It must not be kept: after a reload it could name the app's own, privileged world.
func (c *connection) world(ctx context.Context, name string) (runtime.ExecutionContextID, error) {
	ctx, cancel := context.WithTimeout(ctx, attachTimeout)
	defer cancel()
	made, err := protocol.Call(ctx, c, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: c.frame, WorldName: name})
	return made.ExecutionContextID, err
}

// enter takes hold of the host's world, given the number that it had a moment ago.
func (c *connection) enter(ctx context.Context, before runtime.ExecutionContextID) error {
	ctx, cancel := context.WithTimeout(ctx, attachTimeout)
	defer cancel()
	found, err := protocol.Call(ctx, c, runtime.Evaluate, runtime.EvaluateParams{Expression: "globalThis", ContextID: before})
	if err != nil {
		return err
	}
	// If the number has changed, the object may be another world's.
	if after, err := c.world(ctx, hostWorld); err != nil || after != before {
		return cmp.Or(err, errors.New("the page was reloaded"))
	}
	if found.Result == nil {
		return errors.New("the page gave no global object")
	}
	c.global = found.Result.ObjectID
	return nil
}

// answers fails if the page is lost, reloaded or frozen.
func (c *connection) answers(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, attachTimeout)
	defer cancel()
	_, err := c.call(ctx, "function () {}")
	return err
}

// emulateFocus makes a hidden page draw and load. The app's own idea of focus does not change.
func (c *connection) emulateFocus(ctx context.Context, on bool) error {
	_, err := protocol.Call(ctx, c, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: on})
	return err
}
