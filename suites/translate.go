package suites

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/suites/importers"
)

// importerOf returns the importer whose tool the file is a test of, or nil.
func importerOf(fsys fs.FS, name string) *importers.Importer {
	if extension := strings.ToLower(path.Ext(name)); extension != ".yaml" && extension != ".yml" || isSuiteFile(name) {
		return nil
	}
	text, _ := readLimited(fsys, name) // whatever needs the file reports that it cannot be read
	if i := slices.IndexFunc(tools, func(tool *importers.Importer) bool { return tool.Claims(path.Base(name), text) }); i >= 0 {
		return tools[i]
	}
	return nil
}

// loadAll loads a suite file, or the suites that another tool's test file stands for.
func loadAll(at location, in setting) ([]*suite, error) {
	if tool := importerOf(at.fsys, path.Join(at.dir, at.file)); tool != nil {
		return translate(at, tool)
	}
	s, err := load(at, in)
	if err != nil {
		return nil, err
	}
	return []*suite{s}, nil
}

func translate(at location, tool *importers.Importer) (all []*suite, err error) {
	read := newFolder(at)
	tests, err := read.parse(path.Join(at.dir, at.file))
	if err != nil {
		return nil, err
	}
	files := importers.Files{
		Folder:    path.Base(path.Join("/", at.dir)),
		Documents: read.yaml,
		Manifests: func(entry *source.Node) ([]*source.Node, error) { return read.manifests([]*source.Node{entry}) },
	}
	from := cases.Row("tool", tool.Tool, "from", at.file, "digest", digestOf(tests))
	var drafts []importers.Suite
	for _, test := range tests {
		more, err := tool.Translate(test, files)
		if err != nil {
			return nil, err
		}
		drafts = append(drafts, more...)
	}
	if len(drafts) == 0 {
		return nil, &source.Error{File: path.Join(at.shown, at.file), Line: 1, Problem: "this file has no tests, so it could prove nothing", Cure: "add one, or remove the file"}
	}
	names := uniqueNames{}
	for _, draft := range drafts {
		draft.Name = names.take(draft.Name)
		s := &suite{folder: newFolder(at), root: document(draft, from), translated: true}
		if err := s.readAll(); err != nil {
			return nil, err
		}
		maps.Insert(read.files, maps.All(s.files))
		s.files = maps.Clone(read.files) // an object that the suite spells out came from one of these
		all = append(all, s)
	}
	return all, nil
}

// digestOf leaves out layout and comments.
func digestOf(tests []*source.Node) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(importers.List(tests...).Compact())))
}

// document is the draft as a suite file would have it.
func document(draft importers.Suite, from *source.Node) *source.Node {
	draft = hoistGiven(draft)
	var rows []*source.Node
	names := uniqueNames{}
	for _, c := range draft.Cases {
		row := cases.Row("name", names.take(c.Name))
		if c.Skip != "" {
			c.Row = cases.Row("skip", c.Skip)
		}
		row.Fields = append(row.Fields, c.Row.Fields...)
		rows = append(rows, row.PlacedAt(c.At))
	}
	return cases.Row("apiVersion", apiVersion, "kind", "Suite", "name", draft.Name, "imported", from,
		"policies", importers.List(draft.Policies...), "setup", importers.List(draft.Setup...), "cases", importers.List(rows...)).PlacedAt(draft.At)
}

// hoistGiven makes setup of what every case is given.
func hoistGiven(draft importers.Suite) importers.Suite {
	var shared *source.Node
	for _, c := range draft.Cases {
		if given := c.Row.Get("given"); c.Skip == "" {
			if given == nil || shared != nil && !given.Equal(shared) {
				return draft
			}
			shared = given
		}
	}
	draft.Setup = slices.Concat(draft.Setup, shared.Elements())
	for i, c := range draft.Cases {
		draft.Cases[i].Row = c.Row.Without(source.Keys("given"))
	}
	return draft
}

// uniqueNames numbers the names that are taken twice, which other tools allow.
type uniqueNames map[string]bool

func (taken uniqueNames) take(name string) string {
	unique := name
	for n := 2; taken[unique]; n++ {
		unique = fmt.Sprintf("%s (%d)", name, n)
	}
	taken[unique] = true
	return unique
}
