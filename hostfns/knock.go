package hostfns

import (
	"cmp"
	"context"
	"net"
	"net/url"

	"github.com/skillhost/skillhost/sdk/abi"
)

// Knock connects to the server of an HTTP URL and hangs up. It is the check of
// a service on which any request could have an effect.
func Knock(ctx context.Context, dial func(ctx context.Context, network, address string) (net.Conn, error), address string) (finding string, err error) {
	target, err := url.Parse(address)
	if err != nil {
		return "", err
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), target.Scheme)))
	if abi.Is(err, abi.Refused) {
		return "", err
	} else if err != nil {
		return "", abi.Errorf(abi.Unreachable, "nothing answers at %s: %v", target.Host, err).WithHint("start that server, or correct url in skills.toml")
	}
	return target.Host + " takes connections", conn.Close()
}
