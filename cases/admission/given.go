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
	return slices.Concat(st.judge.suite.Setup, st.cases[0].given)
}
