package release

import (
	"context"
	"fmt"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/cases/release/simulation"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

// opening is what was found of how a gate opens.
type opening struct {
	// green is a run in which every fence is green and the merge goes through.
	green *simulation.Run
	// obstacle says why the gate does not open, if it does not.
	obstacle *proof.Note
	// premises holds, for each protected job, what it needs of the repository in order ever to run.
	premises [][]expression.Answer
}

// open looks for runs in which every fence is green, the merge goes through and each protected job runs.
func (t *trial) open(ctx context.Context, s *simulation.Simulator, o occasion) (found opening, err error) {
	required := s.Usual(o.required)
	sound := func(r *simulation.Run) expression.Truth { return r.Any(t.roles[proof.Fence], broken).Not() }
	running := func(job *workflow.Job) simulation.Goal {
		return func(r *simulation.Run) expression.Truth { return r.Any([]*workflow.Job{job}, runs).And(sound(r)) }
	}
	merging := func(goal simulation.Goal) simulation.Goal {
		return func(r *simulation.Run) expression.Truth { return goal(r).And(r.Satisfies(required)) }
	}
	// example keeps the first error, after which nothing is known to be impossible.
	example := func(goal simulation.Goal) (run *simulation.Run, impossible bool) {
		if err == nil {
			run, err = s.Example(ctx, goal)
		}
		return run, run == nil && err == nil
	}
	var impossible bool
	if found.green, impossible = example(merging(sound)); impossible {
		return opening{obstacle: t.whyShut(s, o)}, nil
	}
	for _, job := range t.jobs(t.maySkip) {
		if run, _ := example(running(job)); run == nil {
			continue
		}
		if _, impossible := example(merging(running(job))); impossible {
			found.obstacle = &proof.Note{Position: job.At(), Text: fmt.Sprintf("the merge is blocked whenever %s runs, even if it passes", job)}
		}
	}
	for _, job := range o.protected {
		if run, impossible := example(running(job)); impossible {
			found.obstacle = &proof.Note{Position: decisive(job), Text: fmt.Sprintf("%s cannot run on %s even with every fence green", job, o.event)}
		} else if run != nil {
			found.premises = append(found.premises, s.Premises(ctx, run, running(job)))
		}
	}
	return found, err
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
