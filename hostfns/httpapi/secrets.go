package httpapi

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/skillhost/skillhost/internal/secret"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

// secrets are a service's keys, read anew for each request so that they can be rotated.
type secrets struct {
	headers http.Header
	query   url.Values
	mask    *strings.Replacer
}

func readSecrets(settings *kinds.HTTP, dir string) (*secrets, error) {
	s := &secrets{headers: http.Header{}, query: url.Values{}}
	var values []string
	var failure error
	read := func(ref kinds.Secret) string {
		value, err := secret.Read(ref, dir)
		failure = cmp.Or(failure, err)
		// Of "Token abc", a server echoes "abc" alone.
		values = append(values, value, value[strings.LastIndexByte(value, ' ')+1:])
		return value
	}
	if settings.BearerToken != "" {
		s.headers.Set("Authorization", "Bearer "+read(settings.BearerToken))
	}
	for name, ref := range settings.SecretHeaders {
		s.headers.Set(name, read(ref))
	}
	for name, ref := range settings.SecretQuery {
		s.query.Set(name, read(ref))
	}
	if failure != nil {
		return nil, abi.Errorf(abi.Usage, "%v", failure).WithHint("set it where the host runs, or correct the service's block in skills.toml")
	}
	s.mask = masker(values)
	return s, nil
}

// addTo puts the secrets in place of anything of the same name. The rest of the query stays as it is.
func (s *secrets) addTo(r *http.Request) {
	maps.Copy(r.Header, s.headers)
	if len(s.query) == 0 {
		return
	}
	pairs := slices.DeleteFunc(strings.Split(r.URL.RawQuery, "&"), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		key, _ = url.QueryUnescape(key) // a malformed key is none of ours
		return pair == "" || s.query.Has(key)
	})
	r.URL.RawQuery = strings.Join(append(pairs, s.query.Encode()), "&")
}

// masker hides each value in the spellings in which servers echo one.
func masker(values []string) *strings.Replacer {
	var spellings []string
	for _, value := range values {
		encoded, _ := json.Marshal(value)
		quoted := strconv.Quote(value)
		quoted = quoted[1 : len(quoted)-1]
		spellings = append(spellings, value, url.QueryEscape(value), url.PathEscape(value), html.EscapeString(value),
			string(encoded[1:len(encoded)-1]), quoted, strings.ReplaceAll(quoted, "/", `\/`))
		spellings = append(spellings, inBase64(value, base64.RawStdEncoding)...)
		spellings = append(spellings, inBase64(value, base64.RawURLEncoding)...)
	}
	// The longest goes first, or a secret that starts with another would keep its tail.
	slices.SortFunc(spellings, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, spelling := range spellings {
		pairs = append(pairs, spelling, "[secret]")
	}
	return strings.NewReplacer(pairs...)
}

// inBase64 returns what stands for value inside longer base64, at each of the three offsets.
func inBase64(value string, encoding *base64.Encoding) []string {
	const shortest = 8 // less would match by chance
	var spellings []string
	for offset := range 3 {
		encoded := encoding.EncodeToString(append(make([]byte, offset), value...))
		if start, end := (offset*8+5)/6, (offset+len(value))*8/6; end-start >= shortest {
			spellings = append(spellings, encoded[start:end])
		}
	}
	return spellings
}
