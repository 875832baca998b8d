package control

import (
	"context"
	"errors"
	"strings"

	"github.com/skillhost/skillhost/host/cli/words"
	"github.com/skillhost/skillhost/host/skill"
)

// InvokeLine is [Invoke] for the words after "host run", which give request its command and
// arguments. The daemon has the config and the manifests at hand, so this process reads neither.
// A line that needs more than a result, such as help, an error or standard input, is not served.
func InvokeLine(ctx context.Context, opts skill.Options, request skill.Request, line []string, piped bool) (outcome skill.Outcome, served bool) {
	config, err := opts.ConfigPath()
	if err != nil {
		return outcome, false
	}
	// As a body, a word that is not UTF-8 arrives as it is. None can hold a zero byte.
	body := []byte(strings.Join(line, "\x00"))
	outcome, err = call(ctx, opts.Home, message{Invoke: &request, Line: true, Piped: piped, Setup: setup(config)}, body)
	if errors.Is(err, errLost) {
		maySend := true
		if host, err := skill.Open(opts); err == nil {
			defer func() { _ = host.CloseBesideDaemon() }() // it has only been read
			maySend = !parseLine(host, &request, body, piped) || sendsUnasked(host, request)
		}
		outcome.Error = lost(request.Yes || maySend)
	}
	return outcome, !errors.Is(err, errNotServed)
}

// parseLine completes the request, if the line is a plain call under the config as it now stands.
func parseLine(host *skill.Host, request *skill.Request, body []byte, piped bool) bool {
	flags, line, err := words.SplitHostFlags(strings.Split(string(body), "\x00"))
	if err != nil || flags.Help || len(line) < 2 || skill.IsPath(line[0]) || host.ConfigProblem() != nil {
		return false
	}
	s, err := host.Describe(line[0])
	if err != nil {
		return false
	}
	cmd, line, err := words.FindCommand(s, line[1:])
	if err != nil {
		return false
	}
	schema, err := s.Input(cmd)
	if err != nil {
		return false
	}
	request.Skill, request.Command = s.Name, cmd.Name
	request.Args, err = words.Parse(cmd, schema, line, flags, noInput{}, piped)
	return err == nil
}

type noInput struct{}

func (noInput) Read([]byte) (int, error) { return 0, errors.New("only the client can read it") }
