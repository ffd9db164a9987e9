package suites

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/fixtures"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
)

// prover proves one suite on one fleet.
type prover struct {
	*suite
	options Options
	bench   *bench
	entry   reports.Suite
	// live is set if the cases are put to a live cluster.
	live *reports.Live
	// skipped holds the parts with a case that this machine cannot judge.
	skipped map[*part]bool
	// setAside holds the cases that no machine could judge. They catch no mutant.
	setAside map[string]bool
	// seen holds what each case made of the policies as written.
	seen map[string]proof.Observation
}

func newProver(s *suite, fleet *clusters.Fleet, options Options) *prover {
	return &prover{suite: s, options: options, bench: newBench(fleet, options.Isolate), skipped: map[*part]bool{}, setAside: map[string]bool{}, seen: map[string]proof.Observation{}}
}

func prove(ctx context.Context, s *suite, fleet *clusters.Fleet, options Options) reports.Suite {
	p := newProver(s, fleet, options)
	defer p.bench.close()
	p.begin()
	p.baseline(ctx)
	if s.checked != nil {
		s.checked.conclude(p)
	} else if p.mayMutate() {
		p.mutate(ctx)
	}
	if s.selected {
		p.notObserved("only the cases and the mutants of %s were tried", strings.Join(s.ruleIDs(), ", "))
	}
	if s.touches != nil {
		p.notObserved("mutants that no change since %s touches were not tried", options.Since)
	}
	p.describe()
	return p.end()
}

func (p *prover) begin() {
	p.entry = reports.Suite{Name: p.name, Rules: slices.Clone(p.rules), Slice: p.slice, BuiltIn: p.fsys == fixtures.FS, Cases: []reports.Case{}, Mutants: []reports.Mutant{}, Volatile: reports.SuiteRun{Folder: p.shown}}
	p.entry.Volatile.Started = time.Now().UTC()
}

// mayMutate records why no mutant is tried, if none is.
func (p *prover) mayMutate() bool {
	switch {
	case p.options.Mutants == reports.NoMutants:
		p.notObserved("no mutant was tried, so no rule was seen to bite")
	case slices.ContainsFunc(p.entry.Cases, func(c reports.Case) bool { return c.Status == proof.Failed || c.Status == proof.CaseError }):
		p.notObserved("no mutant was tried, because not every case passes")
	default:
		return true
	}
	return false
}

func (p *prover) end() reports.Suite {
	slices.Sort(p.entry.NotObserved)
	alone := p.options.evidence()
	alone.Suites, alone.Live = []reports.Suite{p.entry}, p.live
	alone.Conclude()
	p.entry = alone.Suites[0]
	p.entry.Volatile.Seconds = time.Since(p.entry.Volatile.Started).Seconds()
	return p.scrubber().suite(p.entry)
}

func (p *prover) notObserved(format string, args ...any) {
	if gap := fmt.Sprintf(format, args...); !slices.Contains(p.entry.NotObserved, gap) {
		p.entry.NotObserved = append(p.entry.NotObserved, gap)
	}
}

// baseline judges the cases against the policies as written.
func (p *prover) baseline(ctx context.Context) {
	p.options.Progress(fmt.Sprintf("%s: judging cases, 0 of %d", p.name, len(p.cases)))
	judgedOn := map[string]clusters.Name{}
	for _, part := range p.parts {
		for _, stage := range part.stages {
			for _, o := range observations(stage, p.tryAsWritten(ctx, part, stage)) {
				p.seen[o.Case], judgedOn[o.Case] = o, p.bench.clusters[stage].Name
				p.skipped[part] = p.skipped[part] || o.Status == proof.Skipped && o.Observed == ""
			}
			p.options.Progress(fmt.Sprintf("%s: judging cases, %d of %d", p.name, len(p.seen), len(p.cases)))
		}
	}
	for _, c := range p.cases {
		o, tried := p.seen[c.Name]
		if !tried {
			o = proof.Observation{Status: proof.CaseError, Detail: errNotTried.Error()}
		}
		p.record(c, o, judgedOn[c.Name])
	}
	p.review()
}

func (p *prover) tryAsWritten(ctx context.Context, part *part, stage cases.Stage) cases.Outcome {
	before := p.seen[part.after]
	if part.after != "" && before.Status != proof.Passed {
		return cases.Outcome{Err: &cases.Skip{Reason: fmt.Sprintf("it comes after %q, which does not pass", part.after)}}
	}
	variant := cases.Variant{Policies: append(part.sees(p.policies), generatedBy(before.Record)...), Baseline: true}
	return p.bench.try(ctx, stage, []cases.Variant{variant}, func(int, int) {})[0]
}

func (p *prover) record(c proof.Case, o proof.Observation, on clusters.Name) {
	p.entry.Cases = append(p.entry.Cases, reports.Case{
		Name: c.Name, Status: o.Status, Expected: c.Expect, Observed: o.Observed, Position: c.At, Tags: c.Tags, Proves: c.Proves,
		Alone: p.views[c.Name].alone, Phase: string(p.views[c.Name].phase), Cluster: string(on), Detail: o.Detail, Causes: o.Causes, Diff: o.Diff, Record: o.Record,
	})
}

// observations spreads an outcome's error over the stage's cases.
func observations(stage cases.Stage, outcome cases.Outcome) []proof.Observation {
	if outcome.Err == nil {
		return outcome.Observations
	}
	status := proof.CaseError
	if errors.As(outcome.Err, new(*cases.Skip)) {
		status = proof.Skipped
	}
	var all []proof.Observation
	for _, name := range stage.Cases() {
		all = append(all, proof.Observation{Case: name, Status: status, Detail: outcome.Err.Error()})
	}
	return all
}
