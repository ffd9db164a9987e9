package suites

import (
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

const apiVersion = "teeth/v1"

var (
	suiteKeys  = []string{"apiVersion", "kind", "name", "description", "imported", "values", "policies", "setup", "cases", "sabotage", "ignore"}
	caseKeys   = []string{"name", "expect", "tags"}
	skipKeys   = []string{"name", "skip", "tags"}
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

	policies, setup []*source.Node
	// policyFiles are the paths of the files that the policies were read or built from.
	policyFiles []string
	cases       []proof.Case
	parts       []*part
	sabotages   []mutants.Sabotage
	// skips maps the name of a case that cannot be judged to the reason.
	skips map[string]string
	// ignored maps a mutant's id to the reason.
	ignored map[string]string
	secrets []string
	// sent holds the objects that the cases name.
	sent []*source.Node
	// touches is set where only a part of the suite is to be proven.
	touches *change
}

func load(at location, overrides map[string]string) (*suite, error) {
	s := &suite{folder: newFolder(at)}
	if err := s.readRoot(overrides); err != nil {
		return nil, err
	}
	if err := s.readAll(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *suite) readAll() error {
	s.ignored, s.skips = map[string]string{}, map[string]string{}
	r := source.Read(s.root, "a suite", suiteKeys...)
	for _, step := range []func(source.Reader){s.readHead, s.readOrigin, s.readManifests, s.readCases, s.planStages, s.readSabotages, s.readIgnore} {
		if step(r); r.Err() != nil {
			return r.Err()
		}
	}
	return nil
}

// readRoot parses the suite file twice: to learn its values, and with them filled in.
func (s *suite) readRoot(overrides map[string]string) error {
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
		if text, set := overrides[key]; set {
			value, err = override(key, text, value)
			r.Fail(err)
		}
		s.values[key] = value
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
	s.setup, err = s.manifests(entries(r, "setup"))
	r.Fail(err)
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
	byVerb, anyKeys := map[string]*part{}, slices.Clone(caseKeys)
	for _, kind := range kinds {
		p := newPart(kind, r.List("cases"))
		p.judge = kind.New(&cases.Suite{Policies: p.share(s.policies), Setup: p.share(s.setup), Objects: s.caseObjects, File: s.named, Conceal: s.conceal})
		s.parts = append(s.parts, p)
		anyKeys = slices.Concat(anyKeys, kind.Verbs, kind.Keys)
		for _, verb := range kind.Verbs {
			byVerb[verb] = p
		}
	}
	r.Require("cases", "[{name: ..., create: pod.yaml, expect: denied}]")
	for _, n := range r.List("cases") {
		if n.Get("skip") != nil {
			row := r.Enter(n, "a skipped case", skipKeys...)
			row.Require("name", "what it would show")
			s.skips[s.addCase(row, "").Name] = row.Text("skip")
			continue
		}
		verb := r.Enter(n, "a case", anyKeys...).OneKey(slices.Sorted(maps.Keys(byVerb))...)
		if r.Err() != nil {
			return
		}
		p := byVerb[verb]
		row := r.Enter(n, "a `"+verb+"` case", slices.Concat(caseKeys, p.kind.Verbs, p.kind.Keys)...)
		row.Require("name", "what it shows")
		row.Require("expect", string(p.kind.Verdicts[0]))
		c := s.addCase(row, source.Choice(row, "expect", p.kind.Verdicts...))
		if r.Err() != nil {
			return
		}
		p.judge.Add(c, verb, row)
	}
	if r.Err() == nil && len(s.cases) == 0 {
		r.Fail(r.Key("cases").Errorf("add one that must be refused, and one that must not", "the suite has no cases, so it could prove nothing"))
	}
}

func (s *suite) addCase(r source.Reader, expect proof.Verdict) proof.Case {
	c := proof.Case{Name: r.Text("name"), Tags: r.Texts("tags"), Expect: expect, At: r.Node.Position()}
	if i := slices.IndexFunc(s.cases, func(other proof.Case) bool { return other.Name == c.Name }); i >= 0 && r.Err() == nil {
		r.Fail(r.Key("name").Errorf("give each case a name of its own", "the name %q is used twice, first on line %d", c.Name, s.cases[i].At.Line))
	}
	s.cases = append(s.cases, c)
	return c
}

func (s *suite) planStages(r source.Reader) {
	for _, p := range s.parts {
		var err error
		if p.stages, err = p.judge.Plan(); err != nil {
			r.Fail(err)
			return
		}
		p.rules = p.judge.Mutants(proof.Rule)
		p.fine = sync.OnceValue(func() []mutants.Mutant { return p.judge.Mutants(proof.Fine) })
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
