package httpapi

import (
	"cmp"
	"net/url"
	"strings"
	"unicode"

	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

// maxDecodings is more layers of percent-encoding than a chain of servers takes off.
const maxDecodings = 4

// locate turns a skill's URL into a whole one under base.
func locate(base *url.URL, given string) (*url.URL, error) {
	whole := given
	if scheme, _, _ := strings.Cut(strings.ToLower(given), "://"); scheme != "http" && scheme != "https" {
		whole = strings.TrimSuffix(base.String(), "/") + "/" + strings.TrimPrefix(given, "/")
		if given == "" || given[0] == '?' {
			whole = base.String() + given
		}
	}
	target, err := url.Parse(whole)
	if err != nil {
		return nil, abi.Errorf(abi.Usage, "the URL is malformed: %v", err)
	}
	if !under(base, target) {
		return nil, abi.Errorf(abi.Refused, "%.200q is not under the service's base URL, %s", given, base)
	}
	// The owner's spelling of the server goes out, since letter case can carry text.
	target.Host, target.Fragment, target.RawFragment = base.Host, "", ""
	target.RawQuery = escapeStray(target.RawQuery)
	return target, nil
}

// escapeStray encodes the spaces and non-ASCII letters that people leave in a query.
func escapeStray(query string) string {
	var out strings.Builder
	for _, r := range query {
		if r == ' ' || r > unicode.MaxASCII {
			out.WriteString(url.PathEscape(string(r)))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// under reports whether target is base or lies below it, however a server reads the path.
func under(base, target *url.URL) bool {
	return target.Scheme == base.Scheme && target.User == nil && endpointOf(target) == endpointOf(base) &&
		strings.HasPrefix(target.EscapedPath()+"/", basePath(base)+"/") && !climbs(target.Path)
}

// SameBase reports whether two base URLs cover the same requests, however they are spelled.
func SameBase(a, b string) bool {
	first, firstErr := url.Parse(a)
	second, secondErr := url.Parse(b)
	return firstErr == nil && secondErr == nil && under(first, second) && under(second, first)
}

func basePath(base *url.URL) string { return strings.TrimSuffix(base.EscapedPath(), "/") }

// climbs looks for ".." as any server might find it: after further decoding,
// between backslashes, or before a ";" parameter.
func climbs(path string) bool {
	decode := strings.NewReplacer("%25", "%", "%2e", ".", "%2f", "/", "%5c", "/", `\`, "/", "%3b", ";", "%20", " ", "%32", "2", "%65", "e")
	for range maxDecodings {
		path = decode.Replace(strings.ToLower(path))
	}
	for segment := range strings.SplitSeq(path, "/") {
		segment, _, _ = strings.Cut(segment, ";")
		if strings.TrimSpace(segment) == ".." {
			return true
		}
	}
	return strings.ContainsFunc(path, unicode.IsControl)
}

// endpoint is a server as a URL names it.
type endpoint struct{ host, port string }

func endpointOf(u *url.URL) endpoint {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return endpoint{strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), strings.TrimLeft(cmp.Or(u.Port(), port), "0")}
}

// ServicesFor returns the http services that a whole URL belongs to: those
// with the longest base URL above it. They are in no order.
func ServicesFor(config *policy.Config, target *url.URL) []*policy.Service {
	var found []*policy.Service
	longest := 0
	for _, service := range config.Services {
		settings, ok := service.Settings.(*kinds.HTTP)
		if !ok {
			continue
		}
		base, err := url.Parse(settings.URL)
		if err != nil || !under(base, target) || len(basePath(base)) < longest {
			continue
		}
		if len(basePath(base)) > longest {
			found, longest = nil, len(basePath(base))
		}
		found = append(found, service)
	}
	return found
}
