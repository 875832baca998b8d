package httpapi

import (
	"errors"
	"net/netip"
	"slices"
)

// addressRules say where a connection may go. They do no I/O.
type addressRules struct {
	// local admits this machine and private networks.
	local bool
	// machine lists the addresses of this machine's own interfaces.
	machine []netip.Addr
	// taken lists where other services and the host itself listen.
	taken []netip.AddrPort
}

var (
	errNeverDialled = errors.New("no setting allows a link-local, multicast or cloud metadata address")
	errTaken        = errors.New("it is the address of another service or of the host itself")
	errNotPublic    = errors.New("it is on this machine or a private network; if you mean that, set local = true for the service")
)

func (r addressRules) check(to netip.AddrPort) error {
	ip := plain(to.Addr())
	switch {
	case !ip.IsLoopback() && !ip.IsGlobalUnicast(), within(ip, "0.0.0.0/8", "::/96") && !ip.IsLoopback(),
		within(ip, "100.100.100.200/32", "168.63.129.16/32", "192.0.0.192/32", "fd00:ec2::/32", "fd20:ce::254/128"):
		return errNeverDialled
	case slices.ContainsFunc(r.taken, func(other netip.AddrPort) bool {
		at := plain(other.Addr())
		return other.Port() == to.Port() && (at == ip || r.onMachine(at) && r.onMachine(ip))
	}):
		return errTaken
	case !r.local && !r.public(ip):
		return errNotPublic
	default:
		return nil
	}
}

// onMachine treats all of this machine's addresses as one, since a server may listen on all.
func (r addressRules) onMachine(ip netip.Addr) bool {
	return ip.IsLoopback() || ip.IsUnspecified() || slices.Contains(r.machine, ip)
}

func (r addressRules) public(ip netip.Addr) bool {
	return !r.onMachine(ip) && !ip.IsPrivate() &&
		!within(ip, "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "64:ff9b:1::/48", "2001::/32", "fec0::/10")
}

// plain returns the IPv4 address that an IPv6 one stands for, if there is one.
func plain(ip netip.Addr) netip.Addr {
	ip = ip.WithZone("").Unmap()
	switch bytes := ip.As16(); {
	case within(ip, "64:ff9b::/96"): // NAT64
		return netip.AddrFrom4([4]byte(bytes[12:]))
	case within(ip, "2002::/16"): // 6to4
		return netip.AddrFrom4([4]byte(bytes[2:6]))
	default:
		return ip
	}
}

func within(ip netip.Addr, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(ip) })
}

// NamesLocal reports whether a URL's host says by itself that it is this machine or a private network.
func NamesLocal(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && !addressRules{}.public(plain(ip))
}
