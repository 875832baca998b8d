package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/plugins/slack-draft/evidence"
	"github.com/skillhost/skillhost/plugins/slack-draft/text"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/docs"
	"github.com/skillhost/skillhost/sdk/store"
)

// Documents are stored in batches, since each costs a sync.
const (
	batchBytes      = 1 << 20
	batchStatements = 300
)

// eraseStep is how many documents one statement deletes, since SQLite keeps what it frees in memory.
const eraseStep = 20

type folderReport struct {
	ID        string      `json:"id"`
	Indexed   int         `json:"indexed" help:"New or changed documents"`
	Unchanged int         `json:"unchanged"`
	Removed   int         `json:"removed"`
	Skipped   []docs.File `json:"skipped"`
	Problem   string      `json:"problem,omitempty" help:"Why the folder could not be listed"`
}

type indexReport struct {
	Folders []folderReport `json:"folders"`
}

// Text names every file that was left out.
func (r indexReport) Text() string {
	if len(r.Folders) == 0 {
		return folderList{}.Text()
	}
	var out strings.Builder
	for _, f := range r.Folders {
		fmt.Fprintf(&out, "%s: %d indexed, %d unchanged, %d removed, %d skipped\n", f.ID, f.Indexed, f.Unchanged, f.Removed, len(f.Skipped))
		if f.Problem != "" {
			fmt.Fprintf(&out, "  %s\n", f.Problem)
		}
		for _, file := range f.Skipped {
			fmt.Fprintf(&out, "  %s: %s\n", text.Line(file.Path, 500), file.Withheld)
		}
	}
	return out.String()
}

// indexDocs updates one folder, or all if only is empty.
func (d *desk) indexDocs(only string) (indexReport, error) {
	report := indexReport{[]folderReport{}}
	folders, err := d.docs().Folders()
	if err == nil {
		err = d.eraseDocuments(`folder NOT IN (SELECT value ->> 'id' FROM json_each(?))`, folders)
	}
	if err != nil {
		return report, err
	}
	for _, folder := range folders {
		if only != "" && !strings.EqualFold(only, folder.ID) {
			continue
		}
		done, err := d.indexFolder(folder.ID)
		if err != nil {
			return report, err
		}
		report.Folders = append(report.Folders, done)
	}
	if only != "" && len(report.Folders) == 0 {
		return report, abi.Errorf(abi.Usage, "there is no docs folder %q", only).WithHint(`"docs list" shows the ids`)
	}
	return report, nil
}

func (d *desk) indexFolder(id string) (folderReport, error) {
	report := folderReport{ID: id, Skipped: []docs.File{}}
	files, err := d.docs().Files(id)
	if err != nil {
		report.Problem = explain(err) // a folder that is gone leaves the index with its files
	}
	stored, err := store.Rows[docs.File](d.db, `SELECT path, stamp, withheld FROM documents WHERE folder = ?`, id)
	if err != nil {
		return report, err
	}
	outdated := map[string]docs.File{}
	for _, file := range stored {
		outdated[file.Path] = file
	}
	kept := map[string]docs.File{}
	report.Removed = len(outdated)
	for _, file := range files {
		if before, known := outdated[file.Path]; known {
			if report.Removed--; before.Stamp == file.Stamp {
				kept[file.Path] = before
				delete(outdated, file.Path)
			}
		}
	}
	if err := d.eraseDocuments(`folder = ? AND path IN (SELECT value FROM json_each(?))`, id, slices.Collect(maps.Keys(outdated))); err != nil {
		return report, err
	}
	var batch []store.Statement
	size := 0
	for i, file := range files {
		before, unchanged := kept[file.Path]
		if unchanged {
			file = before
		} else {
			body := d.readDocument(id, &file)
			batch, size = append(batch, replaceDocument(id, file, body)...), size+len(body)
		}
		report.count(file, unchanged)
		if size >= batchBytes || len(batch) >= batchStatements {
			if _, err := d.db.Batch(batch...); err != nil {
				return report, err
			}
			batch, size = nil, 0
			d.call.Progressf("%s: %d of %d", id, i+1, len(files))
		}
	}
	_, err = d.db.Batch(batch...)
	return report, err
}

// eraseDocuments deletes the documents that meet a condition: all of them, or none.
func (d *desk) eraseDocuments(where string, args ...any) error {
	return d.db.Transaction(func() error {
		ids, err := store.Column[int64](d.db, `SELECT id FROM documents WHERE `+where, args...)
		if len(ids) == 0 {
			return err
		}
		erase := func() error {
			for step := range slices.Chunk(ids, eraseStep) {
				if _, err := d.db.Exec(`DELETE FROM documents WHERE id IN (SELECT value FROM json_each(?))`, step); err != nil {
					return err
				}
			}
			return nil
		}
		many, err := store.Value[int](d.db, `SELECT count(*) * ? > (SELECT count(*) FROM passages)
			FROM passages WHERE document IN (SELECT value FROM json_each(?))`, store.RewriteShare, ids)
		switch {
		case err != nil:
			return err
		case many == 0:
			return erase()
		default:
			return d.db.RewritingIndex("passage_words", erase)
		}
	})
}

func (r *folderReport) count(file docs.File, unchanged bool) {
	switch {
	case file.Withheld != "":
		r.Skipped = append(r.Skipped, file)
	case unchanged:
		r.Unchanged++
	default:
		r.Indexed++
	}
}

// readDocument notes in file why the host withheld it, if it did.
func (d *desk) readDocument(folder string, file *docs.File) string {
	if file.Withheld != "" {
		return ""
	}
	body, err := d.docs().Read(docs.Ref{Folder: folder, Path: file.Path})
	if err != nil {
		if file.Withheld = err.Error(); !abi.Is(err, abi.Failed) {
			file.Stamp = "" // so that the next run tries again
		}
	}
	return body
}

func replaceDocument(folder string, file docs.File, body string) []store.Statement {
	return []store.Statement{
		store.SQL(`DELETE FROM documents WHERE folder = ? AND path = ?`, folder, file.Path),
		store.SQL(`INSERT INTO documents (folder, path, stamp, withheld) VALUES (?, ?, ?, nullif(?, ''))`, folder, file.Path, file.Stamp, file.Withheld),
		store.SQL(`INSERT INTO passages (document, title, text)
			SELECT (SELECT id FROM documents WHERE folder = ? AND path = ?), value ->> 'title', value ->> 'text' FROM json_each(?)`,
			folder, file.Path, evidence.Passages(file.Path, body)),
	}
}
