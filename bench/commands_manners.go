package main

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/creack/pty"

	"github.com/skillhost/skillhost/bench/measure"
	"github.com/skillhost/skillhost/host/control"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/standin/slack"
)

// manners run the commands that need someone at their other end, by their mark in commands.txt.
var manners = map[string]func(*world, *exec.Cmd) error{
	"@terminal":   onTerminal,
	"@handshake":  untilHandshake,
	"@foreground": untilServing,
	"@tokens":     pastingTokens,
	"@browser":    withBrowser,
	"@signal":     withSignal,
}

func onTerminal(_ *world, cmd *exec.Cmd) error {
	terminal, err := pty.Start(cmd)
	if err != nil {
		return err
	}
	defer terminal.Close()
	_, _ = io.Copy(io.Discard, terminal) // the end of a terminal is an error
	return cmd.Wait()
}

func untilHandshake(_ *world, cmd *exec.Cmd) error {
	_, err := handshake(cmd, false)
	return err
}

// untilServing leaves the daemon running, for the next line to stop.
func untilServing(w *world, cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for !control.Answers(home.Under(w.home.Dir)) {
		select {
		case err := <-ended:
			return errors.Join(errors.New("the daemon ended"), err)
		case <-time.After(time.Millisecond):
		}
	}
	return nil
}

func pastingTokens(_ *world, cmd *exec.Cmd) error {
	cmd.Stdin = strings.NewReader(slack.AppToken + "\n" + slack.BotToken + "\n" + slack.UserToken + "\n")
	_, err := measure.Output(cmd)
	return err
}

// withBrowser answers the login's questions, and follows its link to the stand-in.
func withBrowser(w *world, cmd *exec.Cmd) error {
	cmd.Stdin = strings.NewReader(slack.ClientID + "\n" + slack.ClientSecret + "\n" + slack.AppToken + "\n")
	printed, err := cmd.StderrPipe()
	if err := cmp.Or(err, cmd.Start()); err != nil {
		return err
	}
	authorize := strings.TrimSuffix(w.oldWorkspace.URL(), "/api") + "/oauth/v2/authorize"
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if link := strings.TrimSpace(lines.Text()); strings.HasPrefix(link, authorize) {
			response, err := http.Get(link)
			if err != nil {
				return errors.Join(err, cmd.Process.Kill(), cmd.Wait())
			}
			_ = response.Body.Close()
		}
	}
	return cmd.Wait()
}

// withSignal opens the debugging port, to the running stand-in, once the fake Signal has been started.
func withSignal(w *world, cmd *exec.Cmd) error {
	ended := make(chan error, 1)
	go func() {
		_, err := measure.Output(cmd)
		ended <- err
	}()
	for os.Remove(filepath.Join(w.dir, signalStarted)) != nil {
		select {
		case err := <-ended:
			return errors.Join(errors.New("it started no Signal"), err)
		case <-time.After(time.Millisecond):
		}
	}
	port, err := net.Listen("tcp", w.desktopAddress)
	if err != nil {
		return errors.Join(err, <-ended)
	}
	defer port.Close()
	app, _ := url.Parse(w.app.URL()) // the stand-in's own address
	go func() { _ = http.Serve(port, httputil.NewSingleHostReverseProxy(app)) }()
	return <-ended
}
