// Package pods runs a Deployment on a whole cluster, changes something, and asks each of its pods one question.
package pods

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Kind is the case on running pods.
var Kind = cases.Kind{
	Name:     "pods",
	Verbs:    []string{"pods"},
	Verdicts: []proof.Verdict{proof.Uniform, proof.Mixed},
	Start:    func([]*source.Node) cases.Start { return cases.Start{} },
	New:      func(s *cases.Suite) cases.Judge { return &judge{suite: s} },
}

// judge is also the one stage of its cases.
type judge struct {
	suite *cases.Suite
	cases []*podsCase
}

type podsCase struct {
	proof.Case
	*story
	question question
	// about is what follows the question's name, such as a path.
	ask, about string
	answers    []string
}

// story is what happens before the question. Cases with the same one share a run.
type story struct {
	key string
	of  source.Ref
	// own runs the workload's own image. Otherwise the probe program plays it.
	own   bool
	steps []step
	// midway stops the last rollout at its first ready pod, and patient leaves the kubelet to find a change in its own time.
	midway, patient bool
}

func (j *judge) Add(common proof.Case, verb string, row source.Reader) {
	r := row.Enter(row.Node.Get(verb), "`pods`", "of", "image", "after", "during", "wait", "ask", "answer")
	r.Require("of", "Deployment/NAME")
	r.Require("ask", "revision")
	r.Require("answer", "what every pod must say")
	c := &podsCase{Case: common, answers: answers(r), story: &story{
		key: r.Node.Without(source.Keys("ask"), source.Keys("answer")).Compact(), own: source.Choice(r, "image", "probe", "own") == "own",
		midway: source.Choice(r, "during", "rollout") != "", patient: source.Choice(r, "wait", "nudged", "unaided") == "unaided",
	}}
	if r.Text("of"); r.Err() != nil {
		return
	}
	objects := playable(slices.Concat(j.suite.Policies, j.suite.Setup))
	workload, err := named(slices.DeleteFunc(slices.Clone(objects), func(n *source.Node) bool { return !isDeployment(n) }), r.Node.Get("of"))
	if r.Fail(err); err != nil {
		return
	}
	c.of = workload.Ref().Placed()
	c.readQuestion(r)
	j.readSteps(r, c.story, objects)
	if (len(c.answers) > 1) != (c.Expect == proof.Mixed) || len(c.answers) == 0 {
		r.Fail(r.Key("answer").Errorf("give one answer for `uniform`, and each of several for `mixed`", "these answers cannot be %s", c.Expect))
	}
	if i := slices.IndexFunc(j.cases, func(other *podsCase) bool { return other.key == c.key && !other.question.ends && !c.question.ends }); i >= 0 {
		c.story = j.cases[i].story
	}
	j.cases = append(j.cases, c)
}

func (c *podsCase) readQuestion(r source.Reader) {
	c.ask, c.about, _ = strings.Cut(r.Text("ask"), " ")
	var known bool
	switch c.question, known = questions[c.ask]; {
	case !known, (c.about == "") != (c.question.about == ""):
		r.Fail(r.Key("ask").Errorf("ask one of: "+usage(), "%q is no question for a pod", r.Text("ask")))
	case c.own && c.question.needsProbe:
		r.Fail(r.Key("ask").Errorf("leave out `image: own`", "only the probe program can answer %q", c.ask))
	}
}

func isDeployment(object *source.Node) bool { return object.Is("apps", "Deployment") }

// playable returns the objects that a run can hold. An admission policy would judge the probe in the place of the workload.
func playable(objects []*source.Node) []*source.Node {
	return slices.DeleteFunc(slices.Clone(objects), func(n *source.Node) bool {
		return !isDeployment(n) && !n.Is("", "Namespace", "ConfigMap", "Secret", "ServiceAccount")
	})
}

// named finds the object that n names.
func named(objects []*source.Node, n *source.Node) (*source.Node, error) {
	var known []string
	var found []*source.Node
	for _, object := range objects {
		if known = append(known, object.Label()); object.Ref().Named(n.Text()) {
			found = append(found, object)
		}
	}
	if len(found) != 1 {
		return nil, n.Errorf(source.Choose(n.Text(), known), "%s does not name one object that pods can be run with", n.Text())
	}
	return found[0], nil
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

func (j *judge) Check(mutants.Sabotage) error         { return nil }
func (j *judge) Mutants(proof.Level) []mutants.Mutant { return nil }
func (j *judge) Hint(mutants.Mutant) string           { return "" }

func (j *judge) NotObserved() (gaps []string) {
	for _, c := range j.cases {
		if !c.own {
			gaps = append(gaps, fmt.Sprintf("the probe program plays the first container of %s, so nothing is seen of its own image", c.of))
		}
	}
	return gaps
}

func answers(r source.Reader) []string {
	all := r.Texts("answer")
	for i := range all {
		all[i] = strings.TrimSpace(all[i])
	}
	slices.Sort(all)
	return slices.Compact(all)
}
