// Package fetch gets a module's bytes from a file, an HTTPS URL or an OCI registry.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/host/worker"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	timeout      = 10 * time.Minute
	maxRedirects = 10
)

var (
	errTooLarge = fmt.Errorf("it is over the limit of %d MiB", worker.MaxPayload>>20)
	errTooSlow  = fmt.Errorf("it took over %.0f minutes", timeout.Minutes())
)

// Origin spells a source as people type it in one form: an absolute path, or a
// URL that starts with https:// or oci://. A relative path starts at dir.
func Origin(source, dir string) (string, error) {
	source = strings.TrimSpace(source)
	scheme, rest, isURL := strings.Cut(source, "://")
	switch scheme = strings.ToLower(scheme); {
	case !isURL:
		path, err := filepath.Abs(home.Resolve(dir, source))
		if _, missing := os.Stat(path); missing != nil && looksLikeReference(source) {
			return "oci://" + source, nil
		}
		return path, err
	case scheme == "file":
		if path, err := url.PathUnescape(rest); err == nil {
			rest = path
		}
		return Origin(rest, dir)
	case scheme != "https" && scheme != "oci":
		return "", abi.Errorf(abi.Usage, "a skill cannot come over %s://", scheme).WithHint("give a file, an https:// URL or an oci:// reference")
	}
	if u, err := url.Parse(source); err != nil || u.User != nil {
		return "", abi.Errorf(abi.Usage, "the URL is malformed, or holds a password, which skills.toml would keep").WithHint("download the file, and add that")
	}
	return scheme + "://" + rest, nil
}

// looksLikeReference follows Docker: a first part with a dot or a port is a registry.
func looksLikeReference(source string) bool {
	registry, _, nested := strings.Cut(source, "/")
	return nested && strings.IndexAny(registry, ".:") > 0 && !strings.HasSuffix(strings.ToLower(source), ".wasm")
}

// Module returns the bytes at an origin.
func Module(ctx context.Context, origin string) (data []byte, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTooSlow)
	defer cancel()
	code := abi.Failed
	if reference, ok := strings.CutPrefix(origin, "oci://"); ok {
		data, err = pull(ctx, reference)
	} else if strings.HasPrefix(origin, "https://") {
		data, err = download(ctx, origin)
	} else {
		data, _, err = skill.ReadModule(origin)
		code = abi.Usage
	}
	if err == nil {
		return data, nil
	}
	if _, down := errors.AsType[*net.OpError](err); down {
		code = abi.Unreachable
	}
	return nil, abi.Errorf(code, "%s cannot be fetched: %v", origin, err)
}

func newClient() *http.Client {
	return &http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if next.URL.Scheme != "https" && earlier[0].URL.Scheme == "https" {
			return errors.New("it redirects to an address without HTTPS")
		}
		if len(earlier) > maxRedirects {
			return fmt.Errorf("it redirects more than %d times", maxRedirects)
		}
		return nil
	}}
}

func download(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := newClient().Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL, which the caller names
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	return readAll(response.Body)
}

func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, worker.MaxPayload+1))
	if len(data) > worker.MaxPayload {
		return nil, errTooLarge
	}
	return data, err
}
