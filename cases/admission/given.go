package admission

import (
	"slices"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// readGiven reads the objects that are part of the setup for one case only.
func (j *judge) readGiven(r source.Reader) (given []*source.Node) {
	entries := []*source.Node{r.Node.Get("given")}
	if entries[0].Text() == "" {
		entries = r.List("given")
	}
	for _, entry := range entries {
		if entry.Get("edit") != nil && entry.Get("kind") == nil {
			given = overlay(given, j.editedSetup(r.Enter(entry, "an edit of the setup", "edit", "set", "unset")))
			continue
		}
		objects, err := j.suite.Objects(entry)
		r.Fail(err)
		for _, object := range objects {
			if object.Ref().Name == "" {
				r.Fail(object.Errorf("add `metadata.name`", "this %s has no name", object.Ref().Kind))
			}
			if first := findRef(slices.Concat(j.suite.Policies, j.suite.Setup, given), object.Ref()); first != nil {
				r.Fail(entry.Errorf("rename one, or give it only once", "%s is defined twice, first at %s", object.Ref(), first.Position()))
			}
			j.suite.Conceal(object.Secrets()...)
			given = append(given, object)
		}
	}
	if len(given) > 0 && r.Err() == nil {
		r.Fail(j.checkObjects(slices.Concat(j.suite.Policies, given)))
	}
	return given
}

// setup is the suite's, and what the stage's cases are given.
func (st *stage) setup() []*source.Node {
	if len(st.cases) == 0 {
		return st.judge.suite.Setup
	}
	return overlay(st.judge.suite.Setup, st.cases[0].given)
}

// overlay is the objects, with more beside them or in the place of those of the same name.
func overlay(objects, more []*source.Node) []*source.Node {
	return append(slices.DeleteFunc(slices.Clone(objects), func(n *source.Node) bool { return findRef(more, n.Ref()) != nil }), more...)
}

// editedSetup returns one object of the setup as a case has it, such as parameters with another value.
func (j *judge) editedSetup(r source.Reader) []*source.Node {
	name, edits := r.Text("edit"), r.Edits("set", "unset")
	var known []string
	var found []*source.Node
	for _, object := range j.suite.Setup {
		if known = append(known, object.Label()); object.Ref().Named(name) {
			found = append(found, object)
		}
	}
	switch {
	case r.Err() != nil:
	case len(found) != 1:
		r.Fail(r.Key("edit").Errorf(source.Choose(name, known), "%s does not name one object of `setup`", name))
	case len(edits) == 0:
		r.Fail(r.Key("edit").Errorf("add `set` or `unset`", "this leaves %s as it is", name))
	default:
		if found[0].IsSecret() {
			source.ConcealEdits(edits)
		}
		edited, err := found[0].Apply(edits)
		if r.Fail(err); err == nil {
			j.suite.Conceal(edited.Secrets()...)
			return []*source.Node{edited}
		}
	}
	return nil
}
