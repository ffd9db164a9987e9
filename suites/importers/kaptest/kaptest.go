// Package kaptest imports the tests of pfnet/kaptest, which evaluates admission policies without a server.
package kaptest

import (
	"regexp"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/suites/importers"
)

// Importer reads kaptest's manifests, of before and after they had a `version`.
var Importer = importers.Importer{Tool: "kaptest run", Claims: claims, Translate: translate}

var (
	testsKey    = regexp.MustCompile(`(?m)^(test|vapTest|mapTest)Suites:`)
	policiesKey = regexp.MustCompile(`(?m)^(validatingAdmissionPolicies|policies):`)
)

func claims(name string, text []byte) bool {
	return name == "kaptest.yaml" || testsKey.Match(text) && policiesKey.Match(text)
}

const (
	validating = "ValidatingAdmissionPolicy"
	mutating   = "MutatingAdmissionPolicy"
)

// manifest is the objects that one test file names.
type manifest struct{ policies, resources, crds []importers.Object }

func translate(test *source.Node, files importers.Files) (suites []importers.Suite, _ error) {
	r := source.Read(test, "a kaptest manifest", "version", "validatingAdmissionPolicies", "policies", "resources", "crds",
		"schemaLocations", "skipSchemaValidation", "testSuites", "vapTestSuites", "mapTestSuites")
	read := func(paths ...*source.Node) []importers.Object {
		objects, err := files.Objects(paths...)
		r.Fail(err)
		return objects
	}
	m := manifest{
		policies:  read(slices.Concat(r.Words("validatingAdmissionPolicies"), r.Words("policies"))...),
		resources: read(r.Words("resources")...),
		crds:      read(r.Words("crds")...),
	}
	// A suite for each policy, since kaptest judges each alone and a server may refuse one of them.
	for _, list := range [][2]string{{"testSuites", validating}, {"vapTestSuites", validating}, {"mapTestSuites", mutating}} {
		for _, n := range r.List(list[0]) {
			if entry := r.Enter(n, "an entry of `"+list[0]+"`", "policy", "tests"); r.Err() == nil {
				suites = append(suites, m.suite(entry, list[1]))
			}
		}
	}
	return suites, r.Err()
}

func (m manifest) suite(r source.Reader, kind string) importers.Suite {
	r.Require("policy", "my-policy")
	r.Require("tests", "[{object: {kind: Pod, name: bad}, expect: deny}]")
	suite := importers.Suite{Name: r.Text("policy"), At: r.Node, Setup: importers.Entries(m.crds...)}
	var names []string
	var policy importers.Object
	for _, p := range m.policies {
		if p.Is(world.AdmissionGroup, kind) {
			if names = append(names, p.Ref().Name); p.Ref().Name == suite.Name {
				policy = p
			}
		}
	}
	if r.Err() == nil && policy.Node == nil {
		r.Fail(r.Node.Get("policy").Errorf(source.Choose(suite.Name, names), "no %s in these files is named %q", kind, suite.Name))
	}
	if r.Err() != nil {
		return suite
	}
	suite.Policies = importers.Entries(policy)
	for _, n := range r.List("tests") {
		row := r.Enter(n, "a kaptest test", "object", "oldObject", "param", "expect", "userInfo", "deniedMessage", "expectObject", "disableNameOverwrite")
		if r.Err() == nil {
			suite.Cases = append(suite.Cases, m.translate(row, policy.Node))
		}
	}
	return suite
}

// find returns the one resource that the reference under key stands for, and none if there is no reference.
func (m manifest) find(r source.Reader, key, kind string) importers.Object {
	if !r.Has(key) {
		return importers.Object{}
	}
	wanted := r.Enter(r.Node.Get(key), "`"+key+"`", "group", "version", "kind", "namespace", "name")
	if wanted.Require("name", "my-object"); kind == "" {
		wanted.Require("kind", "Deployment")
		kind = wanted.Text("kind")
	}
	fits := func(key, actual string) bool {
		return slices.Contains([]string{"", actual}, wanted.Node.Get(key).Text())
	}
	var found []importers.Object
	var names []string
	for _, object := range m.resources {
		if ref := object.Ref(); ref.Kind == kind && fits("group", ref.Group) && fits("version", world.KindOf(object.Node).Version) && fits("namespace", ref.Namespace) {
			if names = append(names, ref.Name); ref.Name == wanted.Text("name") {
				found = append(found, object)
			}
		}
	}
	switch name := wanted.Text("name"); len(found) {
	case 0:
		r.Fail(r.Key(key).Errorf(source.Choose(name, names), "no such %s named %q is among the `resources`", kind, name))
	case 1:
		return found[0]
	default:
		r.Fail(r.Key(key).Errorf("add `namespace` or `group`", "%q fits both the %s at %s and that at %s", name, kind, found[0].Position(), found[1].Position()))
	}
	return importers.Object{}
}
