package admission

import (
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// stage is cases that agree on what exists beforehand.
type stage struct {
	judge *judge
	cases []*admissionCase
	// searching marks cases that are candidates for a suggestion, and expect nothing yet.
	searching bool
	// claims holds, for each name, the object that exists under it, or nil if none may.
	claims map[source.Ref]*source.Node
}

func (st *stage) Cases() []string {
	var names []string
	for _, c := range st.cases {
		names = append(names, c.Name)
	}
	return names
}

// Plan puts each case in the first stage that it does not contradict. Most suites have one.
func (j *judge) Plan() ([]cases.Stage, error) {
	if err := j.checkObjects(j.suite.Policies); err != nil {
		return nil, err
	}
	var stages []*stage
	for _, c := range j.cases {
		claims, err := j.claims(c)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(stages, func(st *stage) bool {
			return st.allows(claims) && slices.EqualFunc(st.cases[0].given, c.given, (*source.Node).Equal)
		})
		if i < 0 {
			i, stages = len(stages), append(stages, &stage{judge: j, claims: map[source.Ref]*source.Node{}})
		}
		stages[i].cases = append(stages[i].cases, c)
		for ref, object := range claims {
			stages[i].claims[ref] = object
		}
	}
	var planned []cases.Stage
	for _, st := range stages {
		planned = append(planned, st)
	}
	return planned, nil
}

func (st *stage) allows(claims map[source.Ref]*source.Node) bool {
	for ref, object := range claims {
		if other, claimed := st.claims[ref]; claimed && !object.Equal(other) {
			return false
		}
	}
	return true
}

func (j *judge) claims(c *admissionCase) (map[source.Ref]*source.Node, error) {
	claims := map[source.Ref]*source.Node{}
	for _, object := range c.objects {
		ref := object.Ref().Placed()
		given := findRef(slices.Concat(j.suite.Policies, overlay(j.suite.Setup, c.given)), ref)
		switch {
		case c.verb == create && given != nil && c.generation != nil:
			return nil, c.written.Errorf("use `update`, or give the case's object another name",
				"%s exists already (%s), so it cannot be created for an engine to see", object.Ref(), given.Position())
		case c.verb == create && given != nil && len(c.assertions) > 0:
			return nil, c.written.Errorf("give the case's object another name, with `set: {metadata.name: ...}`",
				"%s exists already (%s), so the server would return nothing for `has` and `lacks` to look at", object.Ref(), given.Position())
		case c.verb == create:
			// "Already exists" returns no object, and a Service would clash with its twin's ports before admission.
			if given == nil && (len(c.assertions) > 0 || c.generation != nil || object.Is("", "Service")) {
				claims[ref] = nil
			}
		case given == nil:
			if err := checkWebhooks([]*source.Node{object}); err != nil {
				return nil, err
			}
			claims[ref] = object
		case !contains(given, object):
			return nil, c.written.Errorf("name the same object in both places, and make the change with `set` and `unset`",
				"%s exists already with other content (%s)", object.Ref(), given.Position())
		}
	}
	return claims, nil
}

// existing returns the objects that the stage's cases act on, in the order of the cases.
func (st *stage) existing() []*source.Node {
	var objects []*source.Node
	for _, c := range st.cases {
		for _, object := range c.objects {
			if claimed := st.claims[object.Ref().Placed()]; claimed != nil && !slices.Contains(objects, claimed) {
				objects = append(objects, claimed)
			}
		}
	}
	return objects
}

func findRef(objects []*source.Node, ref source.Ref) *source.Node {
	if i := slices.IndexFunc(objects, func(n *source.Node) bool { return n.Ref().Placed() == ref.Placed() }); i >= 0 {
		return objects[i]
	}
	return nil
}
