package simulation

import (
	"slices"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
)

// Usual returns the checks that the jobs report when nothing goes wrong, which are those that a rule has to name.
func (s *Simulator) Usual(jobs []*workflow.Job) (usual []Check) {
	for _, job := range jobs {
		all := s.Quiet().checks(job)
		for _, check := range all {
			expands := func(other Check) bool { return other.Job == check.Job && other.Unexpanded && other.Reported != yes }
			if check.Reported != no && (!check.Unexpanded || !slices.ContainsFunc(all, expands)) {
				usual = append(usual, check)
			}
		}
	}
	return usual
}

// checks returns those of the job and of the jobs that it calls, under their full names.
func (r *Run) checks(job *workflow.Job) []Check {
	top := job
	for top.Workflow.Caller != nil {
		top = top.Workflow.Caller
	}
	if top == job {
		return r.jobs[job.Index].Checks
	}
	return slices.DeleteFunc(slices.Clone(r.jobs[top.Index].Checks), func(check Check) bool {
		return check.Job != job && !slices.Contains(job.Calls.All(), check.Job)
	})
}

// Satisfies says whether the run lets a merge through that requires the checks.
// One that is not reported stays pending, and so blocks.
func (r *Run) Satisfies(required []Check) expression.Truth {
	satisfied := yes
	for _, wanted := range required {
		// Names can hold values that differ between runs. They count only to tell legs apart.
		alike := slices.DeleteFunc(slices.Clone(r.checks(wanted.Job)), func(check Check) bool {
			return check.Job != wanted.Job || check.Unexpanded != wanted.Unexpanded
		})
		if named := func(check Check) bool { return check.Name == wanted.Name }; !wanted.Vague && slices.ContainsFunc(alike, named) {
			alike = slices.DeleteFunc(alike, func(check Check) bool { return !named(check) })
		}
		reported := no
		for _, check := range alike {
			reported, satisfied = reported.Or(check.Reported), satisfied.And(check.Reported.Not().Or(check.Passes))
		}
		satisfied = satisfied.And(reported)
	}
	return satisfied
}
