package install

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/host/skill/plugin"
	"github.com/skillhost/skillhost/hostfns/httpapi"
	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/internal/tomledit"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

// anyAPI is the place of a want that only --http can meet.
const anyAPI = "web APIs"

// offer is one grant that the owner can give.
type offer struct {
	abi.Want
	// place says what the service is, in the host's words.
	place string
	// create is the block to write, if the service is new.
	create *httpBlock
	// obstacle says why the grant cannot be given.
	obstacle string
}

type httpBlock struct {
	Kind    string `toml:"kind"`
	URL     string `toml:"url"`
	Trusted bool   `toml:"trusted,omitempty"`
}

// wants lists each service of a manifest once, at the highest level asked.
func wants(m *abi.Manifest) []abi.Want {
	var merged []abi.Want
	for _, want := range m.Services {
		if i := slices.IndexFunc(merged, func(w abi.Want) bool { return w.Service == want.Service }); i < 0 {
			merged = append(merged, want)
		} else if !merged[i].Level.Covers(want.Level) {
			merged[i] = want
		}
	}
	return merged
}

// levelIn returns the level at which a manifest asks for a name or a "KIND:*".
func levelIn(m *abi.Manifest, config *policy.Config, target string) abi.Effect {
	if service, ok := config.Services[target]; ok {
		return policy.Wanted(m, service)
	}
	for _, want := range wants(m) {
		if want.Service == target {
			return want.Level
		}
	}
	return ""
}

// levelUsed is levelIn, but a grant to "KIND:*" also serves wants that name a service of that kind.
func levelUsed(m *abi.Manifest, config *policy.Config, target string) abi.Effect {
	level := levelIn(m, config, target)
	for _, service := range config.Services {
		if wanted := policy.Wanted(m, service); service.Kind+":*" == target && wanted.Covers(abi.Read) && !level.Covers(wanted) {
			level = wanted
		}
	}
	return level
}

func (j *job) offerFor(want abi.Want) offer {
	o := offer{Want: want}
	kind, wildcard := strings.CutSuffix(want.Service, ":*")
	service := j.host.Config().Services[want.Service]
	switch _, known := kinds.All()[kind]; {
	case want.Service == plugin.AnyHTTP:
		o.place, o.obstacle = anyAPI, "name each one with --http URL"
	case wildcard && known:
		o.place = fmt.Sprintf("every %s service that you have or add later", kind)
	case wildcard || want.Service == abi.HostService || want.Service == abi.StoreService:
		o.obstacle = "there can be no such service"
	case service != nil:
		if o.place = describe(service); !fits(want, service) {
			o.obstacle = fmt.Sprintf("it expects another service under this name: %s %s", want.Kind, want.URL)
		}
	case j.serviceTaken(want.Service):
		o.obstacle = "the service is turned off in skills.toml"
	case want.URL == "" || cmp.Or(want.Kind, "http") != "http":
		o.obstacle = fmt.Sprintf(`write [services.%s] in skills.toml, and add it to the skill's grants`, want.Service)
	default:
		o.create = &httpBlock{Kind: "http", URL: want.URL}
		settings := &kinds.HTTP{URL: want.URL}
		if err := settings.Validate(); err != nil {
			o.obstacle = "its " + err.Error()
			break
		}
		o.place = describeHTTP(settings) + ", new"
		if name, base := j.serviceAbove(want.URL); name != "" {
			o.obstacle = fmt.Sprintf("it would take these URLs away from your service %s, at %s; grant that one, or write [services.%s] yourself", name, base, want.Service)
		}
	}
	return o
}

// serviceAbove returns the service that a URL belongs to now, unless that is its very base URL, which services can share.
func (j *job) serviceAbove(address string) (name, base string) {
	target, _ := url.Parse(address) // it has been validated
	for _, service := range httpapi.ServicesFor(j.host.Config(), target) {
		if base := service.Settings.(*kinds.HTTP).URL; !httpapi.SameBase(base, address) {
			return service.Name, base
		}
	}
	return "", ""
}

func (j *job) serviceTaken(name string) bool {
	return j.written.Has("services", name) || inDefaults("services", name) || j.host.Config().Services[name] != nil
}

func fits(want abi.Want, service *policy.Service) bool {
	settings, isHTTP := service.Settings.(*kinds.HTTP)
	return cmp.Or(want.Kind, service.Kind) == service.Kind && (!isHTTP || httpapi.SameBase(cmp.Or(want.URL, settings.URL), settings.URL))
}

