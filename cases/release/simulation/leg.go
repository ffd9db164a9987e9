package simulation

import (
	"fmt"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

// Check is a status check that a job may report.
type Check struct {
	Job  *workflow.Job
	Name string
	// Reported says whether it appears at all, and Passes whether it then satisfies a rule.
	Reported, Passes expression.Truth
	// Unexpanded marks the one check of a skipped matrix or call, and Vague a name that is not known.
	Unexpanded, Vague bool
}

// playLeg plays one leg as if the job ran, and adds its outputs and its checks.
func (p *playing) playLeg(l leg, outputs *expression.Object) (end ending) {
	scope := p.scope(l.matrix)
	check := p.check(l, scope)
	if p.Job.Matrix != nil {
		p.Legs = append(p.Legs, check.Name)
	}
	if p.Job.Environment != nil {
		environment, _ := p.Job.Environment.Evaluate(scope)
		p.Environments = append(p.Environments, environment)
	}
	mishap := p.mishap()
	if p.faulted() && p.Fault.Leg > 0 && p.Fault.Leg != len(p.Legs) {
		mishap = 0
	}
	var inner []Check
	switch {
	case p.Job.Calls != nil:
		end, inner = p.call(scope, outputs)
	case p.Runs == no:
	case p.Job.Uses != "":
		end, check.Vague = p.callRemote(), true
	default:
		end = p.playSteps(l, mishap, outputs)
	}
	whole := mishap != 0 && mishap != Skipped && (!p.faulted() || p.Fault.Step == nil)
	if p.simulator.Forced[p.Job] == proof.JobSuccess {
		end = ending{}
	} else if whole {
		failed := expression.Known(mishap == Fails)
		end = ending{failed: failed, cancelled: failed.Not(), broken: yes, struck: yes, stopped: expression.Known(mishap == Cancelled)}
	}
	check.Passes = end.failed.Or(end.cancelled).Not()
	if p.Job.Calls == nil {
		p.Checks = append(p.Checks, check)
	}
	for _, c := range inner {
		c.Name, c.Vague = check.Name+" / "+c.Name, c.Vague || check.Vague
		if c.Reported = p.Runs.And(c.Reported); whole {
			c.Passes = no
		}
		p.Checks = append(p.Checks, c)
	}
	if p.Job.ContinueOnError != nil && end.failed != no {
		// The jobs that need it see a success, while its own check stays red.
		tolerant, _ := p.Job.ContinueOnError.Evaluate(scope)
		hidden := end.failed.And(p.Truthy(tolerant))
		if end.failed = end.failed.And(p.Truthy(tolerant).Not()); p.simulator.MayFail[p.Job.Key] {
			end.broken = end.broken.And(hidden.Not())
		}
	}
	return end
}

// check names a leg's check as GitHub does.
func (p *playing) check(l leg, scope *expression.Scope) Check {
	check := Check{Job: p.Job, Name: p.Job.ID, Reported: p.Runs}
	if p.Job.Name != nil {
		name, _ := p.Job.Name.Evaluate(scope)
		text, known := p.Text(name)
		if check.Name = strings.TrimSpace(text); !known {
			check.Name, check.Vague = p.Job.Name.Node.Text(), true
		}
	}
	if p.Job.Matrix != nil && !p.Job.Name.Looks(func(path string) bool { return strings.HasPrefix(path, "matrix") }) {
		check.Name, check.Vague = check.Name+" ("+strings.Join(l.shown, ", ")+")", check.Vague || l.computed
	}
	return check
}

// report adds what is seen of a job that does not run. A skipped check satisfies a rule.
func (p *playing) report(breaks truth) {
	if p.Job.Matrix == nil && p.Job.Uses == "" {
		check := &p.Checks[0]
		check.Reported, check.Passes = yes, p.Runs.Not().Or(check.Passes).And(breaks.Not())
		return
	}
	name := p.Job.ID
	if p.Job.Name != nil {
		name = p.Job.Name.Node.Text()
	}
	p.Checks = append(p.Checks, Check{Job: p.Job, Name: name, Reported: p.Runs.Not(), Passes: breaks.Not(), Unexpanded: true})
}

// call plays the local workflow that the job calls.
func (p *playing) call(scope *expression.Scope, outputs *expression.Object) (end ending, checks []Check) {
	called := p.Job.Calls
	inputs, invalid := p.callInputs(scope)
	inner := &frame{
		Run: p.Run, workflow: called, inputs: inputs, reached: p.Runs, callerMaySkip: p.maySkip(), within: fmt.Sprint(p.within, "/", len(p.inner)),
		outside: lineage{stopped: p.before.stopped, broken: p.before.broken, upset: p.before.upset},
	}
	end = ending{idle: invalid.Not(), failed: invalid, broken: invalid}
	jobs := &expression.Object{}
	for _, job := range called.Jobs {
		state := inner.play(job)
		inner.jobs, checks = append(inner.jobs, state), append(checks, state.Checks...)
		jobs.Set(job.ID, state.context())
		is := func(result proof.JobResult) truth { return p.Equal(state.Result, expression.String(result)) }
		failed, skipped := is(proof.JobFailure), is(proof.JobSkipped)
		end = end.and(ending{
			failed: failed, cancelled: is(proof.JobCancelled), idle: skipped,
			broken: state.wentWrong.Or(failed), stopped: state.after.stopped,
		})
	}
	p.inner = append(p.inner, inner.jobs)
	returned, _ := called.Outputs.Evaluate(&expression.Scope{Facts: p.Facts, Context: func(name string) value {
		if name == "jobs" {
			return jobs
		}
		return inner.context(name)
	}})
	p.assign(outputs, returned, true)
	return end, checks
}

// callRemote stands for a workflow of another repository.
func (p *playing) callRemote() ending {
	at := p.Job.Node.Get("uses").Position()
	p.simulator.assume(at, "the workflow "+p.Job.Uses+" is assumed to succeed")
	if !p.Job.Handed() || p.before.upset == no {
		return ending{}
	}
	failed := p.before.upset.And(p.doubt(strings.ToLower(p.Job.Path)+".outcome", at,
		p.Job.String()+" hands results to a workflow of another repository, which is not read", "failure", "success"))
	return ending{failed: failed, broken: failed}
}

// Varies reports whether the legs of the job's matrix can end differently.
func Varies(job *workflow.Job) bool {
	matrix := func(path string) bool { return strings.HasPrefix(path, "matrix") }
	// The outputs are those of the leg that ends last.
	varies := job.Outputs != nil || job.ContinueOnError.Looks(matrix) || job.Env.Looks(matrix)
	for _, step := range job.Steps {
		varies = varies || step.If.Looks(matrix) || step.ContinueOnError.Looks(matrix) || step.Handed()
	}
	return varies
}
