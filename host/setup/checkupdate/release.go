// Package checkupdate finds out whether a newer signal-cli is out, and remembers
// which releases the owner has been told about.
package checkupdate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/sdk/abi"
)

// LatestURL describes the newest release that is neither a draft nor a pre-release.
const LatestURL = "https://api.github.com/repos/AsamK/signal-cli/releases/latest"

const (
	timeout      = time.Minute
	maxReply     = 4 << 20
	stateVersion = 1
)

// Version is a release number such as 0.14.6.
type Version []int

// Parse reads "0.14.6", "v0.14.6" or "0.14.7-SNAPSHOT".
func Parse(text string) (Version, error) {
	number, _, _ := strings.Cut(strings.TrimPrefix(text, "v"), "-")
	var v Version
	for part := range strings.SplitSeq(number, ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			return nil, fmt.Errorf("%.40q is not a version number", text)
		}
		v = append(v, n)
	}
	return v, nil
}

// After reports whether v is the newer release.
func (v Version) After(other Version) bool { return slices.Compare(v, other) > 0 }

func (v Version) String() string {
	parts := make([]string, len(v))
	for i, n := range v {
		parts[i] = strconv.Itoa(n)
	}
	return strings.Join(parts, ".")
}

// Installed asks the signal-cli program for its version.
func Installed(ctx context.Context, program string) (Version, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	output, err := exec.CommandContext(ctx, program, "--version").Output()
	if err != nil {
		return nil, abi.Errorf(abi.Usage, "cannot run %s --version: %v", program, err).
			WithHint("put signal-cli on the PATH, or set SIGNAL_CLI_BIN to it")
	}
	return Parse(strings.TrimPrefix(strings.TrimSpace(string(output)), "signal-cli "))
}

// Latest asks GitHub's releases API at url.
func Latest(ctx context.Context, url string) (Version, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: timeout}).Do(request)
	if err != nil {
		return nil, abi.Errorf(abi.Unreachable, "cannot ask for the newest release: %v", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, abi.Errorf(abi.Failed, "%s answered %s", url, response.Status).WithHint("try again later")
	}
	var latest struct {
		Tag string `json:"tag_name"`
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxReply)).Decode(&latest); err != nil {
		return nil, fmt.Errorf("%s did not describe a release: %w", url, err)
	}
	return Parse(latest.Tag)
}

// Note is the message about a release. It holds nothing from the network but numbers.
func Note(installed, latest Version) string {
	return fmt.Sprintf("signal-cli %s is out, and you have %s. https://github.com/AsamK/signal-cli/releases/tag/v%[1]s", latest, installed)
}

// Memory is the file that holds the newest release reported.
type Memory string

type state struct {
	Version  int     `json:"version"`
	Reported Version `json:"reported"`
}

// Reported says whether the owner has been told of this release or a newer one.
func (m Memory) Reported(v Version) (bool, error) {
	data, err := os.ReadFile(string(m))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	var s state
	if json.Unmarshal(data, &s) != nil || s.Version != stateVersion {
		return false, abi.Errorf(abi.Usage, "%s is damaged or from a newer skillhost", m).WithHint("delete it")
	}
	return !v.After(s.Reported), nil
}

// ReportOnce calls send unless the release has been reported. A note that may
// have gone out counts as sent; one that certainly did not is tried again next time.
func (m Memory) ReportOnce(v Version, send func() error) (sent bool, err error) {
	if err := home.Make(filepath.Dir(string(m))); err != nil {
		return false, err
	}
	lock := flock.New(string(m)+".lock", flock.SetPermissions(0o600))
	if err := lock.Lock(); err != nil {
		return false, err
	}
	defer func() { _ = lock.Unlock() }()
	if reported, err := m.Reported(v); reported || err != nil {
		return false, err
	}
	if err = send(); err != nil && !abi.Is(err, abi.Unknown) {
		return false, err
	}
	data, _ := json.Marshal(state{stateVersion, v})
	return true, errors.Join(err, home.WriteFile(string(m), data))
}
