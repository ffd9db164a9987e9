package suites

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

// experiment is one variant, and what the cases made of it.
type experiment struct {
	variant cases.Variant
	// kind limits the experiment to one kind of case. It is nil for a sabotage.
	kind *cases.Kind
	// settled is set once a mutant has been caught with its policy alone.
	settled bool

	seen map[string]proof.Observation
	// refusal is why the variant would not install, and fault why it could not be tried.
	refusal, fault error
}

// weakened is the experiment with the given mutants in the policies.
func (p *prover) weakened(part *part, all ...mutants.Mutant) *experiment {
	policies, err := mutants.Apply(p.policies, all...)
	return &experiment{variant: cases.Variant{Policies: policies, Narrow: true}, kind: part.kind, fault: err}
}

// conduct tries the experiments on each stage that they concern.
func (p *prover) conduct(ctx context.Context, what string, experiments []*experiment) {
	for _, e := range experiments {
		e.seen = map[string]proof.Observation{}
		for _, name := range e.variant.Only {
			if after := p.views[name].after; after != "" {
				e.variant.Only = append(slices.Clip(e.variant.Only), after)
			}
		}
	}
	for _, part := range p.parts {
		for i := 0; i < len(part.stages) && !p.skipped[part]; i++ {
			p.conductOn(ctx, what, part, part.stages[i], experiments)
		}
	}
}

func (p *prover) conductOn(ctx context.Context, what string, part *part, stage cases.Stage, experiments []*experiment) {
	var due []*experiment
	var variants []cases.Variant
	written := part.sees(p.policies)
	for _, e := range experiments {
		if e.kind != nil && e.kind != part.kind || e.refusal != nil || e.fault != nil || e.settled && part.alone == nil || !slices.ContainsFunc(stage.Cases(), e.variant.Wants) {
			continue
		}
		variant := e.variant
		variant.Policies = part.sees(variant.Policies)
		before, redone := e.seen[part.after]
		switch {
		case redone && before.Status == proof.CaseError:
			e.fault = fmt.Errorf("case %q: %s", part.after, before.Detail)
			continue
		case !redone:
			before = p.seen[part.after]
		}
		unchanged := slices.Equal(variant.Policies, written) && slices.EqualFunc(generatedBy(before.Record), generatedBy(p.seen[part.after].Record), (*source.Node).Equal)
		variant.Policies = append(variant.Policies, generatedBy(before.Record)...)
		// What a change does not reach is known from the baseline.
		if variant.Stopped == "" && unchanged {
			for _, name := range stage.Cases() {
				e.seen[name] = p.seen[name]
			}
			continue
		}
		due, variants = append(due, e), append(variants, variant)
	}
	step := func(done, of int) { p.options.Progress(fmt.Sprintf("%s: %s, %d of %d", p.name, what, done, of)) }
	for i, outcome := range p.bench.try(ctx, stage, variants, step) {
		e := due[i]
		e.take(outcome)
		e.settled = e.settled || e.kind != nil && part.alone != nil && len(p.with(e, proof.Failed)) > 0
	}
}

func (e *experiment) take(outcome cases.Outcome) {
	if errors.As(outcome.Err, new(*cases.Refusal)) {
		e.refusal = outcome.Err
		return
	}
	e.fault = outcome.Err
	for _, o := range outcome.Observations {
		e.seen[o.Case] = o
	}
}

// with lists the cases that have the status in the experiment, in the suite's order.
func (p *prover) with(e *experiment, status proof.CaseStatus) []string {
	names := []string{}
	for _, c := range p.cases {
		if e.seen[c.Name].Status == status && !p.setAside[c.Name] {
			names = append(names, c.Name)
		}
	}
	return names
}

// unjudged says why one of the cases that count has no verdict, if one has none.
func (p *prover) unjudged(e *experiment, counts func(name string) bool) string {
	for _, name := range slices.Concat(p.with(e, proof.CaseError), p.with(e, proof.Skipped)) {
		if counts(name) {
			return fmt.Sprintf("case %q: %s", name, e.seen[name].Detail)
		}
	}
	return ""
}

