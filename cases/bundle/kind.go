// Package bundle judges checks across manifests, and on images. It lays out what
// each object is related to, and a real API server evaluates the checks on that.
package bundle

import (
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/admission"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters/images"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Kind is the case on a set of manifests.
var Kind = cases.Kind{
	Name:     "bundle",
	Verbs:    []string{manifests, ofImages},
	Keys:     []string{"edit", "set", "unset", "with", "without", "of", "by", "message", "violations", "live"},
	Verdicts: []proof.Verdict{proof.Admitted, proof.Denied},
	Reads:    IsCheck,
	Start:    func([]*source.Node) cases.Start { return cases.Start{} },
	New:      func(s *cases.Suite) cases.Judge { return newJudge(s) },
}

// What a check is of, and the verb of the cases that ask it.
const (
	manifests = "manifests"
	ofImages  = "images"
)

type judge struct {
	// Judge is the admission judge of the checks as policies.
	cases.Judge
	suite    *cases.Suite
	policies map[*source.Node][]*source.Node
	// live holds the cases that a live cluster's own objects can be put to.
	live  []liveCase
	added bool
	// standIns reads the suite's own Images, once they have been made.
	standIns *images.Source
}

func newJudge(s *cases.Suite) *judge {
	j := &judge{suite: s, policies: map[*source.Node][]*source.Node{}}
	j.Judge = admission.Kind.New(&cases.Suite{
		Policies: j.asPolicies(s.Policies), Setup: []*source.Node{subjectDefinition}, Conceal: s.Conceal,
		Objects: func(n *source.Node) ([]*source.Node, error) { return n.Elements(), nil },
	})
	return j
}

func (j *judge) Add(c proof.Case, verb string, r source.Reader) {
	objects := j.readObjects(r, verb)
	if source.Choice(r, "live", "true", "false") == "true" {
		if verb != manifests || c.Expect != proof.Admitted {
			r.Fail(r.Key("live").Errorf("remove it", "`live` works only with `manifests` that are expected to be admitted"))
		}
		j.live = append(j.live, liveCase{c, objects})
	}
	judged := objects
	if r.Has("of") {
		judged = []*source.Node{named(r, objects, r.Node.Get("of"))}
	}
	if r.Err() != nil {
		return
	}
	subjects := relate(judged, objects)
	if verb == ofImages {
		subjects = j.perImage(r, subjects)
	}
	if len(subjects) == 0 {
		r.Fail(r.Key(verb).Errorf("leave an object in, and for `images` a workload", "there is nothing to check"))
	}
	j.send(c, subjects, r)
}

func (j *judge) send(c proof.Case, subjects []*source.Node, r source.Reader) {
	row := cases.Row("create", &source.Node{Shape: source.List, Items: subjects})
	for _, key := range []string{"by", "message", "violations"} {
		if r.Has(key) {
			row.Fields = append(row.Fields, r.Node.Field(key))
		}
	}
	j.added = true
	j.Judge.Add(c, "create", r.Enter(row, "a case", "create", "by", "message", "violations"))
}

// readObjects returns the bundle as the case leaves it.
func (j *judge) readObjects(r source.Reader, verb string) (objects []*source.Node) {
	for _, key := range []string{verb, "with"} {
		entries := []*source.Node{r.Node.Get(key)}
		if entries[0] == nil || entries[0].Shape == source.List {
			entries = entries[0].Elements()
		}
		for _, entry := range entries {
			found, err := j.suite.Objects(entry)
			r.Fail(err)
			objects = append(objects, found...)
		}
	}
	for _, n := range r.Words("without") {
		gone := named(r, objects, n)
		objects = slices.DeleteFunc(objects, func(object *source.Node) bool { return object == gone })
	}
	edits := r.Edits("set", "unset")
	if len(edits) > 0 && len(objects) > 1 {
		r.Require("edit", "Kind/name")
	} else if r.Has("edit") && len(edits) == 0 {
		r.Fail(r.Key("edit").Errorf("add `set` or `unset`", "this leaves the object as it is"))
	}
	for i, object := range objects {
		if r.Err() == nil && (!r.Has("edit") || object == named(r, objects, r.Node.Get("edit"))) {
			if object.IsSecret() {
				source.ConcealEdits(edits)
			}
			edited, err := object.Apply(edits)
			if r.Fail(err); err == nil && r.Has("edit") {
				objects[i] = edited
				break
			} else if err == nil {
				objects[i] = edited
			}
		}
	}
	for _, object := range objects {
		j.suite.Conceal(object.Secrets()...)
	}
	return objects
}

func named(r source.Reader, objects []*source.Node, n *source.Node) *source.Node {
	var known []string
	for _, object := range objects {
		if known = append(known, object.Label()); object.Ref().Named(n.Text()) {
			return object
		}
	}
	r.Fail(n.Errorf(source.Choose(n.Text(), known), "there is no %s among the case's objects", n.Text()))
	return nil
}

func (j *judge) Plan() ([]cases.Stage, error) {
	if err := checkAll(j.suite.Policies); err != nil {
		return nil, err
	}
	stages, err := j.Judge.Plan()
	for i, inner := range stages {
		stages[i] = &stage{inner, j}
	}
	return stages, err
}

func (j *judge) Check(s mutants.Sabotage) error { return checkAll(s.Policies) }

func (j *judge) Mutants(level proof.Level) []mutants.Mutant {
	return mutants.Generate(operators, level, j.suite.Policies)
}

func (j *judge) Hint(m mutants.Mutant) string {
	return fmt.Sprintf("add a case with `%s` that only this objects to", subjectOf(m.Policy))
}

func (j *judge) NotObserved() []string {
	if !j.added {
		return nil
	}
	return []string{"checks judge manifests as they are written, and images by what their registry says; no cluster enforces them"}
}
