// Package drift holds what a release recorded against what a cluster's pods report.
package drift

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Kind is the drift case.
var Kind = cases.Kind{
	Name:     "drift",
	Verbs:    []string{"drift"},
	Verdicts: []proof.Verdict{proof.Matches, proof.Drifted},
	Reads:    isRecord,
	Start:    func([]*source.Node) cases.Start { return cases.Start{} },
	New:      func(s *cases.Suite) cases.Judge { return &judge{suite: s} },
}

// judge is also the one stage of its cases.
type judge struct {
	suite *cases.Suite
	cases []driftCase
}

type driftCase struct {
	proof.Case
	record string
}

func isRecord(document *source.Node) bool {
	return document.Get("apiVersion").Text() == "teeth/v1" && document.Get("kind").Text() == "Release"
}

// record is what was released.
type record struct {
	namespace string
	selector  map[string]string
	// images maps a container to its digest, and annotations are the pods' own.
	images, annotations map[string]string
	// application is Argo CD's, as NAMESPACE/NAME, and commit the revision that it must have applied.
	application, commit string
}

var digest = regexp.MustCompile(`sha256:[0-9a-f]{64}$`)

func readRecord(document *source.Node) (record, error) {
	r := source.Read(document, "a release", "apiVersion", "kind", "metadata", "selector", "images", "annotations", "argo")
	r.Require("selector", "{app: web}")
	r.Require("images", "{CONTAINER: sha256:...}")
	rec := record{namespace: document.Ref().Placed().Namespace, selector: document.Get("selector").Strings(), images: map[string]string{}, annotations: document.Get("annotations").Strings()}
	if r.Map("annotations"); len(r.Map("selector")) == 0 || len(r.Map("images")) == 0 {
		r.Fail(document.Errorf("give the pods' labels, and the digest of each container", "this release records nothing to compare"))
	}
	for _, f := range r.Map("images") {
		if rec.images[f.Key.Text()] = digest.FindString(f.Value.Text()); rec.images[f.Key.Text()] == "" {
			r.Fail(f.Value.Errorf("end it in sha256: and 64 lower-case hex digits", "%q has no digest, and a tag can move", f.Value.Text()))
		}
	}
	if r.Has("argo") {
		argo := r.Enter(document.Get("argo"), "`argo`", "application", "revision")
		argo.Require("application", "argocd/web")
		argo.Require("revision", "the commit")
		if rec.application, rec.commit = argo.Text("application"), argo.Text("revision"); r.Err() == nil && strings.Count(rec.application, "/") != 1 {
			r.Fail(argo.Key("application").Errorf("write it as NAMESPACE/NAME", "%q names no Application", rec.application))
		}
	}
	return rec, r.Err()
}

func recordNamed(policies []*source.Node, name string) (record, error) {
	i := slices.IndexFunc(policies, func(p *source.Node) bool { return isRecord(p) && p.Ref().Named(name) })
	if i < 0 {
		return record{}, fmt.Errorf("there is no %s among the policies", name)
	}
	return readRecord(policies[i])
}

func (j *judge) Add(common proof.Case, verb string, r source.Reader) {
	c := driftCase{common, r.Text(verb)}
	var known []string
	for _, policy := range j.suite.Policies {
		if isRecord(policy) {
			known = append(known, policy.Label())
			_, err := readRecord(policy)
			r.Fail(err)
		}
	}
	if _, err := recordNamed(j.suite.Policies, c.record); err != nil && r.Err() == nil {
		r.Fail(r.Key(verb).Errorf(source.Choose(c.record, known), "%v", err))
	}
	j.cases = append(j.cases, c)
}

func (j *judge) Plan() ([]cases.Stage, error) {
	if len(j.cases) == 0 {
		return nil, nil
	}
	return []cases.Stage{j}, nil
}

func (j *judge) Cases() (names []string) {
	for _, c := range j.cases {
		names = append(names, c.Name)
	}
	return names
}

func (j *judge) Check(mutants.Sabotage) error { return nil }

func (j *judge) NotObserved() []string {
	if len(j.cases) == 0 {
		return nil
	}
	return []string{"on a disposable cluster, drift is judged by the statuses that the suite's own Pods and Applications are written with; `teeth certify` reads a live cluster's"}
}

var operators = []mutants.Operator{{Name: "alter-record", Level: proof.Rule, Engine: "drift", Find: alterRecords}}

func (j *judge) Mutants(level proof.Level) []mutants.Mutant {
	return mutants.Generate(operators, level, j.suite.Policies)
}

func alterRecords(policy *source.Node) (changes []mutants.Change) {
	if !isRecord(policy) {
		return nil
	}
	policy.Walk(func(at source.Path, n *source.Node) {
		if len(at) == 2 && (at[0].Name() == "images" || at[0].Name() == "annotations" || at.String() == "argo.revision") {
			changes = append(changes, mutants.Change{
				Path: at, Edits: []source.Edit{{Path: at, Value: source.FromValue("sha256:" + strings.Repeat("0", 64))}},
				Identity: at.String() + n.Written(), Description: fmt.Sprintf("%s can be anything", at),
			})
		}
	})
	return changes
}

func (j *judge) Hint(m mutants.Mutant) string {
	return "add a `drift` case that expects " + m.Policy.Label() + " to match"
}
