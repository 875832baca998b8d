package doctor

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/host/control"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/host/worker"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/internal/sqlitedb"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	fixConfig  = `correct skills.toml, then check it with "host config validate"`
	fixDamaged = `stop the daemon, then run "host restore FILE --replace" with a backup`
)

func config(_ context.Context, host *skill.Host) []Row {
	if err := host.ConfigProblem(); err != nil {
		return []Row{failed("config", err, fixConfig)}
	}
	skills, broken := host.Skills()
	rows := []Row{passed("config", "%s; %d skills load", host.ConfigFile(), len(skills))}
	if _, err := os.Stat(host.ConfigFile()); err != nil {
		rows[0] = passed("config", `the defaults, until "host init" writes %s; %d skills load`, host.ConfigFile(), len(skills))
	}
	for _, b := range broken {
		rows = append(rows, failed("skill "+b.Name, b.Err, fixConfig))
	}
	return rows
}

// walk visits what it can read under root, which may be a link. A home that was never used has no folders.
func walk(root string, visit func(path string, info fs.FileInfo)) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				visit(filepath.Join(root, name), info)
			}
		}
		return nil
	})
}

func stores(ctx context.Context, host *skill.Host) (rows []Row) {
	var count, size int64
	walk(host.Home.Data, func(path string, info fs.FileInfo) {
		if !sqlitedb.IsDatabase(path) {
			return
		}
		count, size = count+1, size+info.Size()
		if err := checkDatabase(ctx, path); err != nil {
			rows = append(rows, failed("store", fmt.Errorf("%s is damaged: %w", path, err), fixDamaged))
		}
	})
	if rows != nil {
		return rows
	}
	// This also shows that the folder can be written.
	pending, err := host.Gateway.Pending(ctx)
	if err != nil {
		return []Row{failed("store", err, "make sure that "+host.Home.Data+" can be written and its disk has room")}
	}
	rows = []Row{passed("store", "no damage; databases: %d, %.1f MiB in all", count, float64(size)/(1<<20))}
	for _, intent := range pending {
		if intent.State == abi.StateUnknown {
			rows = append(rows, Row{
				Check: "send " + intent.ID, Status: Warn, Finding: "it may or may not have gone out",
				Fix: fmt.Sprintf(`see "host pending", look at the chat, then clear it with "host deny %s"`, intent.ID),
			})
		}
	}
	return rows
}

func checkDatabase(ctx context.Context, path string) error {
	return sqlitedb.Inspect(ctx, path, func(conn *sqlite3.Conn) error {
		check, _, err := conn.Prepare("PRAGMA quick_check(1)")
		if err != nil {
			return err
		}
		defer check.Close()
		if check.Step() && check.ColumnText(0) != "ok" {
			return fmt.Errorf("%s", check.ColumnText(0))
		}
		return check.Err()
	})
}

func auditChain(_ context.Context, host *skill.Host) []Row {
	const check, fix = "audit", `"host audit verify" lists the damage; find out who else can write to the log's folder`
	log, err := host.Gateway.Audit()
	if err != nil {
		return []Row{failed(check, err, fix)}
	}
	chain, err := log.Verify()
	switch {
	case err != nil:
		return []Row{failed(check, err, fix)}
	case !chain.OK():
		return []Row{{Check: check, Status: Fail, Finding: "the chain is broken: " + chain.Problems[0].Message, Fix: fix}}
	default:
		return []Row{passed(check, "the chain of %d records is whole", chain.Records)}
	}
}

func fileModes(_ context.Context, host *skill.Host) []Row {
	const check = "file modes"
	if runtime.GOOS == "windows" {
		return []Row{passed(check, "left to the access rules of your user profile")}
	}
	open, roots := map[string]bool{}, []string{}
	for _, root := range []string{host.Home.Config, host.Home.Data, host.Home.Run, host.Home.Cache} {
		before := len(open)
		walk(root, func(path string, info fs.FileInfo) {
			if info.Mode()&fs.ModeSymlink == 0 && info.Mode().Perm()&0o077 != 0 {
				open[path] = true
			}
		})
		if len(open) > before {
			roots = append(roots, "'"+strings.ReplaceAll(root, "'", `'\''`)+"'")
		}
	}
	if len(open) == 0 {
		return []Row{passed(check, "only you can read the host's files")}
	}
	// A hand-made folder or config file is often open to read, and holds no secret itself.
	paths, status := slices.Sorted(maps.Keys(open)), Warn
	named := paths[0]
	for _, path := range paths {
		info, err := os.Stat(path)
		if harmless := path == host.Home.Config || path == host.ConfigFile(); err == nil && (!harmless || info.Mode().Perm()&0o002 != 0) {
			named, status = path, Fail
		}
	}
	if len(paths) > 1 {
		named += fmt.Sprintf(" and %d more", len(paths)-1)
	}
	return []Row{{Check: check, Status: status, Finding: "other users have access to " + named, Fix: "run chmod -R go-rwx " + strings.Join(roots, " ")}}
}

func sandbox(context.Context, *skill.Host) []Row {
	walls := worker.Confinement()
	row := passed("sandbox", "WebAssembly, then %s", walls)
	if !walls.Complete() {
		row.Status, row.Fix = Warn, "for the whole second wall, run the host on Linux 5.13 or later with Landlock turned on"
	}
	return []Row{row}
}

func daemon(ctx context.Context, host *skill.Host) []Row {
	report := presence.Read(host.Home)
	if !report.Running {
		return []Row{{
			Check: "daemon", Status: Warn, Finding: "not running, so nothing is received, watched or sent on schedule",
			Fix: `run "host start", or "host service install" to start it at every login`,
		}}
	}
	rows := []Row{passed("daemon", "running as process %d", report.PID)}
	if !control.Answers(host.Home) {
		rows[0] = Row{Check: "daemon", Status: Fail, Finding: fmt.Sprintf("process %d does not answer", report.PID), Fix: `end it, then run "host start"`}
	}
	for _, name := range slices.Sorted(maps.Keys(report.Doors)) {
		if door := report.Doors[name]; door.Problem != "" {
			rows = append(rows, Row{Check: name, Status: Fail, Finding: door.Problem, Fix: fmt.Sprintf("stop what holds the port, or change listen under [%s] in skills.toml", name)})
		} else if door.URL != "" {
			rows = append(rows, passed(name, "served at %s", door.URL))
		}
	}
	return append(rows, stuckEvents(ctx, host)...)
}

func stuckEvents(ctx context.Context, host *skill.Host) (rows []Row) {
	events, err := host.Gateway.Spool()
	if err != nil {
		return []Row{failed("events", err, fixDamaged)}
	}
	queues, err := events.Queues(ctx)
	if err != nil {
		return []Row{failed("events", err, fixDamaged)}
	}
	for _, queue := range queues {
		if queue.SetAside > 0 {
			rows = append(rows, Row{
				Check: "events", Status: Warn, Finding: fmt.Sprintf("%d of %s for %s kept failing: %s", queue.SetAside, queue.Type, queue.Skill, queue.Problem),
				Fix: `mend the cause, then run "host events retry"`,
			})
		}
	}
	return rows
}
