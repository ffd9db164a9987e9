package suites

import (
	"path"
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/internal/source"
)

var sabotageKeys = []string{"name", "replace", "delete", "edit", "stop", "set", "unset", "among", "flips", "expect"}

func (s *suite) readSabotages(r source.Reader) {
	weakeners := map[string]func(source.Reader, *mutants.Sabotage){"replace": s.replace, "delete": s.delete, "edit": s.edit, "stop": s.stop}
	for _, n := range r.List("sabotage") {
		row := r.Enter(n, "a sabotage", sabotageKeys...)
		row.Require("name", "what it weakens")
		sabotage := mutants.Sabotage{Name: row.Text("name"), Operator: row.OneKey("replace", "delete", "edit", "stop"), At: n.Position()}
		if r.Err() != nil {
			return
		}
		if slices.ContainsFunc(s.sabotages, func(other mutants.Sabotage) bool { return other.Name == sabotage.Name }) {
			r.Fail(row.Key("name").Errorf("give each sabotage a name of its own", "the name %q is used twice", sabotage.Name))
		}
		for _, key := range []string{"set", "unset"} {
			if row.Has(key) && sabotage.Operator != "edit" {
				r.Fail(row.Key(key).Errorf("remove it, or use `edit`", "`%s` works only with `edit`", key))
			}
		}
		s.readFlips(row, &sabotage)
		weakeners[sabotage.Operator](row, &sabotage)
		if r.Err() != nil {
			return
		}
		if sabotage.Stops == "" && slices.EqualFunc(sabotage.Policies, s.policies, (*source.Node).Equal) {
			r.Fail(row.Key(sabotage.Operator).Errorf("make it weaken something, or remove it", "this sabotage leaves the policies as they are"))
		}
		r.Fail(checkNames(slices.Concat(sabotage.Policies, s.setup)))
		for _, p := range s.parts {
			own := sabotage
			own.Policies = p.sees(sabotage.Policies)
			r.Fail(p.judge.Check(own))
		}
		for _, policy := range sabotage.Policies {
			s.conceal(policy.Secrets()...)
		}
		s.sabotages = append(s.sabotages, sabotage)
	}
}

func (s *suite) readFlips(r source.Reader, sabotage *mutants.Sabotage) {
	if r.Has("expect") {
		sabotage.Refused = source.Choice(r, "expect", "refused") != ""
		for _, key := range []string{"flips", "among"} {
			if r.Has(key) {
				r.Fail(r.Key(key).Errorf("keep one of them", "policies that are refused flip no case, so `%s` cannot go with `expect`", key))
			}
		}
		return
	}
	r.Require("flips", "[the name of a case]")
	tag := r.Text("among")
	sabotage.Tag = tag
	var names, tags []string
	for _, c := range s.cases {
		names, tags = append(names, c.Name), slices.Concat(tags, c.Tags, c.Proves)
		if tag == "" || slices.Contains(c.Tags, tag) || slices.Contains(c.Proves, tag) {
			sabotage.Among = append(sabotage.Among, c.Name)
		}
	}
	if len(sabotage.Among) == 0 {
		r.Fail(r.Key("among").Errorf(source.Choose(tag, slices.Compact(slices.Sorted(slices.Values(tags)))), "no case has the tag %q", tag))
	}
	for _, n := range r.Words("flips") {
		switch name := n.Text(); {
		case !slices.Contains(names, name):
			r.Fail(n.Errorf(source.Choose(name, names), "no case is named %q", name))
		case !slices.Contains(sabotage.Among, name):
			r.Fail(n.Errorf("tag the case, or take it out of `flips`", "the case %q lacks the tag %q, so it does not count", name, tag))
		case slices.Contains(sabotage.Flips, name):
			r.Fail(n.Errorf("keep one", "the case %q is listed twice", name))
		}
		sabotage.Flips = append(sabotage.Flips, n.Text())
	}
}

