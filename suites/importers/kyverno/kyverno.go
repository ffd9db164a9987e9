// Package kyverno imports the tests of Kyverno's own command line, which evaluates policies without a server.
package kyverno

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/clusters/kyverno/policy"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/suites/importers"
)

// Importer reads kyverno-test.yaml files.
var Importer = importers.Importer{Tool: "kyverno test", Claims: claims, Translate: translate}

var testHead = regexp.MustCompile(`(?m)^apiVersion: *['"]?cli\.kyverno\.io/`)

var testKind = regexp.MustCompile(`(?m)^kind: *['"]?Test\b`)

func claims(name string, text []byte) bool {
	return name == "kyverno-test.yaml" || testHead.Match(text) && testKind.Match(text)
}

// test is all that one test file names.
type test struct {
	source.Reader
	files               importers.Files
	policies, resources []importers.Object
	// values is the test's own, or those of its file, and as who sends its requests.
	values, as *source.Node
	setup      []importers.Object
}

func translate(document *source.Node, files importers.Files) ([]importers.Suite, error) {
	t := &test{files: files, Reader: source.Read(document, "a Kyverno test", "apiVersion", "kind", "metadata", "name", "policies", "resources",
		"jsonPayload", "jsonPayloads", "httpPayloads", "envoyPayloads", "targetResources", "variables", "paramResources", "userinfo", "results", "checks",
		"values", "exceptions", "context", "clusterResources", "apiCallResponses", "globalContextEntries")}
	t.Require("policies", "[policy.yaml]")
	t.policies, t.resources = t.objects(slices.Concat(t.Words("policies"), t.Words("exceptions"))...), t.objects(t.Words("resources")...)
	t.readSurroundings()
	suite := importers.Suite{Name: cmp.Or(document.Get("metadata", "name").Text(), t.Text("name"), files.Folder), At: document}
	for _, n := range t.List("results") {
		suite.Cases = append(suite.Cases, t.result(n)...)
	}
	for _, n := range t.List("checks") {
		suite.Cases = append(suite.Cases, importers.Case{Name: "a check", At: n, Skip: "`checks` assert on the offline tester's own data, which no server has"})
	}
	if t.Err() == nil && len(suite.Cases) == 0 {
		t.Fail(document.Errorf("add an entry under `results`", "this test expects nothing, so it could prove nothing"))
	}
	suite.Policies, suite.Setup = importers.Entries(slices.Concat(t.policies, t.bindings())...), importers.Entries(t.surroundings()...)
	return []importers.Suite{suite}, t.Err()
}

func (t *test) objects(paths ...*source.Node) []importers.Object {
	objects, err := t.files.Objects(paths...)
	t.Fail(err)
	return objects
}

// document reads the one document of the file that a key of the test names, if it has the key.
func (t *test) document(path *source.Node) *source.Node {
	if path.Text() == "" {
		return nil
	}
	documents, err := t.files.Documents(path)
	if t.Fail(err); len(documents) == 0 {
		return nil
	}
	return documents[0]
}

// findPolicy takes NAME or NAMESPACE/NAME.
func (t *test) findPolicy(name string) *source.Node {
	namespace, name, namespaced := strings.Cut(name, "/")
	if !namespaced {
		name = namespace
	}
	for _, p := range t.policies {
		ref := p.Ref().Placed()
		if ref.Name == name && (!namespaced || ref.Namespace == namespace) && !policy.IsException(p.Node) && !strings.HasSuffix(ref.Kind, "Binding") {
			return p.Node
		}
	}
	return nil
}

// bindings are for the API server's own policies, which the offline tester applies without one.
func (t *test) bindings() (missing []importers.Object) {
	for _, p := range t.policies {
		ref := p.Ref()
		bound := slices.ContainsFunc(t.policies, func(b importers.Object) bool {
			return b.Is(ref.Group, ref.Kind+"Binding") && b.Get("spec", "policyName").Text() == ref.Name
		})
		actions, known := map[string]string{"ValidatingAdmissionPolicy": ", validationActions: [Deny]", "MutatingAdmissionPolicy": ""}[ref.Kind]
		if known && !bound {
			missing = append(missing, importers.Inline(world.Object(`{apiVersion: %q, kind: %sBinding, metadata: {name: %q}, spec: {policyName: %[3]q%[4]s}}`,
				p.Get("apiVersion").Text(), ref.Kind, ref.Name, actions)))
		}
	}
	return missing
}