// apiOffers turns each --http into a grant, of the service with that base URL or of a new one.
func (j *job) apiOffers(m *abi.Manifest) ([]offer, error) {
	var offers []offer
	level := levelIn(m, j.host.Config(), plugin.AnyHTTP)
	for _, address := range j.apis {
		address = strings.TrimSpace(address)
		if err := (&kinds.HTTP{URL: address}).Validate(); err != nil {
			return nil, abi.Errorf(abi.Usage, "--http: %v", err)
		} else if level == "" {
			return nil, abi.Errorf(abi.Usage, "--http is for a plugin that makes web requests of its own choice, and this one does not")
		}
		name := j.serviceName(address, offers)
		offers = append(offers, j.offerFor(abi.Want{Service: name, Level: level, Reason: "you named it with --http", URL: address}))
	}
	return offers, nil
}

func (j *job) serviceName(address string, earlier []offer) string {
	services := j.host.Config().Services
	for _, name := range slices.Sorted(maps.Keys(services)) {
		if settings, ok := services[name].Settings.(*kinds.HTTP); ok && httpapi.SameBase(settings.URL, address) {
			return name
		}
	}
	base, _ := url.Parse(address) // it has been validated
	stem := skill.NameFor(strings.ReplaceAll(base.Hostname(), ":", "-"))
	name := stem
	for n := 2; j.serviceTaken(name) || slices.ContainsFunc(earlier, func(o offer) bool { return o.Service == name }); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

func describe(service *policy.Service) string {
	switch settings := service.Settings.(type) {
	case *kinds.HTTP:
		return describeHTTP(settings)
	case *kinds.Files:
		return "the files in " + settings.Path
	}
	return cmp.Or(map[string]string{
		"cdp": "your chats in Signal Desktop", "signal-cli": "your Signal account", "signal-desktop-db": "your whole Signal Desktop history",
		"slack": "your Slack workspace", "webhook": "a webhook of yours", "command": "a program on this machine",
		"mcp": "a tool server on this machine", "docs": "your documentation folders",
	}[service.Kind], service.Kind)
}

func describeHTTP(settings *kinds.HTTP) string {
	place := settings.URL
	if base, err := url.Parse(place); err == nil && httpapi.NamesLocal(strings.ToLower(base.Hostname())) {
		place += ", on this machine or your network"
	}
	if settings.Trusted {
		place += ", which you trust"
	}
	if settings.HasSecrets() {
		place += ", with your secrets for it"
	}
	return place
}

// String has the host's words first, and marks the skill's own.
func (o offer) String() string {
	verb := map[abi.Effect]string{abi.Read: "read", abi.Draft: "read, and write only to you, through", abi.Send: "read and send through"}[o.Level]
	lines := []string{strings.TrimSuffix(fmt.Sprintf("%s %s: %s", verb, o.Service, o.place), ": "), fmt.Sprintf("    why: %q", o.Reason)}
	if o.obstacle != "" {
		lines = append(lines, "    not granted: "+o.obstacle)
	}
	for i := range lines {
		lines[i] = display.Line(lines[i])
	}
	return strings.Join(lines, "\n")
}

// askTrust asks about each new web API. Only an answer on the terminal makes one trusted.
func (j *job) askTrust(ctx context.Context, offers []offer) (err error) {
	for _, o := range offers {
		if o.create == nil {
			continue
		}
		o.create.Trusted, err = j.ask(ctx, fmt.Sprintf("\nA URL can carry out anything that the skill has read or been given, so each request\n"+
			"counts as a send unless you trust the server.\nTrust %s?", display.Line(o.create.URL)))
		if err != nil {
			return err
		}
	}
	return nil
}

func grantable(offers []offer) []offer {
	return slices.DeleteFunc(slices.Clone(offers), func(o offer) bool { return o.obstacle != "" })
}

// writeServices adds the new services to the file, and the offers to grants.
func writeServices(d *tomledit.Document, offers []offer, grants map[string]policy.Level) error {
	for _, o := range offers {
		if grants[o.Service] = policy.Level(o.Level); o.create == nil {
			continue
		}
		if d.Has("services", o.Service) {
			return errChanged
		}
		if err := d.SetTable(*o.create, "services", o.Service); err != nil {
			return err
		}
	}
	return nil
}

var errChanged = abi.Errorf(abi.Failed, "skills.toml changed meanwhile, so nothing was written").WithHint("run the command again")

func (j *job) reportUntrusted(offers []offer) {
	for _, o := range offers {
		if o.create != nil && !o.create.Trusted {
			j.app.Notef("Every request to %s counts as a send. If you trust it, set trusted = true under [services.%[1]s].", o.Service)
		}
	}
}
