package httpapi

import (
	"encoding/base64"
	"errors"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/httpapi"
)

// No test in this file opens a connection.

func TestAddressRules(t *testing.T) {
	rules := addressRules{
		machine: []netip.Addr{netip.MustParseAddr("203.0.113.7")},
		taken:   []netip.AddrPort{netip.MustParseAddrPort("127.0.0.1:4000"), netip.MustParseAddrPort("10.0.0.5:4001")},
	}
	for want, addresses := range map[error]string{
		nil:          "198.51.100.1:443 198.51.100.1:4000 [2001:db8::1]:443 [64:ff9b::c633:6401]:443",
		errNotPublic: "127.0.0.1:80 [::1]:80 10.0.0.5:80 10.0.0.6:4001 172.16.0.1:80 192.168.1.1:80 100.64.0.1:80 [fd12::1]:80 [::ffff:10.0.0.1]:80 [64:ff9b::a00:1]:80 [2002:a00:1::]:80 203.0.113.7:80",
		errTaken:     "127.0.0.1:4000 127.8.8.8:4000 [::1]:4000 [::ffff:127.0.0.1]:4000 203.0.113.7:4000 10.0.0.5:4001",
		errNeverDialled: "169.254.169.254:80 [::ffff:169.254.169.254]:80 [64:ff9b::a9fe:a9fe]:80 [fd00:ec2::254]:80 100.100.100.200:80 " +
			"[fe80::1%eth0]:80 0.0.0.0:80 0.1.2.3:80 [::]:80 [::7f00:1]:80 224.0.0.1:80 255.255.255.255:80",
	} {
		for address := range strings.FieldsSeq(addresses) {
			for _, rules.local = range []bool{false, true} {
				expected := want
				if rules.local && errors.Is(want, errNotPublic) {
					expected = nil
				}
				if got := rules.check(netip.MustParseAddrPort(address)); !errors.Is(got, expected) {
					t.Errorf("%s with local=%t: got %v, want %v", address, rules.local, got, expected)
				}
			}
		}
	}
}

func newService(t *testing.T, blocks string) *Service {
	t.Helper()
	config, err := policy.ParseConfig(blocks+"\n[mcp]\nlisten = '127.0.0.1:4000'\npublic_hosts = ['tunnel.example', ' https://Pasted.example:8443/mcp']",
		"outbox.expiry = '1h'\ndashboard.listen = ':4001'")
	if err != nil {
		t.Fatal(err)
	}
	env := hostfns.Env{Name: "api", Home: home.Under(t.TempDir()), Config: func() *policy.Config { return config }}
	s, err := New(env, config.Services["api"].Settings.(*kinds.HTTP))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func api(base string) string { return "[services.api]\nkind = 'http'\nurl = '" + base + "'\n" }

func TestANameThatLeadsToALocalAddressNeedsTheOwnersWord(t *testing.T) {
	for _, test := range []struct {
		blocks, resolved string
		allowed          bool
	}{
		{api("http://api.example:81"), "198.51.100.1:81", true},
		{api("http://api.example:81"), "127.0.0.1:81", false},
		{api("http://api.example:81") + "local = true", "192.168.0.2:81", true},
		{api("http://api.example:4000") + "local = true", "127.0.0.1:4000", false},
		{api("http://localhost:4001"), "[::1]:4001", false},
		{api("http://localhost:81"), "[::1]:81", true},
	} {
		if err := newService(t, test.blocks).checkAddress(t.Context(), "tcp", test.resolved, nil); (err == nil) != test.allowed {
			t.Errorf("%q at %s: got %v", test.blocks, test.resolved, err)
		}
	}
}

func TestOtherServicesAreOutOfReachByName(t *testing.T) {
	others := "[services.hook]\nkind = 'webhook'\nurl = 'https://hook.example/in'\n[services.admin]\nkind = 'http'\nurl = 'https://api.example/admin'\n"
	for address, allowed := range map[string]bool{
		"https://api.example/public": true, "https://api.example/administer": true, "https://api.example/admin/users": false,
		"https://HOOK.example.:443/other": false, "https://tunnel.example/mcp": false, "https://pasted.example:8443/mcp": false,
	} {
		target, _ := url.Parse(address)
		if _, err := newService(t, others+api("https://"+target.Host)).check(wire.Request{URL: address}); (err == nil) != allowed {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestURLsStayUnderTheBase(t *testing.T) {
	base, _ := url.Parse("https://api.example/v1")
	for given, want := range map[string]string{
		"": "", "?a=b c": "?a=b%20c", "x": "/x", "/x/y?q=../z#part": "/x/y?q=../z", "a%2Fb": "/a%2Fb", "a..b/...": "/a..b/...",
		"HTTPS://API.example:443/v1/x": "/x", "@other.example": "/@other.example", "x?next=https://other.example": "/x?next=https://other.example",
	} {
		if got, err := locate(base, given); err != nil || got.String() != base.String()+want {
			t.Errorf("%q: got %v, %v", given, got, err)
		}
	}
	for given := range strings.FieldsSeq(`.. ../x a/../../x %2e%2e/x .%2E/x ..%2fx a%2f..%2f..%2fx %252e%252e/x %25%32%65%25%32%65/x ..\x ..%5cx ..;a/x ..%20/x a%00b
		https://api.example/v10 https://api.example/v1/../v2 https://api.example/ http://api.example/v1 https://api.example:444/v1
		https://api.example.other.example/v1 https://api.example@other.example/v1 https://user@api.example/v1`) {
		if got, err := locate(base, given); !abi.Is(err, abi.Refused) {
			t.Errorf("%q: got %v, %v", given, got, err)
		}
	}
}

func TestMethodsAndHeaders(t *testing.T) {
	s := newService(t, api("https://api.example")+"bearer_token = 'env:KEY'")
	header := func(name, value string) wire.Request { return wire.Request{Headers: map[string]string{name: value}} }
	for i, r := range []wire.Request{
		{Method: "CONNECT"}, {Method: "TRACE"}, {Body: []byte("x")},
		header("host", "other.example"), header("X_HTTP_Method_Override", "DELETE"), header("X-Forwarded-Host", "x"),
		header("Range", "bytes=0-3"), header("A", "b\r\nHost: x"),
	} {
		if _, err := s.check(r); err == nil {
			t.Errorf("request %d passed", i)
		}
	}
	if r, err := s.check(header("accept-encoding", "br")); err != nil || len(r.Headers) != 0 {
		t.Errorf("got %v, %v; want the header dropped", r, err)
	}
	if r, err := s.check(wire.Request{URL: "x?a=1&%5Fmethod=DELETE"}); err != nil || r.observes() {
		t.Errorf("a GET with _method counts as a read (%v)", err)
	}
}

func TestSecretsAreMaskedInEverySpelling(t *testing.T) {
	const key = "k3y/with+odd<signs>&more"
	mask := masker([]string{"k3y", key})
	for _, echo := range []string{
		key, url.QueryEscape(key), url.PathEscape(key), `k3y/with+odd\u003csigns\u003e\u0026more`, `k3y\/with+odd<signs>&more`, "k3y/with+odd&lt;signs&gt;&amp;more",
	} {
		if got := mask.Replace("(" + echo + ")"); got != "([secret])" {
			t.Errorf("%s became %s", echo, got)
		}
	}
	for _, before := range []string{"", "a", "ab", "user:"} {
		if got := mask.Replace(base64.StdEncoding.EncodeToString([]byte(before + key + "!"))); !strings.Contains(got, "[secret]") {
			t.Errorf("base64 after %q became %s", before, got)
		}
	}
}
