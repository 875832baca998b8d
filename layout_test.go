package skillhost

import (
	"go/ast"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"
)

const module = "github.com/skillhost/skillhost"

// mayImport lists, for each folder, the folders of this module that it may
// import besides itself. The longest folder that fits counts. "." is the root package.
var mayImport = map[string][]string{
	".":                 {},
	"sdk":               {},
	"sdk/abi":           {},
	"internal":          {"policy/kinds", "sdk/abi"},
	"internal/standin":  {"internal"},
	"internal/release":  {".", "internal", "host", "policy", "sdk"}, // writes the manual from the commands
	"internal/testhost": {"internal", "internal/standin", "host/control", "hostfns", "policy", "sdk"},
	"policy":            {"internal", "sdk/abi"},
	"hostfns":           {".", "internal", "policy", "sdk"},
	"host/worker":       {},
	"host/builtin":      {"sdk/abi"},
	"host/skill":        {".", "internal", "host/builtin", "host/worker", "hostfns", "policy", "sdk"},
	"host":              {".", "internal", "hostfns", "policy", "sdk"},
	"host/demo":         {"internal", "internal/standin", "host", "hostfns", "policy", "sdk"},
	"bench":             {".", "internal", "internal/standin", "host", "hostfns", "policy", "sdk"},
}

// forTests are folders under internal that only those who name them may import.
var forTests = []string{"internal/standin", "internal/testhost", "internal/limittest"}

// mayReach lists every file that may use a way to a service, and why.
var mayReach = map[string]map[string]string{
	"Prepare": {
		"hostfns/request.go":                   "the one check",
		"hostfns/park.go":                      "the owner's import parks a send, which only an approval lets leave",
		"hostfns/own.go":                       "the one check, for a skill's own store",
		"hostfns/store/storetest/storetest.go": "a store for skills' tests; not in the binary",
		"bench/history/history.go":             "fills a store for benchmarks; not in the binary",
	},
	"Action.Run": {
		"hostfns/request.go":                   "the one check",
		"hostfns/own.go":                       "the one check, for a skill's own store",
		"hostfns/store/storetest/storetest.go": "a store for skills' tests; not in the binary",
		"bench/history/history.go":             "fills a store for benchmarks; not in the binary",
	},
	"Deliver": {
		"hostfns/deliver.go": "after the claim and its audit record",
	},
	"Gateway.Service": {
		"hostfns/request.go":                         "the one check",
		"hostfns/deliver.go":                         "finds an intent's sender",
		"hostfns/gateway.go":                         "the owner's check, which sends nothing",
		"hostfns/park.go":                            "the owner's import parks a send",
		"host/setup/movein/signalmcp/attachments.go": "the owner's import stores attachments",
		"hostfns/upkeep.go":                          "tells a service how an intent ended",
		"host/daemon/connect.go":                     "holds the connections that bring events in",
		"host/setup/repos/edit.go":                   "the owner's command looks up a Slack channel",
		"host/setup/toolservers/toolservers.go":      "the owner's command lists and tries a tool server",
	},
}

// mayImportService lists who may import a service's package, besides host/skill, which makes the services.
var mayImportService = map[string][]string{
	"host/install":                 {"hostfns/httpapi"},                  // shows the addresses that a skill asks for
	"host/setup/firstrun":          {"hostfns/cdp", "hostfns/signalcli"}, // looks for them before there is a config
	"host/setup/launch":            {"hostfns/cdp"},                      // looks for Signal's process
	"host/setup/movein/signaldesk": {"hostfns/slack/webapi"},             // stores the old login
	"host/setup/movein/signalmcp":  {"hostfns/signalcli"},                // stores the old attachments
	"host/setup/slacklogin":        {"hostfns/slack/webapi"},             // the owner logs in
	"host/setup/toolservers":       {"hostfns/mcpclient"},                // the owner tries a tool server
}

var loadModule = sync.OnceValues(func() ([]*packages.Package, error) {
	mode := packages.NeedName | packages.NeedImports | packages.NeedTypes | packages.NeedSyntax | packages.NeedTypesInfo
	return packages.Load(&packages.Config{Mode: mode}, "./...")
})

// modulePackages returns the module's packages, without their tests, by folder.
func modulePackages(t *testing.T) map[string]*packages.Package {
	t.Helper()
	loaded, err := loadModule()
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("the module does not load: %v", err)
	}
	byFolder := map[string]*packages.Package{}
	for _, p := range loaded {
		if folder, _ := folderOf(p.PkgPath); !within(folder, "node_modules") {
			byFolder[folder] = p
		}
	}
	return byFolder
}

func folderOf(importPath string) (folder string, ours bool) {
	if importPath == module {
		return ".", true
	}
	return strings.CutPrefix(importPath, module+"/")
}

