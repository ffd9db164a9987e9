// Package gator imports the suites of `gator verify`, which runs Gatekeeper's constraints without a server.
package gator

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/suites/importers"
)

// Importer reads a Suite of test.gatekeeper.sh, in a file of any name.
var Importer = importers.Importer{
	Tool:      "gator verify",
	Claims:    func(_ string, text []byte) bool { return apiVersion.Match(text) },
	Translate: translate,
}

var apiVersion = regexp.MustCompile(`(?m)^(\{.*)?"?apiVersion"?: *["']?test\.gatekeeper\.sh/`)

const byAuthor = "its author has set `skip`"

// group is the tests that can be installed together, and so prove one template between them.
type group struct {
	importers.Suite
	// frame is the template and the expansions, and constraints what the tests add to them.
	frame, constraints []importers.Object
	// synced lists the kinds of the cases' inventories.
	synced []*source.Node
}

func translate(suite *source.Node, files importers.Files) (suites []importers.Suite, _ error) {
	r := source.Read(suite, "a gator suite", "apiVersion", "kind", "metadata", "tests", "skip")
	name := cmp.Or(suite.Get("metadata", "name").Text(), files.Folder)
	var groups []*group
	for _, n := range r.List("tests") {
		t := test{Reader: r.Enter(n, "a gator test", "name", "template", "constraint", "expansion", "cases", "invalid", "skip"), files: files}
		t.Require("template", "template.yaml")
		t.Require("constraint", "constraint.yaml")
		frame := append([]importers.Object{t.one(t.Reader, "template")}, t.read(t.Words("expansion")...)...)
		if t.constraint = t.one(t.Reader, "constraint"); r.Err() != nil {
			return nil, r.Err()
		}
		i := slices.IndexFunc(groups, func(g *group) bool { return g.takes(frame, t) })
		if i < 0 {
			i, groups = len(groups), append(groups, &group{Suite: importers.Suite{Name: name, At: n}, frame: frame})
		}
		first := len(groups[i].Cases)
		groups[i].add(t)
		for j := range groups[i].Cases[first:] {
			if isSet(suite, "skip") || isSet(n, "skip") {
				groups[i].Cases[first+j].Skip = byAuthor
			}
		}
	}
	for _, g := range groups {
		if len(groups) > 1 {
			g.Name += "/" + cmp.Or(g.At.Get("name").Text(), "test")
		}
		g.Policies = importers.Entries(slices.Concat(g.frame, g.constraints)...)
		if len(g.synced) > 0 { // gator puts the inventory in place itself, and a cluster must be told to
			g.Setup = append(g.Setup, cases.Row("apiVersion", "syncset.gatekeeper.sh/v1alpha1", "kind", "SyncSet",
				"metadata", cases.Row("name", "inventory"), "spec", cases.Row("gvks", importers.List(g.synced...))))
		}
		suites = append(suites, g.Suite)
	}
	return suites, r.Err()
}

func isSet(n *source.Node, key string) bool { return n.Get(key).Value() == true }

// takes is false for another template, or for another constraint under a name that is taken.
func (g *group) takes(frame []importers.Object, t test) bool {
	return slices.EqualFunc(g.frame, frame, func(a, b importers.Object) bool { return a.Equal(b.Node) }) &&
		!slices.ContainsFunc(g.constraints, func(c importers.Object) bool { return c.Ref() == t.constraint.Ref() && !c.Equal(t.constraint.Node) })
}

func (g *group) add(t test) {
	title := cmp.Or(t.Node.Get("name").Text(), t.constraint.Ref().Name)
	if isSet(t.Node, "invalid") {
		g.Cases = append(g.Cases, importers.Case{Name: title, At: t.Node, Row: cases.Row("create", t.constraint.Entry, "expect", string(proof.Invalid))})
		return
	}
	if !isSet(t.Node, "skip") && !slices.ContainsFunc(g.constraints, func(c importers.Object) bool { return c.Ref() == t.constraint.Ref() }) {
		g.constraints = append(g.constraints, t.constraint)
	}
	if len(t.Node.Get("cases").Elements()) == 0 {
		g.Cases = append(g.Cases, importers.Case{Name: title, At: t.Node, Skip: "the test has no cases"})
		return
	}
	for _, n := range t.List("cases") {
		c, inventory := t.translate(t.Enter(n, "a gator case", "name", "object", "inventory", "assertions", "skip"))
		c.Name, c.At = title+": "+cmp.Or(n.Get("name").Text(), n.Get("object").Text()), n
		g.Cases = append(g.Cases, c)
		for _, object := range inventory {
			kind := world.KindOf(object.Node)
			if entry := cases.Row("group", kind.Group, "version", kind.Version, "kind", kind.Kind); !slices.ContainsFunc(g.synced, entry.Equal) {
				g.synced = append(g.synced, entry)
			}
		}
	}
}
