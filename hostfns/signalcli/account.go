package signalcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/policy/kinds"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

// knownOwner is what is known of the owner without asking the daemon.
func (s *Service) knownOwner() api.Account {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owner == nil {
		owner := s.recall[api.Account](ownerFile)
		owner.Number = cmp.Or(owner.Number, s.configured)
		s.owner = &owner
	}
	return *s.owner
}

// learnOwner records what the daemon has said. That beats the config, since a
// daemon started with -a ignores which account it is asked for.
func (s *Service) learnOwner(owner api.Account) {
	known := s.knownOwner()
	if owner.Number == "" || owner.Number == known.Number && (owner.UUID == "" || owner.UUID == known.UUID) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.owner = &owner
	s.remember(ownerFile, owner)
}

// account returns the owner, asking the daemon for what is missing. Only a missing number is an error.
func (s *Service) account(ctx context.Context) (api.Account, error) {
	owner := s.knownOwner()
	if owner.Number == "" {
		loaded, err := s.loadedAccounts(ctx)
		if err != nil {
			return owner, err
		}
		if len(loaded) != 1 {
			return owner, s.accountError()
		}
		owner.Number = loaded[0]
	}
	if owner.UUID == "" {
		if found, err := s.fetchPerson(ctx, owner.Number); err == nil && len(found) == 1 {
			owner.UUID = found[0].UUID
		}
	}
	s.learnOwner(owner)
	return owner, nil
}

// loadedAccounts is nil for a daemon that was started with -a, which has no way to list its one account.
func (s *Service) loadedAccounts(ctx context.Context) ([]string, error) {
	accounts, err := s.lookUp[[]api.Account](ctx, "listAccounts", nil)
	if hasCode(err, codeNoMethod) {
		return nil, nil
	}
	numbers := []string{}
	for _, account := range accounts {
		numbers = append(numbers, account.Number)
	}
	return numbers, err
}

func (s *Service) hasSeveralAccounts(ctx context.Context) bool {
	loaded, _ := s.loadedAccounts(ctx) // the call that follows reports a failure
	return len(loaded) > 1
}

// daemonInfo is what a health check finds.
type daemonInfo struct {
	version string
	// account is set for a daemon that was started without -a.
	account string
}

// probe calls a real method, since /api/v1/check answers 200 whatever the host name and account.
func (s *Service) probe(ctx context.Context) (daemonInfo, error) {
	answer, err := s.lookUp[struct{ Version string }](ctx, "version", nil)
	if errors.Is(err, errUnreadable) || err == nil && answer.Version == "" {
		err = s.notTheDaemon("it does not speak JSON-RPC")
	}
	if err != nil {
		return daemonInfo{}, err
	}
	info := daemonInfo{version: answer.Version}
	loaded, err := s.loadedAccounts(ctx)
	switch {
	case err != nil || loaded == nil:
	case s.configured == "" && len(loaded) == 1:
		info.account = loaded[0]
	case slices.Contains(loaded, s.configured):
		info.account = s.configured
	default:
		err = s.accountError()
	}
	return info, err
}

// Discover asks a daemon that may not be set up yet for its version and, if it tells, its one account.
func Discover(ctx context.Context, env hostfns.Env, settings *kinds.SignalCLI) (version, account string, err error) {
	s, err := New(env, settings)
	if err != nil {
		return "", "", err
	}
	info, err := s.probe(ctx)
	return info.version, info.account, err
}

// Check calls the daemon and names the cause of a failure.
func (s *Service) Check(ctx context.Context) (string, error) {
	if err := s.setUp(); err != nil {
		return "", err
	}
	info, err := s.probe(ctx)
	if err != nil {
		return "", err
	}
	number := cmp.Or(info.account, s.knownOwner().Number)
	if s.configured != "" && number != s.configured {
		return "", s.accountError()
	}
	finding := "signal-cli " + info.version
	if number != "" {
		finding += ", account ending in " + number[max(0, len(number)-4):]
	}
	return finding + "; it must run with --receive-mode on-connection, or what arrives while the host is stopped is lost", nil
}

// defaultURL is the one in the built-in config.
const defaultURL = "http://127.0.0.1:7583"

// setUp keeps the host from opening the stream of a daemon that the owner never
// pointed it at: signal-cli hands over its waiting messages and forgets them.
func (s *Service) setUp() error {
	if s.configured == "" && s.url == defaultURL {
		return fmt.Errorf("%w: add your number as account under [services.%s] in skills.toml", hostfns.ErrNotSetUp, s.env.Name)
	}
	return nil
}
