package release

import (
	"slices"

	"github.com/proof-of-teeth/teeth/cases/release/simulation"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

// faults lists each way in which a fence, or a job upstream of one, can go wrong.
// The first is none, since a job's own `if` can skip it. The runs show which legs the matrices have.
func (t *trial) faults(s *simulation.Simulator, runs ...*simulation.Run) []simulation.Fault {
	faults, seen := []simulation.Fault{{}}, map[simulation.Fault]bool{}
	for _, job := range t.graph.All() {
		if !s.Green[job] {
			continue
		}
		var own []simulation.Fault
		for _, run := range runs {
			if run != nil && job.Calls == nil {
				own = append(own, t.mishaps(job, run.States(job))...)
			}
		}
		fence := slices.Contains(t.roles[proof.Fence], job)
		if !s.MaySkip[job] && (fence || job.If != nil && t.fenceOf(job) == nil) {
			own = append(own, simulation.Fault{Job: job, Mishap: simulation.Skipped})
		}
		for _, fault := range own {
			if !seen[fault] {
				seen[fault], faults = true, append(faults, fault)
			}
		}
	}
	return faults
}

// fenceOf returns the fence that the job is or is called by, or nil.
func (b *binding) fenceOf(job *workflow.Job) *workflow.Job {
	for job != nil && !slices.Contains(b.roles[proof.Fence], job) {
		job = job.Workflow.Caller
	}
	return job
}

func (t *trial) mishaps(job *workflow.Job, states []*simulation.State) (faults []simulation.Fault) {
	for _, mishap := range []simulation.Mishap{simulation.Fails, simulation.TimesOut, simulation.Cancelled} {
		faults = append(faults, simulation.Fault{Job: job, Mishap: mishap})
	}
	for _, state := range states {
		whole := simulation.Fault{Job: job, Mishap: simulation.Fails}
		if len(states) > 1 {
			whole.Within = state.Within
		}
		parts := []simulation.Fault{whole}
		for i := range state.Legs {
			// Legs that cannot differ are one.
			if leg := whole; i == 0 && len(state.Legs) > 1 || simulation.Varies(job) {
				leg.Leg = i + 1
				parts = append(parts, leg)
			}
		}
		faults = append(faults, parts...)
		for _, step := range job.Steps {
			// Any other step fails the job, and nothing after the job can tell which step it was.
			if t.fenceOf(job) == nil || step.ContinueOnError == nil && job.Outputs == nil {
				continue
			}
			for _, part := range parts {
				part.Step = step
				faults = append(faults, part)
			}
		}
	}
	return faults
}
