// Package mcp serves skills' commands as Model Context Protocol tools, on
// standard input and output or over HTTP. Tools come from manifests, so nothing
// is compiled until one is called.
package mcp

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhost/skillhost"
	"github.com/skillhost/skillhost/host/mcp/token"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/policy"
)

const (
	// callLimit stays under the 100 seconds at which Cloudflare ends a request.
	callLimit = 85 * time.Second
	// jobWait stays under the 60 seconds after which many clients give up.
	jobWait = 50 * time.Second
)

// Server serves any number of clients.
type Server struct {
	host *skill.Host
	log  *slog.Logger
	sdk  *sdk.Server
	// life bounds the long calls that outlast their requests.
	life               context.Context
	callLimit, jobWait time.Duration

	tools     atomic.Pointer[toolset]
	kept      keptResults
	jobs      jobs
	questions questions
	// told holds the parked intents that each caller was given.
	told intentSet
}

// client is who a request comes from. It travels in the context, so one SDK
// server and one set of tools serve every token.
type client struct {
	access  token.Access
	caller  policy.Caller
	splicer *splicer // nil where results go through the SDK
}

type clientKey struct{}

// New returns a server whose background work ends with life.
func New(life context.Context, host *skill.Host) *Server {
	s := &Server{host: host, log: host.Log, life: life, callLimit: callLimit, jobWait: jobWait}
	s.jobs.running = map[jobKey]*job{}
	s.questions.open = map[string]*question{}
	s.sdk = sdk.NewServer(&sdk.Implementation{Name: "skillhost", Version: skillhost.Version}, &sdk.ServerOptions{
		Instructions: instructions,
		// The SDK answers for prompts and resources, with empty lists, and what is answered must be declared.
		Capabilities: &sdk.ServerCapabilities{
			Tools: &sdk.ToolCapabilities{}, Prompts: &sdk.PromptCapabilities{}, Resources: &sdk.ResourceCapabilities{},
		},
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
	s.sdk.AddReceivingMiddleware(s.route)
	return s
}

// route answers for tools itself, since the list depends on the client.
func (s *Server) route(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		c := ctx.Value(clientKey{}).(*client)
		if request, ok := request.(*sdk.CallToolRequest); ok {
			return s.callTool(call{ctx, c, request})
		}
		result, err := next(ctx, method, request)
		if list, ok := result.(*sdk.ListToolsResult); ok && err == nil {
			list.Tools = s.listTools(c)
		}
		return result, err
	}
}

func (s *Server) listTools(c *client) []*sdk.Tool {
	var tools []*sdk.Tool
	for _, t := range s.toolset("").list {
		if rule, _ := t.barred(c.access); rule == "" {
			tools = append(tools, t.definition())
		}
	}
	for _, t := range ownTools() {
		if c.access.Ceiling.Covers(t.needs) {
			tools = append(tools, t.definition)
		}
	}
	return tools
}

// toolset returns the tools as the config and the modules now stand. Naming the
// tool that is wanted spares a look at every other skill's file.
func (s *Server) toolset(wanted string) *toolset {
	config, set := s.host.Config(), s.tools.Load()
	if set != nil && set.config == config && set.byName[wanted] != nil {
		known := set.byName[wanted].skill
		if current, _ := s.host.Skill(known.Name); current == known {
			return set
		}
	}
	skills, broken := s.host.Skills()
	if set == nil || set.config != config || !slices.Equal(set.skills, skills) {
		for _, b := range broken {
			s.log.Warn("a skill's tools are left out", "skill", b.Name, "error", b.Err)
		}
		set = newToolset(config, skills)
		s.tools.Store(set)
	}
	return set
}