func within(folder, top string) bool { return folder == top || strings.HasPrefix(folder, top+"/") }

func isSkill(folder string) bool { return within(folder, "plugins") || within(folder, "examples") }

func importAllowed(from, to string) bool {
	if isSkill(from) {
		return within(to, "sdk") || within(to, strings.Join(strings.Split(from, "/")[:2], "/"))
	}
	layer := from
	for mayImport[layer] == nil {
		layer = filepath.ToSlash(filepath.Dir(layer))
	}
	return slices.ContainsFunc(append([]string{layer}, mayImport[layer]...), func(top string) bool {
		hidden := slices.ContainsFunc(forTests, func(tests string) bool { return within(to, tests) && top != tests })
		return within(to, top) && !hidden
	})
}

func TestImportsRunOneWay(t *testing.T) {
	for from, p := range modulePackages(t) {
		for path := range p.Imports {
			to, ours := folderOf(path)
			switch {
			case ours && !importAllowed(from, to):
				t.Errorf("%s imports %s, against the direction in docs/design.md", from, to)
			case !ours && within(from, "sdk") && strings.Contains(strings.Split(path, "/")[0], "."):
				t.Errorf("%s imports %s; the kit uses only the standard library", from, path)
			case (from == "policy" || from == "policy/kinds") && slices.Contains([]string{"os", "os/exec", "net/http", "database/sql"}, path):
				t.Errorf("%s imports %s, but does no I/O", from, path)
			}
		}
	}
}

func TestTheRuleRefusesImportsThatRunBackwards(t *testing.T) {
	for _, pair := range [][2]string{
		{"policy/gate", "hostfns"}, {"hostfns/slack", "host/skill"}, {"host/skill", "host/cli"}, {"host/worker/engine", "policy"},
		{"sdk/abi", "sdk"}, {"sdk/store", "hostfns/store"}, {"plugins/signal-cli", "internal/when"}, {"examples/hello", "policy"},
		{"plugins/signal-cli", "plugins/slack-draft/text"}, {"host/cli", "plugins/slack-draft/text"}, {"hostfns/cdp", "internal/standin/desktop"},
	} {
		if importAllowed(pair[0], pair[1]) {
			t.Errorf("%s may import %s", pair[0], pair[1])
		}
	}
}

func TestOnlyTheListedPackagesImportAService(t *testing.T) {
	for from, p := range modulePackages(t) {
		if !within(from, "host") || from == "host/skill" {
			continue
		}
		for path := range p.Imports {
			to, _ := folderOf(path)
			isService := strings.HasPrefix(to, "hostfns/") && to != "hostfns/presence" && to != "hostfns/spool"
			if isService && !slices.Contains(mayImportService[from], to) {
				t.Errorf("%s imports the service %s; go through skill.Host.Invoke", from, to)
			}
		}
	}
}

// wayToService names the way to a service that a selector stands for, if any.
func wayToService(selection *types.Selection) string {
	name, signature := selection.Obj().Name(), selection.Type().String()
	owner := strings.TrimPrefix(selection.Recv().String(), "*")
	switch {
	case (name == "Prepare" || name == "Deliver") && strings.Contains(signature, module+"/hostfns.Call"):
		return name
	case name == "Run" && owner == module+"/hostfns.Action":
		return "Action.Run"
	case name == "Service" && selection.Kind() != types.FieldVal && strings.Contains(signature, module+"/hostfns.Service"):
		return "Gateway.Service"
	default:
		return ""
	}
}

func TestNothingReachesAServiceAroundTheOneCheck(t *testing.T) {
	unused := map[string]map[string]string{}
	for way, files := range mayReach {
		unused[way] = maps.Clone(files)
	}
	for folder, p := range modulePackages(t) {
		for selector, selection := range p.TypesInfo.Selections {
			way := wayToService(selection)
			if way == "" {
				continue
			}
			place := p.Fset.Position(selector.Pos())
			file := folder + "/" + filepath.Base(place.Filename)
			if _, listed := mayReach[way][file]; !listed && !assignsTo(p, selector) {
				t.Errorf("%s:%d uses %s, which only the gateway may", file, place.Line, way)
			}
			delete(unused[way], file)
		}
	}
	for way, files := range unused {
		for file := range files {
			t.Errorf("%s no longer uses %s; take it off the list", file, way)
		}
	}
}

// assignsTo reports whether a selector is only being set, as a service sets its action's Run.
func assignsTo(p *packages.Package, selector *ast.SelectorExpr) bool {
	for _, file := range p.Syntax {
		for node := range ast.Preorder(file) {
			if assignment, ok := node.(*ast.AssignStmt); ok && slices.Contains(assignment.Lhs, ast.Expr(selector)) {
				return true
			}
		}
	}
	return false
}
