package main

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/plugins/slack-draft/evidence"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/docs"
	"github.com/skillhost/skillhost/sdk/store"
)

const passagesKept = 12

var docsFeatures = sdk.Group(
	command(sdk.Spec{Name: docs.AddCommand, CommandLineOnly: true, Summary: "Use a folder of Markdown and text files as context", Effect: sdk.Read, Writes: true, Long: true,
		Description: "It works only at the command line, since it opens the folder to the skill."}, (*desk).addDocs),
	command(sdk.Spec{Name: "docs list", Summary: "List the folders of documents", Effect: sdk.Read}, (*desk).listDocs),
	command(sdk.Spec{Name: "docs index", Summary: "Bring the index of documents up to date", Effect: sdk.Read, Writes: true, Long: true},
		func(d *desk, args indexArgs) (indexReport, error) { return d.indexDocs(args.ID) }),
	command(sdk.Spec{Name: "docs remove", Summary: "Stop using a folder, and erase its index", Effect: sdk.Draft}, (*desk).removeDocs),
)

func (d *desk) docs() docs.Client { return docs.Use(d.call, docsService) }

type addDocsArgs struct {
	Path string `json:"path" arg:"required,positional" help:"The folder"`
	ID   string `json:"id" help:"A name for it; the folder's own if unset"`
	Repo string `json:"repo" help:"The id of the repository that it is about"`
}

func (d *desk) addDocs(args addDocsArgs) (indexReport, error) {
	if _, known := d.config.Repositories[args.Repo]; args.Repo != "" && !known {
		return indexReport{}, abi.Errorf(abi.Usage, "there is no repository %q", args.Repo).WithHint(`"host repos list" shows the ids`)
	}
	folder, err := d.docs().Add(docs.Folder{ID: args.ID, Path: args.Path, Repo: args.Repo})
	if err != nil {
		return indexReport{}, err
	}
	return d.indexDocs(folder.ID)
}

type indexArgs struct {
	ID string `json:"id" arg:"positional" help:"Only this folder"`
}

type removeDocsArgs struct {
	ID string `json:"id" arg:"required,positional" help:"The folder's id"`
}

func (d *desk) removeDocs(args removeDocsArgs) (folderList, error) {
	if err := d.docs().Remove(args.ID); err != nil {
		return folderList{}, err
	}
	if err := d.eraseDocuments(`folder = ?`, strings.ToLower(args.ID)); err != nil {
		return folderList{}, err
	}
	return d.listDocs(struct{}{})
}

type listedFolder struct {
	docs.Folder
	Indexed int `json:"indexed" help:"Documents in the index"`
}

type folderList struct {
	Folders []listedFolder `json:"folders"`
}

// Text lays the folders out as a table.
func (l folderList) Text() string {
	if len(l.Folders) == 0 {
		return "No folders. Add one with \"docs add PATH\".\n"
	}
	table := sdk.Table{{"ID", "DOCUMENTS", "REPO", "PATH"}}
	for _, f := range l.Folders {
		table.Add(f.ID, fmt.Sprint(f.Indexed), f.Repo, f.Path)
	}
	return table.String()
}

func (d *desk) listDocs(struct{}) (folderList, error) {
	list := folderList{[]listedFolder{}}
	folders, err := d.docs().Folders()
	for _, folder := range folders {
		count, err := store.Value[int](d.db, `SELECT count(*) FROM documents WHERE folder = ? AND withheld IS NULL`, folder.ID)
		if err != nil {
			return list, err
		}
		list.Folders = append(list.Folders, listedFolder{folder, count})
	}
	return list, err
}

// searchDocs offers the best passages of the folders that are open now.
func (r *research) searchDocs() error {
	if services, err := r.call.Services(docsService); len(services) == 0 || len(r.keywords) == 0 {
		return err
	}
	folders, err := r.docs().Folders()
	if len(folders) == 0 {
		return err
	}
	type hit struct {
		evidence.Passage
		ID     int64  `json:"id"`
		Folder string `json:"folder"`
		Path   string `json:"path"`
	}
	hits, err := store.Rows[hit](r.db, `SELECT p.id, p.title, p.text, d.folder, d.path
		FROM passage_words(?) w JOIN passages p ON p.id = w.rowid JOIN documents d ON d.id = p.document
		WHERE d.folder IN (SELECT value ->> 'id' FROM json_each(?)) ORDER BY w.rank LIMIT ?`,
		`"`+strings.Join(r.keywords, `" OR "`)+`"`, folders, passagesKept)
	for place, h := range hits {
		folder := folders[slices.IndexFunc(folders, func(f docs.Folder) bool { return f.ID == h.Folder })]
		r.add(evidence.Item{
			ID: fmt.Sprint(h.ID), ProviderID: evidence.Docs, SourceType: evidence.Docs, RepoID: folder.Repo,
			Title: cmp.Or(h.Title, h.Path), Text: h.Text, Path: path.Join(folder.Path, h.Path), Score: -place,
		})
	}
	return err
}
