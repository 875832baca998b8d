package desktop

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
)

// patience bounds every wait for the browser. It is generous for loaded machines.
const patience = time.Minute

// FindBrowser returns the path of the program named by SKILLHOST_BROWSER or, if
// that is unset, of an installed Chrome, Chromium or Edge.
func FindBrowser() (string, error) {
	if chosen := os.Getenv("SKILLHOST_BROWSER"); chosen != "" {
		path, err := exec.LookPath(chosen)
		if err != nil {
			return "", fmt.Errorf("SKILLHOST_BROWSER does not name a program: %w", err)
		}
		return path, nil
	}
	for _, candidate := range browserCandidates(runtime.GOOS) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", errors.New("found no Chrome, Chromium or Edge: install one, or set SKILLHOST_BROWSER to its path")
}

func browserCandidates(goos string) []string {
	candidates := []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome",
		"microsoft-edge", "microsoft-edge-stable", "msedge",
	}
	switch goos {
	case "darwin":
		for _, folder := range []string{"/Applications", filepath.Join(os.Getenv("HOME"), "Applications")} {
			for _, name := range []string{"Google Chrome", "Chromium", "Microsoft Edge"} {
				candidates = append(candidates, filepath.Join(folder, name+".app", "Contents", "MacOS", name))
			}
		}
	case "windows":
		for _, folder := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
			for _, program := range []string{
				`Google\Chrome\Application\chrome.exe`,
				`Chromium\Application\chrome.exe`,
				`Microsoft\Edge\Application\msedge.exe`,
			} {
				candidates = append(candidates, filepath.Join(os.Getenv(folder), program))
			}
		}
	default:
		candidates = append(candidates, "/snap/bin/chromium", "/opt/google/chrome/chrome", "/opt/microsoft/msedge/msedge")
	}
	return candidates
}

// browser is a running browser with one tab.
type browser struct {
	tab   context.Context
	port  string
	close func()
}

// launch starts a browser with a debugging port on loopback; port "0" picks a
// free one. Our own connection is a pipe, and the browser exits when that
// closes, so it cannot outlive this process. chromedp turns off background
// networking, and adds --no-sandbox only for root.
func launch(port string, window bool) (*browser, error) {
	path, err := FindBrowser()
	if err != nil {
		return nil, err
	}
	output, outputWriter := io.Pipe()
	ports := make(chan string, 1)
	go scanForPort(output, ports)

	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.DisableGPU,
		chromedp.Flag("headless", !window),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.WindowSize(1200, 900),
		chromedp.StartTimeout(patience),
		chromedp.CombinedOutput(outputWriter),
		// As a Flag, the port would make chromedp give up the pipe.
		chromedp.ModifyCmdFunc(func(cmd *exec.Cmd) { cmd.Args = append(cmd.Args, "--remote-debugging-port="+port) }),
	)
	allocator, cancelAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	tab, cancelTab := chromedp.NewContext(allocator)
	b := &browser{tab: tab, close: func() {
		cancelTab()
		cancelAllocator()
		outputWriter.Close()
	}}
	if err := chromedp.Do(tab); err != nil {
		b.close()
		return nil, fmt.Errorf("start %s: %w", path, err)
	}
	select {
	case b.port = <-ports:
		return b, nil
	case <-time.After(patience):
		b.close()
		return nil, fmt.Errorf("%s opened no debugging port", path)
	}
}

// scanForPort reports the port that the browser announces, and discards the rest of its output.
func scanForPort(output io.Reader, ports chan<- string) {
	for lines := bufio.NewScanner(output); lines.Scan(); {
		address, found := strings.CutPrefix(lines.Text(), "DevTools listening on ")
		if parsed, err := url.Parse(address); found && err == nil {
			ports <- parsed.Port()
			break
		}
	}
	_, _ = io.Copy(io.Discard, output)
}
