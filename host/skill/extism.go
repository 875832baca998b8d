package skill

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/host/skill/plugin"
	"github.com/skillhost/skillhost/host/worker"
	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/httpapi"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/httpapi"
)

// PluginFile holds what a skill's Extism plugin said of itself. It is data, not
// cache: making it again can take a compile, and listing must not.
func (h *Host) PluginFile(name, digest string) string {
	return filepath.Join(h.ModuleDir(name), digest+".json")
}

// HasTools reports whether the skill is a plugin whose results are those of MCP tools.
func (s *Skill) HasTools() bool { return s.plugin != nil && s.plugin.Interface != plugin.Exports }

// ModuleDir holds the host's own copy of an added skill.
func (h *Host) ModuleDir(name string) string { return h.Home.Modules(name) }

func (h *Host) keptPlugin(grant *policy.Skill) *plugin.Plugin {
	data, _ := os.ReadFile(h.PluginFile(grant.Name, grant.SHA256)) // a missing or damaged one is made again
	kept := new(plugin.Plugin)
	if json.Unmarshal(data, kept) != nil || kept.Version != plugin.Version {
		return nil
	}
	return kept
}

// describePlugin runs a module, if it must, with its settings and no way out.
func (h *Host) describePlugin(ctx context.Context, grant *policy.Skill, digest string, data []byte) (*plugin.Plugin, error) {
	module := worker.Module{Name: grant.Name, Digest: digest, Load: func() ([]byte, error) { return data, nil }}
	return plugin.Describe(data, func(export string, input []byte) ([]byte, error) {
		return h.pool.Call(ctx, module, worker.Call{
			Export: export, Input: input, Plain: true, Config: plugin.Settings(grant.Config), MemoryBytes: grant.MemoryMiB << 20,
		})
	})
}

// exchange hands a job to the guest in the form that it knows, and returns its result as JSON.
func (h *Host) exchange(ctx context.Context, skill *Skill, call *hostfns.Call, job worker.Call) ([]byte, error) {
	if skill.plugin == nil {
		answer, err := h.pool.Call(ctx, skill.workerModule(), job)
		if err != nil {
			return nil, err
		}
		return abi.SplitReply(answer)
	}
	invocation, args, err := abi.Split[abi.Invocation](job.Input)
	if err != nil {
		return nil, err
	}
	var prints bytes.Buffer
	job.HTTP, job.Request = h.pluginHTTP(call, job.Request), nil
	job.Plain, job.Config, job.Prints = true, plugin.Settings(skill.Grant.Config), &prints
	result, err := skill.plugin.Call(func(export string, input []byte) ([]byte, error) {
		job.Export, job.Input = export, input
		return h.pool.Call(ctx, skill.workerModule(), job)
	}, invocation.Command, args, invocation.Text)
	if prints.Len() > 0 && call.Progress != nil {
		call.Progress(prints.String())
	}
	return result, err
}

// pluginHTTP turns Extism's http_request into an ordinary request to the http service above its URL.
func (h *Host) pluginHTTP(call *hostfns.Call, serve func(context.Context, []byte) []byte) func(context.Context, worker.HTTPRequest) (worker.HTTPResponse, error) {
	return func(ctx context.Context, request worker.HTTPRequest) (worker.HTTPResponse, error) {
		service, err := h.serviceFor(call, request.URL)
		if err != nil {
			return worker.HTTPResponse{}, cmp.Or(h.Gateway.RecordRefusal(call, "http", wire.OpRequest, "no-service"), err)
		}
		// The command's effect only mirrors the grant, so a refusal should name the grant.
		defer func(declared abi.Effect) { call.Effect = declared }(call.Effect)
		call.Effect = abi.Send
		body, _ := json.Marshal(wire.Request(request)) // text and bytes always encode
		reply, err := abi.SplitReply(serve(ctx, abi.Join(abi.Request{Service: service, Op: wire.OpRequest}, body)))
		var response wire.Response
		if err == nil {
			err = json.Unmarshal(reply, &response)
		}
		return worker.HTTPResponse(response), err
	}
}

// serviceFor prefers, among services with one base URL, one that the skill was granted.
func (h *Host) serviceFor(call *hostfns.Call, address string) (string, error) {
	target, err := url.Parse(address)
	if err != nil {
		return "", abi.Errorf(abi.Refused, "it asked for a malformed URL")
	}
	services := httpapi.ServicesFor(h.Config(), target)
	if len(services) == 0 {
		origin := url.URL{Scheme: target.Scheme, Host: target.Host}
		return "", abi.Errorf(abi.Refused, "it asked for %.200q, which is under no http service", origin.String()+target.EscapedPath()).
			WithHint(`to allow that, run "host update %s --http URL" with the API's base URL`, call.Skill)
	}
	slices.SortFunc(services, func(a, b *policy.Service) int { return strings.Compare(a.Name, b.Name) })
	granted := slices.IndexFunc(services, func(s *policy.Service) bool { return call.Grant.Granted(s).Grantable() })
	return services[max(granted, 0)].Name, nil
}
