package movein

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/joho/godotenv"
	"github.com/ncruces/go-sqlite3/driver"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// copyTries is how often a database is copied anew because its program wrote meanwhile.
const copyTries = 5

// ReadText reads a settings file. Its error wraps fs.ErrNotExist if there is none.
func ReadText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), policy.MaxConfigBytes+1))
	if len(text) > policy.MaxConfigBytes {
		return "", abi.Errorf(abi.Usage, "%s is over the limit of %d KiB", path, policy.MaxConfigBytes>>10)
	}
	return string(text), err
}

// ReadEnv reads a file of variables, which need not exist. It goes by lines,
// since the parser's own errors would quote secrets.
func (i *Import) ReadEnv(path string) (map[string]string, error) {
	text, err := ReadText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	env := map[string]string{}
	for n, line := range regexp.MustCompile(`\r\n?|\n`).Split(text, -1) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, ";") { // a comment, to systemd
			continue
		}
		variables, err := godotenv.Unmarshal(line)
		if _, nameless := variables[""]; err != nil || nameless {
			i.Leave("line %d of %s: it is not NAME=VALUE", n+1, path)
			continue
		}
		maps.Copy(env, variables)
	}
	return env, nil
}

// Database is a private copy of another program's SQLite file. Even opening the
// original to read would leave files beside it.
type Database struct {
	*sql.DB
	scratch *home.Scratch
}

// OpenCopy copies a database and opens the copy. Its error wraps fs.ErrNotExist if there is none.
func (i *Import) OpenCopy(path string) (*Database, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if info.IsDir() {
		return nil, abi.Errorf(abi.Usage, "%s is a folder", path).WithHint("name the database file in it")
	}
	if err := home.Make(i.Host.Home.Run); err != nil {
		return nil, err
	}
	scratch, err := home.NewScratch(i.Host.Home.Run)
	if err != nil {
		return nil, err
	}
	d, private := &Database{scratch: scratch}, filepath.Join(scratch.Dir, "copy")
	if err = copyAtRest(path, private); err == nil {
		d.DB, err = driver.Open(private)
	}
	if err != nil {
		return nil, errors.Join(err, scratch.Close())
	}
	if _, err := d.Has(""); err != nil {
		return nil, errors.Join(abi.Errorf(abi.Usage, "%s cannot be read: %v", path, err), d.Close())
	}
	return d, nil
}

// Has reports whether there is a table, which older versions may lack.
func (d *Database) Has(table string) (has bool, err error) {
	err = d.QueryRow(`SELECT count(*) > 0 FROM sqlite_schema WHERE name = ?`, table).Scan(&has)
	return has, err
}

// Count counts a table's rows that meet a condition. A missing table has none.
func (d *Database) Count(table, where string) (count int, err error) {
	has, err := d.Has(table)
	if has {
		err = d.QueryRow(`SELECT count(*) FROM ` + table + ` WHERE ` + where).Scan(&count)
	}
	return count, err
}

// Close erases the copy.
func (d *Database) Close() error { return errors.Join(d.DB.Close(), d.scratch.Close()) }

func copyAtRest(from, to string) error {
	suffixes := []string{"", "-wal", "-journal"}
	stamp := func() (stamp string) {
		for _, suffix := range suffixes {
			if info, err := os.Stat(from + suffix); err == nil {
				stamp += fmt.Sprint(suffix, info.Size(), info.ModTime())
			}
		}
		return stamp
	}
	for range copyTries {
		before := stamp()
		for _, suffix := range suffixes {
			if err := copyFile(from+suffix, to+suffix); err != nil {
				return err
			}
		}
		if stamp() == before {
			return nil
		}
	}
	return abi.Errorf(abi.Failed, "%s keeps changing", from).WithHint("stop the program that uses it, and run this again")
}

// copyFile leaves no file at to if there is none at from.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(to)
	} else if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
