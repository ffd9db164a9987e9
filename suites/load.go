package suites

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/images"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

const apiVersion = "teeth/v1"

var (
	suiteKeys  = []string{"apiVersion", "kind", "name", "description", "imported", "values", "valuesOn", "policies", "needs", "setup", "rules", "signOffs", "cases", "sabotage", "ignore"}
	caseKeys   = []string{"name", "expect", "tags", "proves", "each", "alone", "phase", "after"}
	skipKeys   = []string{"name", "skip", "tags", "proves"}
	ignoreKeys = []string{"mutant", "reason"}
)

// suite is a teeth.yaml with all that it names, read and checked.
type suite struct {
	*folder
	name, description string
	root              *source.Node
	// origin is set for an imported suite, and translated if it was read straight from the other tool's file.
	origin     *origin
	translated bool

	// needs is the part of the setup that the policies need wherever they are installed.
	policies, setup, needs []*source.Node
	// policyFiles are the paths of the files that the policies were read or built from.
	policyFiles []string
	rules       []reports.Rule
	// rows and cases run parallel, and views is keyed by their names.
	rows []*source.Node
	// used holds the kinds that have had cases, also where --only or a check has taken those away: their policies stay theirs.
	used      []*cases.Kind
	views     map[string]view
	cases     []proof.Case
	parts     []*part
	sabotages []mutants.Sabotage
	// skips maps the name of a case that cannot be judged to the reason.
	skips map[string]string
	// ignored maps a mutant's id to the reason.
	ignored map[string]string
	secrets []string
	// sent holds the objects that the cases name.
	sent []*source.Node
	// touches is set where only a part of the suite is to be proven.
	touches *change
	// selected means that only some of the rules are, and slice that only some of the mutants are.
	selected bool
	slice    *reports.Slice

	// given holds the files that the command line adds.
	given []*source.File
	// checked is set if somebody's manifests have taken the place of the cases, and inspect reads their images.
	checked *checking
	inspect func(reference string) (images.Facts, error)
}

// setting is what a suite's values depend on.
type setting struct {
	overrides map[string]string
	minor     string
}

