package main

import (
	"bytes"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"testing/fstest"
	"time"

	"github.com/skillhost/skillhost/host/cli"
	"github.com/skillhost/skillhost/host/cli/shell"
)

//go:embed files
var scripts embed.FS

// tree is a set of files in memory, by path.
type tree = fstest.MapFS

const (
	zshCompletion = "share/zsh/site-functions/_skillhost"
	docFolder     = "share/doc/skillhost"
)

func plain(data []byte) *fstest.MapFile   { return &fstest.MapFile{Data: data, Mode: 0o644} }
func program(data []byte) *fstest.MapFile { return &fstest.MapFile{Data: data, Mode: 0o755} }

func script(name string) *fstest.MapFile {
	data, _ := scripts.ReadFile("files/" + name) // the names are constants
	return program(data)
}

// installed returns what belongs under a prefix such as /usr.
func (r *release) installed(t target) (tree, error) {
	host, err := r.buildHost(t)
	if err != nil {
		return nil, err
	}
	root := cli.Root(new(shell.App))
	root.Use = cli.PackagedName
	var bash, zsh, fish, powershell bytes.Buffer
	if err := errors.Join(root.GenBashCompletionV2(&bash, true), root.GenZshCompletion(&zsh),
		root.GenFishCompletion(&fish, true), root.GenPowerShellCompletionWithDesc(&powershell)); err != nil {
		return nil, err
	}
	files := tree{
		"bin/skillhost": program(host),
		"share/bash-completion/completions/skillhost":    plain(bash.Bytes()),
		"share/fish/vendor_completions.d/skillhost.fish": plain(fish.Bytes()),
		zshCompletion: plain(zsh.Bytes()),
	}
	for _, page := range r.pages {
		files["share/man/man1/"+page.Name()+".1"] = plain(page.Roff(r.version, r.pages))
	}
	if t.os == "windows" {
		files = tree{"bin/skillhost.exe": program(host), "bin/host.exe": program(host), "share/powershell/skillhost.ps1": plain(powershell.Bytes())}
	}
	return files, addDocs(files)
}

func addDocs(files tree) error {
	for _, pattern := range []string{"README.md", "LICENSE*", "docs/*.*", "docs/*/*.*"} {
		names, _ := filepath.Glob(pattern) // the patterns are valid
		for _, name := range names {
			data, err := os.ReadFile(name)
			if err != nil {
				return err
			}
			files[path.Join(docFolder, filepath.ToSlash(name))] = plain(data)
		}
	}
	return nil
}

// archiveTree is what an archive's top folder holds.
func archiveTree(files tree, t target) tree {
	all := under(".", files)
	if t.os != "windows" {
		all["install"] = script("install")
	}
	return all
}

// under copies a tree into a folder. It lists every folder, since one that is only implied would be read-only.
func under(folder string, files tree) tree {
	moved := tree{}
	for name, file := range files {
		name = path.Join(folder, name)
		moved[name] = file
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			moved[dir] = &fstest.MapFile{Mode: fs.ModeDir | 0o755}
		}
	}
	now := time.Now()
	for _, file := range moved {
		file.ModTime = now
	}
	return moved
}
