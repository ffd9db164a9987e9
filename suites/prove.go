package suites

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
)

// prover proves one suite on one fleet.
type prover struct {
	*suite
	options Options
	bench   *bench
	entry   reports.Suite
	// skipped holds the parts with a case that this machine cannot judge.
	skipped map[*part]bool
	// setAside holds the cases that no machine could judge. They catch no mutant.
	setAside map[string]bool
}

func newProver(s *suite, fleet *clusters.Fleet, options Options) *prover {
	return &prover{suite: s, options: options, bench: newBench(fleet, options.Isolate), skipped: map[*part]bool{}, setAside: map[string]bool{}}
}

func prove(ctx context.Context, s *suite, fleet *clusters.Fleet, options Options) reports.Suite {
	p := newProver(s, fleet, options)
	defer p.bench.close()
	p.entry = reports.Suite{Name: s.name, Mutants: []reports.Mutant{}, Volatile: reports.SuiteRun{Folder: s.shown}}
	p.entry.Volatile.Started = time.Now().UTC()

	p.baseline(ctx)
	switch {
	case options.Mutants == reports.NoMutants:
		p.notObserved("no mutant was tried, so no rule was seen to bite")
	case slices.ContainsFunc(p.entry.Cases, func(c reports.Case) bool { return c.Status == proof.Failed || c.Status == proof.CaseError }):
		p.notObserved("no mutant was tried, because not every case passes")
	default:
		p.mutate(ctx)
	}
	if s.touches != nil {
		p.notObserved("mutants that no change since %s touches were not tried", options.Since)
	}
	p.describe()
	p.entry.Score = score(p.entry.Mutants)
	p.entry.Result = result(p.entry, options)
	p.entry.Volatile.Seconds = time.Since(p.entry.Volatile.Started).Seconds()
	return s.scrubber().suite(p.entry)
}

func (p *prover) notObserved(format string, args ...any) {
	if gap := fmt.Sprintf(format, args...); !slices.Contains(p.entry.NotObserved, gap) {
		p.entry.NotObserved = append(p.entry.NotObserved, gap)
	}
}

// baseline judges the cases against the policies as written.
func (p *prover) baseline(ctx context.Context) {
	p.options.Progress(fmt.Sprintf("%s: judging %d cases", p.name, len(p.cases)))
	byName := map[string]*reports.Case{}
	p.entry.Cases = make([]reports.Case, len(p.cases))
	for i, c := range p.cases {
		p.entry.Cases[i] = reports.Case{Name: c.Name, Status: proof.CaseError, Expected: c.Expect, Position: c.At, Tags: c.Tags, Detail: errNotTried.Error()}
		byName[c.Name] = &p.entry.Cases[i]
	}
	for _, part := range p.parts {
		for _, stage := range part.stages {
			outcome := p.bench.try(ctx, stage, []cases.Variant{{Policies: part.share(p.policies), Baseline: true}}, func(int, int) {})[0]
			for _, o := range observations(stage, outcome) {
				c := byName[o.Case]
				c.Status, c.Observed, c.Detail, c.Causes, c.Diff, c.Record = o.Status, o.Observed, o.Detail, o.Causes, o.Diff, o.Record
				c.Cluster = string(p.bench.clusters[stage].Name)
				p.skipped[part] = p.skipped[part] || o.Status == proof.Skipped && o.Observed == ""
			}
		}
	}
	p.review()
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

func score(mutants []reports.Mutant) *float64 {
	counts := map[proof.MutantStatus]float64{}
	for _, m := range mutants {
		if m.Level != proof.Sabotage {
			counts[m.Status]++
		}
	}
	tried := counts[proof.Caught] + counts[proof.Survived]
	if tried == 0 {
		return nil
	}
	// Rounded down, so that a suite with a survivor never shows 100.
	return new(math.Floor(10000*counts[proof.Caught]/tried) / 100)
}

func anyJudged(s reports.Suite) bool {
	return slices.ContainsFunc(s.Cases, func(c reports.Case) bool { return c.Status != proof.Skipped })
}

func result(s reports.Suite, options Options) reports.Result {
	var found []reports.Result
	for _, c := range s.Cases {
		switch {
		case c.Status == proof.Failed:
			found = append(found, reports.Fail)
		case c.Status == proof.CaseError, c.Status == proof.Skipped && !options.AllowSkips:
			found = append(found, reports.Incomplete)
		}
	}
	if !anyJudged(s) {
		found = append(found, reports.Incomplete)
	}
	for _, m := range s.Mutants {
		switch {
		case m.Status == proof.MutantError, m.Status == proof.Unviable && m.Level != proof.Fine:
			found = append(found, reports.Incomplete)
		case m.Status == proof.Survived && m.Level != proof.Fine:
			found = append(found, reports.Toothless)
		}
	}
	if options.MinScore != nil && s.Score != nil && *s.Score < *options.MinScore {
		found = append(found, reports.Toothless)
	}
	return reports.Worst(found...)
}
