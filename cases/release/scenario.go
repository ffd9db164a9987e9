package release

import (
	"context"
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/cases/release/simulation"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

// judgeScenario plays one run, and holds the merge and each job of `then` against it.
func (t *trial) judgeScenario(ctx context.Context) error {
	if t.gone() != "" {
		t.verdict, t.reason = proof.Differs, t.gone()
		return nil
	}
	o := t.occasions()[0]
	silent, err := t.trigger(&o)
	if err != nil {
		return err
	}
	if silent != nil {
		t.verdict, t.reason, t.causes = proof.MergeBlocked, "a required check stays pending", []proof.Note{*silent}
		if len(t.then) > 0 {
			t.verdict, t.reason = proof.Differs, "no job has a result"
		} else if t.settings.KnowsRules {
			o.refs = append(o.refs, workflow.Heads+t.defaultBranch())[:1]
			checks, err := t.awaited(t.simulator(o), o)
			if len(checks) == 0 {
				t.verdict, t.reason = proof.Merges, "no rule requires a check of this workflow"
			}
			return err
		}
		return nil
	}
	s := t.simulator(o)
	t.outcome, t.verdict = t.certainResults(s.Quiet()), proof.Matches
	if t.Expect != proof.Matches {
		if err := t.judgeMerge(ctx, s, o); err != nil {
			return err
		}
	}
	for _, f := range t.then {
		job, wanted := t.graph.Job(f.Key.Text()), expression.String(f.Value.Text())
		met, err := decide(ctx, s, "how "+job.String()+" ends", func(r *simulation.Run) expression.Truth {
			return r.Any([]*workflow.Job{job}, func(state *simulation.State) expression.Truth { return r.Equal(state.Result, wanted).Not() }).Not()
		})
		if err != nil {
			return err
		}
		if !met {
			text := fmt.Sprintf("%s does not end as %s", job, wanted)
			if ended := t.outcome[job.Path]; ended != "" {
				text = fmt.Sprintf("%s ends as %s, not %s", job, ended, wanted)
			}
			if t.causes = append(t.causes, proof.Note{Position: decisive(job), Text: text}); t.verdict == t.Expect {
				t.verdict, t.reason = proof.Differs, text
			}
		}
	}
	return nil
}

func (t *trial) judgeMerge(ctx context.Context, s *simulation.Simulator, o occasion) error {
	// The checks are named as in a run in which nothing is forced.
	plain := t.simulator(o)
	plain.Forced = nil
	checks, err := t.awaited(plain, o)
	if err != nil {
		return err
	}
	merges, err := decide(ctx, s, "whether the merge is blocked", func(r *simulation.Run) expression.Truth { return r.Satisfies(checks) })
	if t.verdict, t.reason = proof.Merges, "every required check is satisfied"; !merges {
		t.verdict, t.reason = proof.MergeBlocked, "a required check is not satisfied"
	}
	return err
}

// awaited returns the checks that a merge waits for: those that the settings list, or else those of `required`.
func (t *trial) awaited(s *simulation.Simulator, o occasion) (checks []simulation.Check, err error) {
	d := t.demands(o)
	if d == nil {
		return s.Usual(o.required), nil
	}
	if len(o.required) == 0 {
		o.required = t.graph.Jobs
	}
	return slices.DeleteFunc(s.Usual(o.required), func(check simulation.Check) bool {
		listed, vague := d.lists(check)
		if vague != nil && len(t.required) > 0 {
			err = vague
		}
		return !listed
	}), err
}

// decide returns what holds in every run, and an error if the runs disagree.
func decide(ctx context.Context, s *simulation.Simulator, what string, goal simulation.Goal) (bool, error) {
	with, err := s.Example(ctx, goal)
	if with == nil {
		return false, explain(err)
	}
	without, err := s.Example(ctx, func(r *simulation.Run) expression.Truth { return goal(r).Not() })
	if without != nil {
		return false, cannotTell(s, goal(s.Quiet()).Question.Subject, what)
	}
	return true, explain(err)
}
