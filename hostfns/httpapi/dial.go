package httpapi

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"

	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// transport makes checked connections. It uses no proxy, which would hide the address.
type transport struct{ *http.Transport }

func (s *Service) newTransport() (transport, error) {
	dialer := &net.Dialer{ControlContext: s.checkAddress}
	return transport{&http.Transport{DialContext: dialer.DialContext, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: MaxHeaderBytes}}, nil
}

func (t transport) Close() error {
	t.CloseIdleConnections()
	return nil
}

// checkPlace refuses a URL that by its name belongs to another service or to the host.
func (s *Service) checkPlace(target *url.URL) error {
	mine := slices.ContainsFunc(ServicesFor(s.env.Config(), target), func(service *policy.Service) bool { return service.Name == s.env.Name })
	if !mine || slices.Contains(s.neighbours(), endpointOf(target)) {
		return abi.Errorf(abi.Refused, "%s may not reach this URL: %v", s.env.Name, errTaken)
	}
	return nil
}

// checkAddress runs just before each connect, so it sees the address that is really used.
func (s *Service) checkAddress(ctx context.Context, _, address string, _ syscall.RawConn) error {
	to, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	own := endpointOf(s.base)
	_, notLiteral := netip.ParseAddr(own.host)
	rules := addressRules{local: s.settings.Local || notLiteral == nil || own.host == "localhost", machine: machineAddresses()}
	for _, other := range s.neighbours() {
		if other.port != own.port {
			continue
		}
		ip, err := netip.ParseAddr(other.host)
		ips := []netip.Addr{ip}
		switch {
		case other.host == "":
			ips[0] = netip.IPv4Unspecified()
		case err != nil && !rules.public(plain(to.Addr())):
			// Public names are compared as names only: unrelated sites share addresses.
			ips, _ = net.DefaultResolver.LookupNetIP(ctx, "ip", other.host) // a name that does not resolve has no address to guard
		}
		for _, ip := range ips {
			rules.taken = append(rules.taken, netip.AddrPortFrom(ip, to.Port()))
		}
	}
	if err := rules.check(to); err != nil {
		return abi.Errorf(abi.Refused, "%s may not connect to %s: %v", s.env.Name, to, err)
	}
	return nil
}

// neighbours lists the servers of the host itself and of services of other kinds.
func (s *Service) neighbours() []endpoint {
	addresses := s.env.Config().ReservedAddresses()
	for _, door := range presence.Read(s.env.Home).Doors {
		addresses = append(addresses, door.URL)
	}
	var endpoints []endpoint
	for _, address := range addresses {
		if u, err := url.Parse(address); err == nil && u.Host != "" {
			endpoints = append(endpoints, endpointOf(u))
		}
	}
	return endpoints
}

func machineAddresses() []netip.Addr {
	var ips []netip.Addr
	addresses, _ := net.InterfaceAddrs() // loopback is known without the list
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			ips = append(ips, plain(prefix.Addr()))
		}
	}
	return ips
}
