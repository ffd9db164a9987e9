// Package importers is what the runner knows of other tools' test files. Each
// tool's importer lives in a folder below, and says a test again in a suite's own keys.
package importers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// Importer reads one tool's test files.
type Importer struct {
	// Tool is the command that runs these tests offline.
	Tool string
	// Claims reports whether a YAML file is one of the tool's tests. It goes by
	// the name and the text, so that a test with broken YAML is reported and not passed over.
	Claims func(name string, text []byte) bool
	// Translate turns one document of such a file into suites.
	Translate func(test *source.Node, files Files) ([]Suite, error)
}

// Suite is a teeth.yaml in the making. Its nodes keep their places in the user's files.
type Suite struct {
	Name string
	// At is where the tool's file begins to speak of it.
	At *source.Node
	// Policies and Setup are entries as a suite writes them.
	Policies, Setup []*source.Node
	Cases           []Case
}

// Case is one verdict that the test's author gave.
type Case struct {
	// Name need not be unique.
	Name string
	At   *source.Node
	// Row is the case as a suite writes it, without its name.
	Row *source.Node
	// Skip, in the place of Row, says why no real server can be asked.
	Skip string
}

// Files reads what a test names. Paths are relative to the test's file.
type Files struct {
	// Folder is the name of the test's folder.
	Folder string
	// Documents reads one YAML file, whatever it holds.
	Documents func(path *source.Node) ([]*source.Node, error)
	// Manifests reads the objects of a file, a folder, a glob or a kustomization.
	Manifests func(path *source.Node) ([]*source.Node, error)
}

// Object is an object in the user's files.
type Object struct {
	*source.Node
	// Entry names the object in a suite: by its file, as FILE#Kind/name, or failing that in full.
	Entry *source.Node
}

// Inline is an object that a suite must spell out.
func Inline(object *source.Node) Object { return Object{object, object} }

// Objects reads the objects at the paths.
func (f Files) Objects(paths ...*source.Node) ([]Object, error) {
	var all []Object
	for _, path := range paths {
		found, err := f.Manifests(path)
		if err != nil {
			return nil, err
		}
		for _, object := range found {
			all = append(all, Object{object, entry(path, object, found)})
		}
	}
	return all, nil
}

func entry(path, object *source.Node, among []*source.Node) *source.Node {
	if len(among) == 1 {
		return path
	}
	label := object.Ref().String()
	if slices.ContainsFunc(among, func(other *source.Node) bool { return other != object && other.Ref().Named(label) }) || strings.Contains(label, "#") {
		return object
	}
	return source.FromValue(fmt.Sprintf("%s#%s", path.Text(), label)).PlacedAt(path)
}

// Entries is how a suite names each of the objects.
func Entries(objects ...Object) (entries []*source.Node) {
	for _, object := range objects {
		entries = append(entries, object.Entry)
	}
	return entries
}

// List is the items as a list, and nil if there are none, which cases.Row leaves out.
func List(items ...*source.Node) *source.Node {
	if len(items) == 0 {
		return nil
	}
	return &source.Node{Shape: source.List, Items: items}
}