func load(at location, in setting) (*suite, error) {
	s := &suite{folder: newFolder(at)}
	if err := s.readRoot(in); err != nil {
		return nil, err
	}
	if err := s.readAll(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *suite) readAll() error {
	s.ignored = map[string]string{}
	r := source.Read(s.root, "a suite", suiteKeys...)
	for _, step := range []func(source.Reader){s.readHead, s.readOrigin, s.readManifests, s.readRules, s.readCases, s.checkRules, s.planStages, s.readSabotages, s.readIgnore} {
		if step(r); r.Err() != nil {
			return r.Err()
		}
	}
	return nil
}

// readRoot parses the suite file twice: to learn its values, and with them filled in.
func (s *suite) readRoot(in setting) error {
	name := path.Join(s.dir, s.file)
	documents, err := s.parse(name)
	switch {
	case err != nil:
		return err
	case len(documents) == 0:
		return &source.Error{File: s.files[name].Shown, Line: 1, Problem: "the suite is empty", Cure: "start with `apiVersion: teeth/v1` and `kind: Suite`"}
	case len(documents) > 1:
		return documents[1].Errorf("move it into a file of its own, such as other.teeth.yaml", "a suite file holds one document, and this is a second")
	case documents[0].Get("kind").Text() != "Suite" && documents[0].Get("metadata") != nil:
		return documents[0].Errorf("name the teeth.yaml that lists it under `policies`", "this is a %s, not a suite", documents[0].Ref().Kind)
	}
	r := source.Read(documents[0], "a suite", suiteKeys...)
	s.values = source.Values{}
	for _, f := range r.Map("values") {
		key, value := f.Key.Text(), f.Value
		if !source.ValueName.MatchString(key) {
			r.Fail(f.Key.Errorf("use letters, digits, `_`, `.` and `-`", "%q cannot be the name of a value", key))
		}
		value = cmp.Or(r.Node.Get("valuesOn", in.minor, key), value)
		if text, set := in.overrides[key]; set {
			value, err = override(key, text, value)
			r.Fail(err)
		}
		s.values[key] = value
	}
	for _, f := range r.Enter(r.Node.Get("valuesOn"), "`valuesOn`", components.KubernetesVersions...).Node.Entries() {
		r.Enter(f.Value, "`valuesOn`", slices.Sorted(maps.Keys(s.values))...)
	}
	if r.Err() != nil {
		return r.Err()
	}
	delete(s.documents, name)
	if documents, err = s.parse(name); err == nil {
		s.root = documents[0]
	}
	return err
}

// override reads the text of --set: as it stands, unless it replaces a list or a map.
func override(key, text string, was *source.Node) (*source.Node, error) {
	if was.Shape == source.Scalar {
		return source.FromValue(text), nil
	}
	file, err := source.NewFile("--set "+key, "--set "+key, []byte(text))
	if err != nil {
		return nil, err
	}
	documents, err := file.Parse(nil)
	if err != nil || len(documents) != 1 || documents[0].Shape != was.Shape {
		return nil, was.Errorf("write it like --set '"+key+"="+was.Compact()+"'", "--set must give %s for %s", was.Shape, key)
	}
	return documents[0], nil
}

func (s *suite) readHead(r source.Reader) {
	r.Require("apiVersion", apiVersion)
	r.Require("kind", "Suite")
	r.Require("name", "my-suite")
	source.Choice(r, "apiVersion", apiVersion)
	source.Choice(r, "kind", "Suite")
	s.name, s.description = r.Text("name"), r.Text("description")
}

// entries returns the items of `policies` or `setup`. A single path stands for a list of one.
func entries(r source.Reader, key string) []*source.Node {
	if n := r.Node.Get(key); n.Text() != "" {
		return []*source.Node{n}
	}
	return r.List(key)
}

func (s *suite) readManifests(r source.Reader) {
	r.Require("policies", "[policy.yaml]")
	var err error
	s.policies, err = s.manifests(entries(r, "policies"))
	r.Fail(err)
	s.policyFiles = slices.DeleteFunc(slices.Sorted(maps.Keys(s.files)), func(name string) bool { return s.files[name] == s.root.File() })
	s.needs, err = s.manifests(entries(r, "needs"))
	r.Fail(err)
	s.setup, err = s.manifests(entries(r, "setup"))
	r.Fail(err)
	s.setup = slices.Concat(s.needs, s.setup)
	if i := slices.IndexFunc(s.policies, components.IsDefinition); i >= 0 {
		r.Fail(s.policies[i].Errorf("move it to `setup`, or save the CRD beside the suite", "a pinned CRD cannot be under test"))
	}
	if r.Err() == nil && len(s.policies) == 0 {
		r.Fail(r.Key("policies").Errorf("list the files under test, as in `policies: [policy.yaml]`", "the suite has no policies"))
	}
	all := slices.Concat(s.policies, s.setup)
	r.Fail(checkNames(all))
	for _, object := range all {
		s.conceal(object.Secrets()...)
	}
}

func (s *suite) caseObjects(n *source.Node) ([]*source.Node, error) {
	objects, err := s.objects(n)
	s.sent = append(s.sent, objects...)
	return objects, err
}

func (s *suite) conceal(secrets ...string) { s.secrets = append(s.secrets, secrets...) }

func (s *suite) readCases(r source.Reader) {
	rows := s.readRows(r)
	if r.Err() == nil && len(rows) == 0 {
		r.Fail(r.Key("cases").Errorf("add one that must be refused, and one that must not", "the suite has no cases, so it could prove nothing"))
	}
	if r.Err() == nil {
		s.takeRows(r, rows)
	}
}

func (s *suite) planStages(r source.Reader) {
	for _, p := range s.parts {
		var err error
		if p.stages, err = p.judge.Plan(); err != nil {
			r.Fail(err)
			return
		}
		if p.fine = func() []mutants.Mutant { return nil }; p.is(view{}) {
			p.rules = p.judge.Mutants(proof.Rule)
			p.fine = sync.OnceValue(func() []mutants.Mutant { return p.judge.Mutants(proof.Fine) })
		}
	}
}

func (s *suite) readIgnore(r source.Reader) {
	if !r.Has("ignore") {
		return
	}
	var ids []string
	for _, p := range s.parts {
		for _, m := range p.mutants(reports.AllMutants) {
			ids = append(ids, m.ID)
		}
	}
	for _, n := range r.List("ignore") {
		entry := r.Enter(n, "an entry of `ignore`", ignoreKeys...)
		entry.Require("mutant", "ID")
		entry.Require("reason", "why no request could tell it from the original")
		id, reason := entry.Text("mutant"), entry.Text("reason")
		switch {
		case r.Err() != nil:
			return
		case !slices.Contains(ids, id):
			r.Fail(entry.Key("mutant").Errorf("the rule has changed or gone: remove the entry, or take the new id from `teeth mutants --mutants all`",
				"this entry is stale: no mutant has the id %q", id))
		case s.ignored[id] != "":
			r.Fail(entry.Key("mutant").Errorf("keep one entry", "%s is ignored twice", id))
		}
		s.ignored[id] = reason
	}
}