// mutate tries the sabotages and the generated mutants.
func (p *prover) mutate(ctx context.Context) {
	all := slices.DeleteFunc(p.candidates(p.options.Mutants), p.beyondReach)
	var open []*candidate
	var experiments []*experiment
	for _, c := range all {
		switch {
		case c.Status != "":
		case c.sabotage != nil:
			open, experiments = append(open, c), append(experiments, &experiment{variant: cases.Variant{Policies: c.sabotage.Policies, Stopped: c.sabotage.Stops, Only: c.sabotage.Counted()}})
		default:
			open, experiments = append(open, c), append(experiments, p.weakened(c.part, c.generated))
		}
	}
	p.conduct(ctx, "trying mutants", experiments)
	for i, c := range open {
		p.judgeCandidate(c, experiments[i])
	}
	// A rule that names no policies is not to blame for a mutant that may be another rule's.
	foreign := func(c *candidate) bool {
		own, _ := p.claims(c.Policy)
		return !own && c.sabotage == nil && c.Status != proof.Caught
	}
	all = slices.DeleteFunc(all, foreign)
	p.findRedundant(ctx, slices.DeleteFunc(open, foreign))
	for _, c := range all {
		if c.Status == proof.Survived && c.sabotage == nil {
			c.Detail = c.part.judge.Hint(c.generated)
			if _, advises := c.part.judge.(cases.Adviser); advises && len(c.part.stages) > 0 && c.Level == proof.Rule {
				c.Detail += "; `teeth suggest` can look for a case"
			}
		}
		p.entry.Mutants = append(p.entry.Mutants, c.Mutant)
	}
}

// beyondReach reports, and records, that skipped cases leave a mutant's fate unknown.
func (p *prover) beyondReach(c *candidate) bool {
	for _, part := range p.parts {
		counts := func(stage cases.Stage) bool {
			return c.sabotage.Refused && !slices.Equal(part.sees(c.sabotage.Policies), part.sees(p.policies)) ||
				slices.ContainsFunc(stage.Cases(), func(name string) bool { return slices.Contains(c.sabotage.Among, name) })
		}
		switch {
		case !p.skipped[part]:
		case c.part != nil && c.part.kind == part.kind && (part.alone == nil || slices.Contains(part.alone, c.Policy)):
			p.notObserved("the mutants for %s cases were not tried, because such cases were skipped", part.kind.Name)
			return true
		case c.sabotage != nil && slices.ContainsFunc(part.stages, counts):
			p.notObserved("sabotage %q was not tried, because cases that it counts were skipped", c.ID)
			return true
		}
	}
	return false
}

func (p *prover) judgeCandidate(c *candidate, e *experiment) {
	counts := func(name string) bool { return c.sabotage == nil || slices.Contains(c.sabotage.Among, name) }
	flipped, unjudged := p.with(e, proof.Failed), p.unjudged(e, counts)
	switch {
	case e.refusal != nil && c.sabotage != nil && c.sabotage.Refused:
		c.Status, c.Detail = proof.Caught, e.refusal.Error()
	case e.refusal != nil:
		c.Status, c.Detail = proof.Unviable, e.refusal.Error()
	case e.fault != nil:
		c.Status, c.Detail = proof.MutantError, e.fault.Error()
	case c.sabotage == nil && len(flipped) > 0:
		c.Status, c.CaughtBy = proof.Caught, flipped
	case unjudged != "":
		c.Status, c.Detail = proof.MutantError, unjudged
	case c.sabotage == nil:
		c.Status = proof.Survived
	default:
		c.Status, c.Detail = c.sabotage.Judge(flipped)
		c.CaughtBy, c.Flipped = slices.DeleteFunc(flipped, func(name string) bool { return !counts(name) }), map[string]reports.Flip{}
		for _, name := range c.CaughtBy {
			c.Flipped[name] = reports.Flip{Observed: e.seen[name].Observed, Detail: e.seen[name].Detail}
		}
	}
}

// findRedundant looks again at each rule that survived its removal. It is
// redundant if, with the rules that cover for it gone, some case passes with
// it and flips without it.
func (p *prover) findRedundant(ctx context.Context, all []*candidate) {
	for round := 0; ; round++ {
		var survivors []*candidate
		var without, with []*experiment
		for _, c := range all {
			if c.Level != proof.Rule || c.Status != proof.Survived {
				continue
			}
			if sets := mutants.Covers(c.generated, c.part.rules); round < len(sets) {
				survivors = append(survivors, c)
				without = append(without, p.weakened(c.part, append(slices.Clip(sets[round]), c.generated)...))
				with = append(with, p.weakened(c.part, sets[round]...))
			}
		}
		if len(survivors) == 0 {
			return
		}
		p.conduct(ctx, "looking for rules that cover each other", without)
		for i, e := range with {
			e.variant.Only = p.with(without[i], proof.Failed)
		}
		p.conduct(ctx, "looking for rules that cover each other",
			slices.DeleteFunc(slices.Clone(with), func(e *experiment) bool { return len(e.variant.Only) == 0 }))
		for i, c := range survivors {
			holding := slices.DeleteFunc(p.with(with[i], proof.Passed), func(name string) bool { return !with[i].variant.Wants(name) })
			if fault := cmp.Or(without[i].fault, with[i].fault); fault != nil && !cases.Recoverable(fault) {
				c.Status, c.Detail = proof.MutantError, fault.Error()
			} else if len(holding) > 0 {
				c.Status, c.Detail = proof.Redundant, fmt.Sprintf("other rules cover for it; with those gone, it decides %q", holding[0])
			}
		}
	}
}
