package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"strings"
)

const control = `Package: skillhost
Version: %s
Architecture: %s
Maintainer: The skillhost project
Installed-Size: %d
Recommends: ca-certificates
Section: net
Priority: optional
Description: sandboxed skills for Signal and Slack
 Runs WebAssembly skills so that people and their AI agents can use Signal and
 Slack. Nothing reaches another person unless the owner allowed it.
`

// archive returns the name and content of a .tar.gz, or for Windows a .zip.
func (r *release) archive(files tree, t target) (string, []byte, error) {
	name := fmt.Sprintf("skillhost-%s-%s-%s", r.version, t.os, t.arch)
	files = under(name, archiveTree(files, t))
	if t.os != "windows" {
		data, err := tarGz(files)
		return name + ".tar.gz", data, err
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	err := errors.Join(archive.AddFS(files), archive.Close())
	return name + ".zip", out.Bytes(), err
}

// deb returns the name and content of a Debian package. It does not own
// /usr/bin/host, which is BIND's: postinst links that name only if it is free.
func (r *release) deb(files tree, t target) (string, []byte, error) {
	files = maps.Clone(files)
	files["share/zsh/vendor-completions/_skillhost"] = files[zshCompletion]
	delete(files, zshCompletion)
	size := 0
	for _, file := range files {
		size += len(file.Data)
	}
	// To dpkg, "~" marks a version that comes before the release.
	version := strings.ReplaceAll(r.version, "-", "~")
	about, aboutErr := tarGz(under(".", tree{
		"control":  plain(fmt.Appendf(nil, control, version, t.arch, size>>10)),
		"postinst": script("postinst"), "prerm": script("prerm"),
	}))
	content, contentErr := tarGz(under("usr", files))
	ar := []byte("!<arch>\n")
	ar = appendMember(ar, "debian-binary", []byte("2.0\n"))
	ar = appendMember(ar, "control.tar.gz", about)
	ar = appendMember(ar, "data.tar.gz", content)
	return fmt.Sprintf("skillhost_%s_%s.deb", version, t.arch), ar, errors.Join(aboutErr, contentErr)
}

// appendMember adds a file to an ar archive, where each starts at an even offset.
func appendMember(ar []byte, name string, data []byte) []byte {
	ar = fmt.Appendf(ar, "%-16s%-12d%-6d%-6d%-8o%-10d`\n%s", name, 0, 0, 0, 0o644, len(data), data)
	if len(data)%2 == 1 {
		ar = append(ar, '\n')
	}
	return ar
}

func tarGz(files tree) ([]byte, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	err := errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
	return out.Bytes(), err
}
