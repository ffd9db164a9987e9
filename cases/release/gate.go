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
	if len(t.lost) > 0 {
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
	t.verdict, t.reason = proof.Stuck, "`"+t.lost[0].Text()+"` is gone"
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
	green, obstacle, err := t.open(ctx, s, o)
	doubt := cmp.Or(t.judgeRequired(s, o), explain(err), t.findLeaks(ctx, s, o, green))
	if obstacle == nil {
		return doubt
	}
	// A fence that its own `if` always skips blocks everything, and must not hide what happens once it is green.
	supposing := t.simulator(o)
	supposing.Supposed = map[*workflow.Job]bool{}
	for job := range s.Green {
		supposing.Supposed[job] = !s.MaySkip[job] && !s.MaySkip[t.fenceOf(job)]
	}
	if green, obstacle, err = t.open(ctx, supposing, o); obstacle != nil {
		t.stick(*obstacle)
	}
	for _, job := range t.graph.All() {
		if supposing.Supposed[job] && job.If != nil && s.Quiet().Any([]*workflow.Job{job}, runs) == expression.No {
			t.assume(job.At(), fmt.Sprintf("%s never runs on %s, which keeps the gate shut; it is supposed to run", job, o.event))
		}
	}
	return cmp.Or(doubt, explain(err), t.findLeaks(ctx, supposing, o, green))
}

// open looks for runs in which every fence is green, the merge goes through and each protected job runs.
func (t *trial) open(ctx context.Context, s *simulation.Simulator, o occasion) (green *simulation.Run, obstacle *proof.Note, err error) {
	required := s.Usual(o.required)
	sound := func(r *simulation.Run) expression.Truth { return r.Any(t.roles[proof.Fence], broken).Not() }
	green, err = s.Example(ctx, func(r *simulation.Run) expression.Truth { return sound(r).And(r.Satisfies(required)) })
	if green == nil && err == nil {
		return nil, t.whyShut(s, o), nil
	}
	for _, job := range o.protected {
		if err != nil {
			break
		}
		var example *simulation.Run
		example, err = s.Example(ctx, func(r *simulation.Run) expression.Truth { return sound(r).And(r.Any([]*workflow.Job{job}, runs)) })
		if example == nil && err == nil {
			return green, &proof.Note{Position: decisive(job), Text: fmt.Sprintf("%s cannot run on %s even with every fence green", job, o.event)}, nil
		}
	}
	return green, nil, err
}

func (t *trial) whyShut(s *simulation.Simulator, o occasion) *proof.Note {
	quiet := s.Quiet()
	for _, job := range t.roles[proof.Fence] {
		if quiet.Any([]*workflow.Job{job}, broken) == expression.Yes {
			return &proof.Note{Position: decisive(job), Text: fmt.Sprintf("%s is never green on %s", job, o.event)}
		}
	}
	note := &proof.Note{Position: t.At, Text: "the fences are never all green while the required checks pass"}
	for _, job := range o.required {
		if quiet.Satisfies(s.Usual([]*workflow.Job{job})) != expression.Yes {
			note = &proof.Note{Position: job.At(), Text: fmt.Sprintf("%s does not pass even with every fence green", job)}
			if step := quiet.States(job)[0].Failing; step != nil {
				note.Position = step.Node.Position()
			}
		}
	}
	return note
}

// findLeaks tries each fault, and returns the first thing that it could not tell.
func (t *trial) findLeaks(ctx context.Context, s *simulation.Simulator, o occasion, green *simulation.Run) (doubt error) {
	required := s.Usual(o.required)
	merges := func(r *simulation.Run) expression.Truth {
		return expression.Known(len(o.required) > 0).And(r.Satisfies(required))
	}
	leaks := func(r *simulation.Run) expression.Truth {
		return r.Struck().And(r.Any(t.roles[proof.Fence], broken)).And(merges(r).Or(r.Any(o.protected, runs)))
	}
	for _, fault := range t.faults(s, s.Quiet(), green) {
		if len(t.stories) > 0 && !t.thorough {
			break
		}
		t.record.Faults++
		found, err := s.Search(ctx, fault, leaks)
		if found.Run == nil {
			doubt = cmp.Or(doubt, explain(err))
			continue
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
