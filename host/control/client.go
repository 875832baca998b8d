package control

import (
	"context"
	"errors"
	"net"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

func dial(dirs home.Dirs) (link, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socketPath(dirs), Net: "unix"})
	return newLink(conn), err
}

var (
	errNotServed = errors.New("no daemon has begun the call")
	errLost      = errors.New("the daemon ended during the call")
)

// Invoke has the daemon run a command. If served is false, no daemon has
// begun it, and the caller runs it itself.
func Invoke(ctx context.Context, host *skill.Host, request skill.Request) (outcome skill.Outcome, served bool) {
	args := request.Args
	request.Args = nil
	outcome, err := call(ctx, host.Home, message{Invoke: &request, Setup: setup(host.ConfigFile())}, args)
	if errors.Is(err, errLost) {
		outcome.Error = lost(request.Yes || sendsUnasked(host, request))
	}
	return outcome, !errors.Is(err, errNotServed)
}

// call fails only with errNotServed or errLost.
func call(ctx context.Context, dirs home.Dirs, question message, body []byte) (outcome skill.Outcome, err error) {
	daemon, err := dial(dirs)
	if err != nil {
		return outcome, errNotServed
	}
	defer daemon.Close()
	request := question.Invoke
	if question.Stream = request.Output != nil; daemon.send(question, body) != nil {
		return outcome, errNotServed
	}
	// Closing only our half cancels the call, and still brings back how it ended.
	defer context.AfterFunc(ctx, func() { _ = daemon.Conn.(*net.UnixConn).CloseWrite() })()
	for {
		m, body, err := daemon.receive()
		switch {
		case err != nil:
			return outcome, errLost
		case m.Declined:
			return outcome, errNotServed
		case m.Outcome != nil:
			m.Outcome.Output = body
			return *m.Outcome, nil
		case m.Output:
			if _, err := request.Output.Write(body); err != nil {
				return skill.Outcome{Error: abi.AsError(err)}, nil
			}
		case request.Progress != nil:
			request.Progress(m.Progress)
		}
	}
}

func lost(maySend bool) *abi.Error {
	if maySend {
		return abi.Errorf(abi.Unknown, "the daemon ended during the command, so the send may have gone out").
			WithHint(`look at "host pending" and the chat before you send it again`)
	}
	return abi.Errorf(abi.Failed, "the daemon ended during the command").WithHint(`if the command sends, look at "host pending" and "host audit" before you run it again`)
}

func sendsUnasked(host *skill.Host, request skill.Request) bool {
	s, err := host.Skill(request.Skill)
	if err != nil || s.Grant.Send != policy.ModeAllow {
		return false
	}
	cmd, err := s.Command(request.Command)
	return err == nil && skill.HighestEffect(cmd) == abi.Send
}

// Answers reports whether a daemon is ready for calls.
func Answers(dirs home.Dirs) bool {
	daemon, err := dial(dirs)
	return err == nil && daemon.Close() == nil
}

// Stop asks the daemon to end.
func Stop(dirs home.Dirs) error {
	daemon, err := dial(dirs)
	if err != nil {
		return err
	}
	defer daemon.Close()
	return daemon.send(message{Stop: true}, nil)
}
