package cache

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

const indexFile = "index.json"

var errDamaged = errors.New("the compile cache is damaged")

// Entry is a folder that holds one compiled module.
type Entry struct {
	Dir   string
	index index
}

type index struct {
	Skill string            `json:"skill"` // the skill that it was first compiled for
	Build string            `json:"build"` // random; tells a repaired entry from the damaged one
	Files map[string]uint32 `json:"files"` // CRC-32 by path
}

// Verify checks that the entry's files are as they were written.
func (e *Entry) Verify() error {
	sums, err := checksums(e.Dir)
	if err == nil && !maps.Equal(sums, e.index.Files) {
		return errDamaged
	}
	return err
}

// VerifyNames checks that no file has come or gone. It is for after a load:
// wazero adds a file when it finds no native code that fits this processor.
func (e *Entry) VerifyNames() error {
	names, err := listFiles(e.Dir)
	if err == nil && !slices.Equal(names, slices.Sorted(maps.Keys(e.index.Files))) {
		return errDamaged
	}
	return err
}

func readIndex(dir string) (index, error) {
	var found index
	data, err := os.ReadFile(filepath.Join(dir, indexFile))
	if err == nil {
		err = json.Unmarshal(data, &found)
	}
	return found, err
}

func writeIndex(dir, skill string) (index, error) {
	sums, err := checksums(dir)
	if err != nil {
		return index{}, err
	}
	made := index{Skill: skill, Build: rand.Text(), Files: sums}
	data, err := json.Marshal(made)
	if err != nil {
		return index{}, err
	}
	return made, os.WriteFile(filepath.Join(dir, indexFile), data, 0o600)
}

// listFiles returns the sorted paths of all files but the index.
func listFiles(dir string) ([]string, error) {
	var names []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, file fs.DirEntry, err error) error {
		switch {
		case err != nil || file.IsDir():
			return err
		case !file.Type().IsRegular():
			return fmt.Errorf("%s is not a regular file", filepath.Join(dir, name))
		case name != indexFile:
			names = append(names, name)
		}
		return nil
	})
	slices.Sort(names)
	return names, err
}

func checksums(dir string) (map[string]uint32, error) {
	names, err := listFiles(dir)
	if err != nil {
		return nil, err
	}
	sums := map[string]uint32{}
	for _, name := range names {
		if sums[name], err = checksum(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	return sums, nil
}

func checksum(path string) (uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, file)
	return sum.Sum32(), err
}