// replace reads the policies again, with other files in the place of some.
func (s *suite) replace(r source.Reader, sabotage *mutants.Sabotage) {
	other := newFolder(s.location)
	other.values = s.values
	for name, documents := range s.documents {
		other.files[name], other.documents[name] = s.files[name], documents
	}
	for _, f := range r.Map("replace") {
		name := s.resolve(f.Key.Text())
		if !slices.Contains(s.policyFiles, name) {
			var known []string
			for _, name := range s.policyFiles {
				known = append(known, s.files[name].Name)
			}
			r.Fail(f.Key.Errorf(source.Choose(f.Key.Text(), known), "%s is not among the files of `policies`", f.Key.Text()))
			return
		}
		file, err := s.named(f.Value)
		if err == nil {
			other.files[name] = file
			other.documents[name], err = s.parse(s.resolve(f.Value.Text()))
		}
		if err != nil {
			r.Fail(err)
			return
		}
		sabotage.Diff += source.DiffFiles(s.files[name], file)
	}
	var err error
	sabotage.Policies, err = other.manifests(entries(source.Read(s.root, "a suite", suiteKeys...), "policies"))
	r.Fail(err)
	for name, file := range other.files {
		if s.files[name] == nil {
			s.files[name] = file // read only by the replacement, and an input all the same
		}
	}
}

func (s *suite) delete(r source.Reader, sabotage *mutants.Sabotage) {
	sabotage.Policies = slices.Clone(s.policies)
	for _, n := range r.Words("delete") {
		if policy := policyNamed(r, s.policies, n); policy != nil {
			sabotage.Policies = slices.DeleteFunc(sabotage.Policies, func(p *source.Node) bool { return p == policy })
			sabotage.Diff += source.Diff(policy, nil)
		}
	}
}

func (s *suite) edit(r source.Reader, sabotage *mutants.Sabotage) {
	edits := r.Edits("set", "unset")
	if r.Text("edit"); r.Err() != nil {
		return
	}
	// What must not install may also be an object that a case sends.
	named := func(n *source.Node) bool { return n.Ref().Named(r.Text("edit")) }
	sabotage.Policies = slices.Clone(s.policies)
	if i := slices.IndexFunc(s.sent, named); i >= 0 && sabotage.Refused && !slices.ContainsFunc(s.policies, named) {
		sabotage.Policies = append(sabotage.Policies, s.sent[i])
	}
	policy := policyNamed(r, sabotage.Policies, r.Node.Get("edit"))
	if policy == nil {
		return
	}
	if policy.IsSecret() {
		source.ConcealEdits(edits)
	}
	edited, err := policy.Apply(edits)
	if r.Fail(err); err != nil {
		return
	}
	sabotage.Policies[slices.Index(sabotage.Policies, policy)] = edited
	sabotage.Diff = source.Diff(policy, edited)
}

func (s *suite) stop(r source.Reader, sabotage *mutants.Sabotage) {
	var running []string
	for _, p := range s.parts {
		if stopper, ok := p.judge.(cases.Stopper); ok {
			running = append(running, stopper.Programs()...)
		}
	}
	sabotage.Policies, sabotage.Stops = s.policies, source.Choice(r, "stop", running...)
}

// policyNamed finds the one policy that n names: by Kind/name, or by its file if it is no Kubernetes object.
func policyNamed(r source.Reader, policies []*source.Node, n *source.Node) *source.Node {
	var found []*source.Node
	var known []string
	for _, p := range policies {
		known = append(known, p.Label())
		if p.Ref().Named(n.Text()) || p.Label() == path.Clean(n.Text()) {
			found = append(found, p)
		}
	}
	switch len(found) {
	case 0:
		r.Fail(n.Errorf(source.Choose(n.Text(), known), "%s is not among the policies", n.Text()))
	case 1:
		return found[0]
	default:
		r.Fail(n.Errorf("write it as Kind/namespace/name", "%s fits both %s and %s", n.Text(), found[0].Label(), found[1].Label()))
	}
	return nil
}
