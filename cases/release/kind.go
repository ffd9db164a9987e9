// Package release judges the gates of GitHub Actions workflows. GitHub cannot
// be run, so the verdicts come from a model, and the evidence says what it assumed.
package release

import (
	"context"
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/cases/release/settings"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Kind is the release case.
var Kind = cases.Kind{
	Name:     "release",
	Verbs:    []string{"gate", "scenario"},
	Verdicts: slices.Concat(gateVerdicts, scenarioVerdicts),
	Reads:    func(document *source.Node) bool { return workflow.Is(document) || settings.Is(document) },
	Start:    start,
	New: func(s *cases.Suite) cases.Judge {
		return &judge{library: library{suite: s, unlisted: map[string]*source.Node{}}}
	},
}

var (
	gateVerdicts     = []proof.Verdict{proof.Holds, proof.Leaks, proof.Stuck}
	scenarioVerdicts = []proof.Verdict{proof.MergeBlocked, proof.Merges, proof.Matches}
)

// judge is also the one stage of its cases, since they need no world.
type judge struct {
	library
	cases []*releaseCase
	// written is the policies as they are, and bound each case in them.
	written *repository
	bound   []*binding
}

func (j *judge) Plan() (stages []cases.Stage, err error) {
	if j.written, err = j.read(j.suite.Policies); err != nil || len(j.cases) == 0 {
		return nil, err
	}
	for _, c := range j.cases {
		b, err := c.locate(j.written)
		if err != nil {
			return nil, err
		}
		j.bound = append(j.bound, b)
	}
	return []cases.Stage{j}, nil
}

// Check reads the workflows that a sabotage calls, so that they are among the inputs.
// One that is invalid is refused when it is tried, which the sabotage may expect.
func (j *judge) Check(s mutants.Sabotage) error {
	_, _ = j.read(s.Policies)
	return nil
}

func (j *judge) NotObserved() []string {
	if len(j.cases) == 0 {
		return nil
	}
	gaps := []string{
		"GitHub was not run: the verdicts on workflows come from a model of it, and each case lists what that assumed",
		"a fence's commands are not run, so one that hides its own failure, as with `|| true`, is not seen",
	}
	if !j.written.settings.KnowsRules && slices.ContainsFunc(j.cases, func(c *releaseCase) bool { return len(c.required) > 0 && c.fetch == "" }) {
		gaps = append(gaps, `no branch protection or ruleset was read, so "required" was assumed`)
	}
	return gaps
}

func (j *judge) Cases() (names []string) {
	for _, c := range j.cases {
		names = append(names, c.Name)
	}
	return names
}

func (j *judge) Open(ctx context.Context, _ *clusters.Fleet) (cases.Session, error) {
	s := &session{judge: j, fetched: map[remote]fetched{}}
	for _, c := range j.cases {
		if _, done := s.fetched[c.remote()]; c.fetch != "" && !done {
			documents, err := settings.Fetch(ctx, c.fetch, c.remote().branch)
			s.fetched[c.remote()] = fetched{documents, err}
		}
	}
	return s, nil
}

// remote is a branch whose settings are fetched. An empty one is the default branch.
type remote struct{ repository, branch string }

type fetched struct {
	documents []*source.Node
	err       error
}

type session struct {
	*judge
	fetched map[remote]fetched
}

func (*session) Cluster() clusters.Description { return clusters.Description{Name: clusters.None} }

func (*session) Close() {}

func (s *session) Try(ctx context.Context, variant cases.Variant) (observations []proof.Observation, err error) {
	repository, err := s.read(variant.Policies)
	if err != nil {
		return nil, cases.Refuse(err)
	}
	// Settings that a sabotage has deleted demand nothing. They are not merely unknown.
	repository.settings.KnowsRules = repository.settings.KnowsRules || s.written.settings.KnowsRules
	repository.settings.KnowsEnvironments = repository.settings.KnowsEnvironments || s.written.settings.KnowsEnvironments
	for _, written := range s.bound {
		if variant.Wants(written.Name) {
			observations = append(observations, s.observe(ctx, written, repository, variant.Baseline))
		}
	}
	return observations, ctx.Err()
}

// observe judges one case. Unless thorough, the first leak ends the search.
func (s *session) observe(ctx context.Context, written *binding, in *repository, thorough bool) proof.Observation {
	t := &trial{settings: *in.settings, workflows: in.workflows, thorough: thorough}
	err := s.fetchInto(t, written.releaseCase)
	if err == nil {
		if t.binding = written.rebind(in); written.isGate {
			err = t.judgeGate(ctx)
		} else {
			err = t.judgeScenario(ctx)
		}
	}
	return t.observation(written.Case, err)
}

func (s *session) fetchInto(t *trial, c *releaseCase) error {
	if c.fetch != "" {
		answers := s.fetched[c.remote()]
		if answers.err != nil {
			return answers.err
		}
		read, err := settings.Read(answers.documents)
		if err != nil {
			return err
		}
		t.settings = *read
		t.settings.KnowsEnvironments = true
	}
	if c.given.plan != "" {
		t.settings.Plan = c.given.plan
	}
	return nil
}
