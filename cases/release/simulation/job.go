package simulation

import (
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

// State is how one job ended.
type State struct {
	Job *workflow.Job
	// Within numbers the legs of the matrices that call it.
	Within string
	// Runs says whether it started.
	Runs expression.Truth
	// Result is what `needs` shows of it.
	Result expression.Value
	// Broken says whether it failed, was cancelled or was skipped without leave, even if `continue-on-error` hides that.
	Broken expression.Truth
	Checks []Check
	// Environments has the environment of each leg, if the job names one.
	Environments []expression.Value
	// Legs names the legs of its matrix, and Failing is the first step that failed for certain.
	Legs    []string
	Failing *workflow.Step

	outputs *expression.Object
	entry   value
	// wentWrong is Broken, less a skip.
	wentWrong truth
	// inner holds the jobs of the workflow that it calls, for each leg.
	inner   [][]*State
	struck  truth
	settled bool
	// after is what it and its ancestors mean to the jobs that need it.
	after lineage
}

// lineage sums up a job's ancestors. The zero value is that of a job without any.
type lineage struct {
	// unclean: one did not succeed. failing: one failed. stopped: the run was cancelled.
	unclean, failing, stopped truth
	// broken is State.Broken of any, here or in a workflow that calls this one.
	broken truth
	// upset: one did not succeed or was broken, here or in a workflow that calls this one.
	upset truth
}

func (l lineage) and(other lineage) lineage {
	return lineage{
		l.unclean.Or(other.unclean), l.failing.Or(other.failing), l.stopped.Or(other.stopped),
		l.broken.Or(other.broken), l.upset.Or(other.upset),
	}
}

// frame is one workflow within a run.
type frame struct {
	*Run
	workflow *workflow.Workflow
	inputs   value
	// reached says whether the job that calls it runs, callerMaySkip whether it need not, and outside is its lineage.
	reached, callerMaySkip truth
	outside                lineage
	within                 string
	jobs                   []*State
}

// ending is how a job or one leg of it ended, given that it ran.
type ending struct {
	// failed and cancelled are what `needs` shows.
	failed, cancelled truth
	// idle: it called a workflow whose jobs all skipped.
	idle truth
	// broken: something went wrong in it that is not intended.
	broken, struck, stopped truth
}

func (e ending) and(other ending) ending {
	return ending{
		e.failed.Or(other.failed), e.cancelled.Or(other.cancelled), e.idle.And(other.idle),
		e.broken.Or(other.broken), e.struck.Or(other.struck), e.stopped.Or(other.stopped),
	}
}

// playing is a job while it is played.
type playing struct {
	*frame
	*State
	before lineage
	needs  *expression.Object
}

func (f *frame) play(job *workflow.Job) *State {
	p := &playing{frame: f, State: &State{Job: job, Within: f.within}, before: f.outside}
	for _, need := range job.Needs {
		p.before = p.before.and(f.jobs[need.Index].after)
	}
	breaks := p.start()
	legs, invalid := p.expand()
	if invalid != no {
		breaks, p.Runs = breaks.Or(p.Runs.And(invalid)), p.Runs.And(invalid.Not())
	}
	end, outputs := ending{idle: yes}, &expression.Object{}
	for _, leg := range legs {
		end = end.and(p.playLeg(leg, outputs))
	}
	p.conclude(end, breaks, len(legs) > 1 || legs[0].computed)
	p.publish(outputs)
	return p.State
}

// start decides whether the job runs, and returns whether its `if` is at fault.
func (p *playing) start() (breaks truth) {
	scope := p.scope(nil)
	scope.Success, scope.Failure, scope.Cancelled = p.before.unclean.Not(), p.before.failing, p.before.stopped
	// What a cancelled run means to a workflow that is called afterwards is not documented.
	if p.outside.stopped == no {
		scope.Success = scope.Success.And(p.before.stopped.Not())
	} else if p.reached != no {
		p.simulator.assume(p.workflow.Caller.At(), "the jobs that "+p.workflow.Caller.String()+" calls are assumed to start as usual after the run is cancelled")
	}
	p.Runs, breaks = scope.Condition(p.Job.If)
	if p.simulator.Supposed[p.Job] {
		p.Runs, breaks = p.Runs.Or(scope.Success), breaks.And(scope.Success.Not())
	}
	if forced := p.simulator.Forced[p.Job]; forced != "" {
		p.Runs, breaks = expression.Known(forced != proof.JobSkipped), no
	}
	if p.faulted() && p.Fault.Mishap == Skipped {
		p.Runs, breaks, p.struck = no, no, p.reached
	}
	p.Runs = p.reached.And(p.Runs)
	return p.reached.And(breaks)
}

func (p *playing) conclude(end ending, breaks truth, matrix bool) {
	failed, cancelled, idle := p.Runs.And(end.failed), p.Runs.And(end.cancelled), p.Runs.And(end.idle)
	if matrix && p.faulted() && p.Fault.Leg > 0 {
		// Failing fast cancels the other legs.
		fast, _ := p.Job.FailFast.Evaluate(p.scope(nil))
		cancelled = cancelled.Or(failed.And(expression.Known(p.Job.FailFast == nil).Or(p.Truthy(fast))))
	}
	name := strings.ToLower(p.Job.Path)
	if both := failed.And(cancelled); both != no {
		failureWins := p.doubt(name+".mixed-result", p.Job.At(),
			"GitHub does not document the result of "+p.Job.String()+" when one part of it fails and another is cancelled", "failure", "cancelled")
		failed, cancelled = failed.And(cancelled.Not().Or(failureWins)), cancelled.And(failed.Not().Or(failureWins.Not()))
	}
	unstarted := p.Runs.Not().And(breaks.Not())
	skipped := unstarted
	if idle != no {
		skipped = skipped.Or(idle.And(p.doubt(name+".idle-result", p.Job.At(),
			"GitHub does not document the result of "+p.Job.String()+" when all the jobs that it calls are skipped", "skipped", "success")))
	}
	failed = failed.Or(breaks)
	unclean := failed.Or(cancelled).Or(skipped)
	p.Result = oneOf(option{proof.JobFailure, failed}, option{proof.JobCancelled, cancelled}, option{proof.JobSkipped, skipped})

	p.wentWrong = p.Runs.And(end.broken).Or(breaks)
	p.Broken = p.wentWrong.Or(unstarted.Or(idle).And(p.maySkip().Not()))
	p.struck = p.struck.Or(p.Runs.And(end.struck))
	p.after = p.before.and(lineage{unclean, failed, p.Runs.And(end.stopped), p.Broken, unclean.Or(p.Broken)})
	p.report(breaks)
}

// maySkip says whether a skip is intended: its own, or that of the job that calls it.
func (p *playing) maySkip() truth {
	leave := expression.Known(p.simulator.MaySkip[p.Job])
	if leave != p.callerMaySkip {
		leave = p.reached.And(leave).Or(p.reached.Not().And(p.callerMaySkip))
	}
	return leave.And(p.before.broken.Not())
}

// option is one way to end, and whether it is the one.
type option struct {
	result proof.JobResult
	truth  truth
}

// oneOf is the result that holds, or success if none does.
func oneOf(options ...option) value {
	open := expression.Open{Among: []string{string(proof.JobSuccess)}}
	for _, o := range slices.Backward(options) {
		switch o.truth {
		case yes:
			return expression.String(o.result)
		case no:
		default:
			open.Question, open.Among = o.truth.Question, append(open.Among, string(o.result))
		}
	}
	if open.Question == nil {
		return expression.String(proof.JobSuccess)
	}
	return open
}

func (p *playing) faulted() bool {
	return p.Fault.Job == p.Job && (p.Fault.Within == "" || p.Fault.Within == p.Within)
}

// mishap is what befalls this job, from the fault or from a forced result.
func (p *playing) mishap() Mishap {
	if p.faulted() {
		return p.Fault.Mishap
	}
	switch p.simulator.Forced[p.Job] {
	case proof.JobFailure:
		return Fails
	case proof.JobCancelled:
		return TimesOut
	default:
		return 0
	}
}
