package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/cases/release/simulation"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

func broken(s *simulation.State) expression.Truth { return s.Broken }
func runs(s *simulation.State) expression.Truth   { return s.Runs }

// judgeGate sets the verdict. A certain leak outweighs whatever could not be told.
func (t *trial) judgeGate(ctx context.Context) error {
	if t.gone() != "" {
		t.judgeLost()
		return nil
	}
	var doubt error
	for _, o := range t.occasions() {
		if len(t.stories) == 0 || t.thorough {
			doubt = cmp.Or(doubt, t.judgeOccasion(ctx, o))
		}
	}
	doubt = cmp.Or(doubt, t.judgeReviewers())
	switch {
	case len(t.stories) > 0:
		t.verdict = proof.Leaks
	case doubt != nil:
		return doubt
	case t.verdict == "":
		t.verdict, t.reason = proof.Holds, fmt.Sprintf("none of %d ways to go wrong gets through", t.record.Faults)
	}
	return nil
}

// judgeLost judges a sabotage that has taken away a job that the case names.
func (t *trial) judgeLost() {
	t.verdict, t.reason = proof.Stuck, t.gone()
	if t.graph != nil && slices.Contains(t.fences, t.lost[0]) {
		t.verdict = proof.Leaks
	}
}

func (t *trial) stick(why proof.Note) {
	if t.verdict == "" {
		t.verdict, t.reason, t.causes = proof.Stuck, "the gate never opens", []proof.Note{why}
	}
}

func (t *trial) judgeOccasion(ctx context.Context, o occasion) error {
	silent, err := t.trigger(&o)
	if err != nil {
		return err
	}
	if silent != nil {
		if len(o.required) > 0 {
			silent.Text += ", so its required check stays pending"
		}
		t.stick(*silent)
		return nil
	}
	s := t.simulator(o)
	opened, err := t.open(ctx, s, o)
	doubt := cmp.Or(t.judgeRequired(s, o), explain(err), t.findLeaks(ctx, s, o, opened))
	for _, job := range t.jobs(t.maySkip) {
		if s.Quiet().Any([]*workflow.Job{job}, runs) == expression.No {
			t.assume(decisive(job), fmt.Sprintf("%s never runs on %s, so it was not seen to fail there", job, o.event))
		}
	}
	if opened.obstacle == nil {
		return doubt
	}
	// A fence that its own `if` always skips blocks everything, and must not hide what happens once it is green.
	supposing := t.simulator(o)
	supposing.Supposed = map[*workflow.Job]bool{}
	for job := range s.Green {
		supposing.Supposed[job] = !s.MaySkip[job] && !s.MaySkip[t.fenceOf(job)]
	}
	if opened, err = t.open(ctx, supposing, o); opened.obstacle != nil {
		t.stick(*opened.obstacle)
	}
	for _, job := range t.graph.All() {
		if supposing.Supposed[job] && job.If != nil && s.Quiet().Any([]*workflow.Job{job}, runs) == expression.No {
			t.assume(job.At(), fmt.Sprintf("%s never runs on %s, which keeps the gate shut; it is supposed to run", job, o.event))
		}
	}
	return cmp.Or(doubt, explain(err), t.findLeaks(ctx, supposing, o, opened))
}

// findLeaks tries each fault, and returns the first thing that it could not tell.
func (t *trial) findLeaks(ctx context.Context, s *simulation.Simulator, o occasion, opened opening) (doubt error) {
	required := s.Usual(o.required)
	merges := func(r *simulation.Run) expression.Truth {
		return expression.Known(len(o.required) > 0).And(r.Satisfies(required))
	}
	leaks := func(r *simulation.Run) expression.Truth {
		return r.Struck().And(r.Any(t.roles[proof.Fence], broken)).And(merges(r).Or(r.Any(o.protected, runs)))
	}
	for _, fault := range t.faults(s, s.Quiet(), opened.green) {
		if len(t.stories) > 0 && !t.thorough {
			break
		}
		t.record.Faults++
		found, err := s.Search(ctx, fault, leaks)
		if found.Run == nil {
			doubt = cmp.Or(doubt, explain(err))
			continue
		}
		// A switch without which the release never runs is no defence of it.
		for _, premises := range opened.premises {
			if !found.Certain() && len(premises) > 0 {
				if surer, _ := s.Search(ctx, fault, leaks, premises...); surer.Certain() {
					found = surer
				}
			}
		}
		told := t.tell(found.Run, o, merges(found.Run) == expression.Yes)
		if found.Certain() {
			t.stories = append(t.stories, told)
		} else if doubt == nil {
			doubt = cannotTell(s, *found.Doubt, "whether this can happen: "+told.Story)
		}
	}
	return doubt
}
