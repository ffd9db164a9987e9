// Package simulation plays a workflow run as GitHub would, and searches the
// values that are not known for a run that meets a goal.
package simulation

import (
	"slices"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/cases/release/shell"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

type (
	truth = expression.Truth
	value = expression.Value
)

var yes, no = expression.Yes, expression.No

// Simulator plays the runs of one workflow for one event.
type Simulator struct {
	Workflow *workflow.Workflow
	Event    string
	// Refs are the refs that the event can have. For a pull request they are its bases.
	Refs []string
	// Given maps the names of unknown values to what they are.
	Given map[string]value
	// Forced jobs end so, whatever their `if` and their steps say.
	Forced map[*workflow.Job]proof.JobResult
	// Green jobs pass as long as nothing before them goes wrong, and Supposed ones then run whatever their `if` says.
	Green, Supposed map[*workflow.Job]bool
	// MaySkip jobs may be skipped by their own `if`. MayFail holds the jobs and steps whose `continue-on-error` is intended.
	MaySkip map[*workflow.Job]bool
	MayFail map[*source.Node]bool

	// Played counts the runs so far.
	Played int
	// Assumptions lists what those runs took on trust.
	Assumptions []proof.Note

	assumed map[proof.Note]bool
	// doubts explains each unknown value that stands for a gap in the model.
	doubts  map[string]proof.Note
	scripts map[[2]string]*shell.Script
	results map[invocation]shell.Result
	endless map[*workflow.Step]shell.Result
	// quiet is the run with no fault and no question answered, which every search starts from.
	quiet *Run
}

// Mishap is what can befall a job.
type Mishap int

// The mishaps.
const (
	Fails Mishap = iota + 1
	// TimesOut cancels the job alone, and Cancelled the whole run while the job is in progress.
	TimesOut
	Cancelled
	Skipped
)

// Fault is one mishap of one job. The zero value is none.
type Fault struct {
	Job    *workflow.Job
	Mishap Mishap
	// Leg, counted from 1, limits it to one leg of a matrix, and Step to one step.
	Leg  int
	Step *workflow.Step
	// Within limits it to the state of the job that has the same.
	Within string
}

// Run is one run of the workflow, as far as its facts decide it.
type Run struct {
	*expression.Facts
	Fault Fault

	simulator *Simulator
	jobs      []*State
}

// States returns the job's state, or one for each leg of the matrices that call it.
func (r *Run) States(job *workflow.Job) (states []*State) {
	caller := job.Workflow.Caller
	if caller == nil {
		return r.jobs[job.Index : job.Index+1 : job.Index+1]
	}
	for _, outer := range r.States(caller) {
		for _, inner := range outer.inner {
			states = append(states, inner[job.Index])
		}
	}
	return states
}

// Any says whether one of the jobs has a state that passes the test.
func (r *Run) Any(jobs []*workflow.Job, test func(*State) expression.Truth) expression.Truth {
	some := no
	for _, job := range jobs {
		for _, state := range r.States(job) {
			some = some.Or(test(state))
		}
	}
	return some
}

// Struck says whether the run's fault came to pass: a job that does not run cannot fail.
func (r *Run) Struck() expression.Truth {
	if r.Fault.Job == nil {
		return yes
	}
	return r.Any([]*workflow.Job{r.Fault.Job}, func(s *State) truth { return s.struck })
}

// Quiet returns the run with no fault and no question answered.
func (s *Simulator) Quiet() *Run {
	if s.quiet == nil {
		s.assumed, s.doubts = map[proof.Note]bool{}, map[string]proof.Note{}
		s.scripts, s.results, s.endless = map[[2]string]*shell.Script{}, map[invocation]shell.Result{}, map[*workflow.Step]shell.Result{}
		s.quiet = s.play(&expression.Facts{Given: s.Given}, Fault{}, nil)
	}
	return s.quiet
}

// play takes over from the earlier run each job on which neither the new facts nor the new fault can bear.
func (s *Simulator) play(facts *expression.Facts, fault Fault, earlier *Run) *Run {
	s.Played++
	r := &Run{Facts: facts, Fault: fault, simulator: s}
	target := fault.Job
	for target != nil && target.Workflow.Caller != nil {
		target = target.Workflow.Caller
	}
	outer := &frame{Run: r, workflow: s.Workflow, inputs: s.inputs(), reached: yes}
	for i, job := range s.Workflow.Jobs {
		if earlier != nil && (job != target || earlier.Fault == fault) && (earlier.Facts == facts || earlier.jobs[i].settled) &&
			!slices.ContainsFunc(job.Needs, func(need *workflow.Job) bool { return outer.jobs[need.Index] != earlier.jobs[need.Index] }) {
			outer.jobs = append(outer.jobs, earlier.jobs[i])
			continue
		}
		asked := facts.Asked
		state := outer.play(job)
		state.settled = facts.Asked == asked
		outer.jobs = append(outer.jobs, state)
	}
	r.jobs = outer.jobs
	return r
}

func (s *Simulator) assume(at source.Position, text string) {
	if note := (proof.Note{Position: at, Text: text}); !s.assumed[note] {
		s.assumed[note], s.Assumptions = true, append(s.Assumptions, note)
	}
}

// doubt asks whether something that the model cannot tell has the first of two values.
func (r *Run) doubt(name string, at source.Position, why string, among ...string) truth {
	r.simulator.doubts[name] = proof.Note{Position: at, Text: why}
	return r.Equal(expression.Unknown{Name: name, Type: expression.Text, Among: among, Doubt: true}, expression.String(among[0]))
}

// Explain says why the model cannot tell an unknown value, where there is more to say than its name.
func (s *Simulator) Explain(u expression.Unknown) (proof.Note, bool) {
	note, found := s.doubts[u.Name]
	return note, found
}
