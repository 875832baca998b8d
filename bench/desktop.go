package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"time"

	"github.com/skillhost/skillhost/bench/measure"
	"github.com/skillhost/skillhost/internal/standin/desktop"
)

func init() {
	register("desktop-chats", desktopChats)
	register("desktop-watch", desktopWatch)
}

const (
	playwrightCLI = "@playwright/cli@0.1.27"
	// firstChat must be in every answer that is timed.
	firstChat = "Alice Archer"
	// rowsScript is the least that a script needs for a list of chats.
	rowsScript = `() => [...document.querySelectorAll('button[data-id]')].map((row) => [row.dataset.id, row.textContent])`
)

// startDesktop starts the stand-in, and a home that points at it and reaches no other service.
func startDesktop(b *Bench, moreConfig string) (*desktop.App, *Home, error) {
	scenario := desktop.Sample()
	scenario.Delays = desktop.RealDelays()
	app, err := desktop.Start(desktop.Options{Scenario: scenario})
	if err != nil {
		return nil, nil, err
	}
	b.Cleanup(app.Close)
	home, err := b.NewHome(fmt.Sprintf(`
[services.signal-desktop]
url = %q
[services.signal-cli]
enabled = false
[services.slack]
enabled = false
[mcp]
enabled = false
[dashboard]
enabled = false
%s`, app.URL(), moreConfig))
	return app, home, err
}

func desktopChats(b *Bench) error {
	app, home, err := startDesktop(b, "")
	if err != nil {
		return err
	}
	peerTime, peerMemory, err := playwrightEval(b, app.URL())
	if err != nil {
		return err
	}
	const peer = "playwright-cli eval"
	args := []string{"run", "signal-desktop", "chats", "--json"}
	chats := home.Work(firstChat, args...)

	first, err := measure.Once(chats)
	if err != nil {
		return err
	}
	alone, err := measure.Repeat(21, chats)
	if err != nil {
		return err
	}
	b.Report(
		Row{Name: "`chats`, first run, which compiles the skill", Ours: Took(first)},
		Row{Name: "`chats`, whole process, median", Ours: Took(alone.Median()), Peer: peerTime, PeerName: peer, Ratio: 5},
	)
	peak, err := measure.PeakMemory(home.Command(args...))
	if err != nil {
		return err
	}
	b.Report(Row{
		Name: "`chats`, peak memory of all processes", Ours: Memory(peak),
		Peer: peerMemory, PeerName: peer, Limit: Memory(70 * measure.MiB),
	})

	if _, err := home.Serve(); err != nil {
		return err
	}
	warm, err := measure.Repeat(51, chats)
	if err != nil {
		return err
	}
	b.Report(Row{
		Name: "`chats` through the daemon, whole process, median", Ours: Took(warm.Median()),
		Peer: peerTime, PeerName: peer, Ratio: 25,
	})
	return nil
}

// playwrightEval returns the median time of one eval in a session that is
// already attached, and the peak memory of the command and its session's process.
func playwrightEval(b *Bench, cdpURL string) (took, memory Figure, err error) {
	program, err := b.Peer(playwrightCLI, "playwright-cli")
	if err != nil {
		return took, memory, err
	}
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, append([]string{"-s=skillhost-bench"}, args...)...)
		cmd.Dir = b.Dir
		cmd.Env = append(os.Environ(), "NO_UPDATE_NOTIFIER=1", "XDG_CACHE_HOME="+b.Dir)
		return cmd
	}
	if _, err := measure.Output(command("attach", "--cdp", cdpURL)); err != nil {
		return took, memory, err
	}
	defer func() { _ = command("detach").Run() }()

	eval := func() *exec.Cmd { return command("eval", rowsScript) }
	samples, err := measure.Repeat(11, measure.Process(eval, firstChat))
	if err != nil {
		return took, memory, err
	}
	peak, err := measure.PeakMemory(eval())
	if err != nil {
		return took, memory, err
	}
	pid, err := measure.WorkingIn(b.Dir)
	if err != nil {
		return took, memory, err
	}
	session, err := measure.Tree(pid)
	return Took(samples.Median()), Memory(peak + session.Peak), err
}

func desktopWatch(b *Bench) error {
	arrivals := make(chan time.Time, 1000)
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrivals <- time.Now() }))
	b.Cleanup(hook.Close)
	app, home, err := startDesktop(b, fmt.Sprintf("[services.hook]\nkind = \"webhook\"\nurl = %q\n", hook.URL))
	if err != nil {
		return err
	}
	if _, err := measure.Output(home.Command("run", "signal-desktop", "watch", "Bob Baker", "--webhook=hook")); err != nil {
		return err
	}
	daemon, err := home.Serve()
	if err != nil {
		return err
	}

	// The first notice also waits for the daemon to attach, and is not counted.
	var delays measure.Samples
	for i := range 61 {
		sent := time.Now()
		if err := app.Do(desktop.Deliver(desktop.Bob, desktop.Message{Text: "ping"})); err != nil {
			return err
		}
		select {
		case arrived := <-arrivals:
			if arrived.Before(sent) {
				return fmt.Errorf("message %d gave a second notice", i)
			}
			delays = append(delays, arrived.Sub(sent))
		case <-time.After(30 * time.Second):
			return fmt.Errorf("message %d never reached the webhook", i+1)
		}
		time.Sleep(200 * time.Millisecond)
	}
	b.Report(Row{Name: "new message to webhook, p95", Ours: Took(delays[1:].P95()), Limit: Took(250 * time.Millisecond)})
	return b.ReportIdle("daemon with a watch", daemon, 50*measure.MiB)
}
