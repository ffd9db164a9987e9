package simulation

import (
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

// runner plays the steps of one leg.
type runner struct {
	*playing
	scope      *expression.Scope
	env, steps *expression.Object
	failed     truth
	// upset says whether anything has gone wrong that a step could react to.
	upset truth
	// exported means that something that was not interpreted may have set variables.
	exported bool
	// pending is what an earlier step waits for. It may set variables, so the later ones wait too.
	pending *expression.Question
}

// effect is what a step does if it runs.
type effect struct {
	fails truth
	// outputs is nil if they are not known. Then doubtful means that they may depend on results.
	outputs  *expression.Object
	doubtful bool
	env      *expression.Object
	// exports means that it may set other variables too.
	exports bool
}

func (p *playing) playSteps(l leg, mishap Mishap, outputs *expression.Object) (end ending) {
	r := &runner{playing: p, scope: p.scope(l.matrix), env: &expression.Object{}, steps: &expression.Object{}, upset: p.before.upset}
	r.env.Rest = r.undeclared
	outer := r.scope.Context
	r.scope.Context = func(name string) value {
		switch name {
		case "env":
			return r.env
		case "steps":
			return r.steps
		case "job":
			job := &expression.Object{Rest: func(key string) value { return expression.Unknown{Name: name}.Property(key) }}
			return job.Set("status", oneOf(option{proof.JobFailure, r.failed}))
		case "runner":
			return expression.Unknown{Name: strings.ToLower(p.Job.Path) + ".runner", Type: expression.Text}
		}
		return outer(name)
	}
	r.failed = r.declare(p.workflow.Env).Or(r.declare(p.Job.Env))
	for _, step := range p.Job.Steps {
		faulty := mishap != 0 && p.faulted() && p.Fault.Step == step
		ran, hidden := r.play(step, faulty)
		if !p.simulator.MayFail[step.Node] {
			end.broken = end.broken.Or(hidden)
		}
		if faulty {
			end.struck = ran
		}
	}
	values, err := p.Job.Outputs.Evaluate(r.scope)
	p.assign(outputs, values, true)
	end.failed = r.failed.Or(expression.Known(err != nil))
	end.broken = end.broken.Or(end.failed)
	return end
}

// declare adds variables, and returns whether an expression among them is at fault.
func (r *runner) declare(env *workflow.Tree) truth {
	values, err := env.Evaluate(r.scope)
	r.assign(r.env, values, false)
	return expression.Known(err != nil)
}

func (r *runner) undeclared(name string) value {
	if !r.exported {
		return expression.Null{}
	}
	return expression.Unknown{Name: strings.ToLower(r.Job.Path + ".env." + name), Type: expression.Text, Doubt: !r.simulator.Green[r.Job]}
}

// play returns whether the step ran, and whether `continue-on-error` hid its failure.
func (r *runner) play(step *workflow.Step, faulty bool) (runs, hidden truth) {
	// To a step, the status functions speak of the steps before it, and never of other jobs.
	r.scope.Success, r.scope.Failure = r.failed.Not(), r.failed
	shared, invalid := r.env, no
	if step.Env != nil {
		r.env = shared.Clone()
		invalid = r.declare(step.Env)
	}
	runs, breaks := r.scope.Condition(step.If)
	var e effect
	switch {
	case r.pending != nil:
		runs, breaks, invalid, e = truth{Question: r.pending}, no, no, r.waiting(r.pending)
	case runs == no:
		e.outputs = &expression.Object{}
	case faulty:
		e = effect{fails: yes, doubtful: true, exports: true}
	case step.Run != nil:
		e = r.script(step)
	default:
		e = r.action(step)
	}
	fails, tolerant := runs.And(e.fails.Or(invalid)), no
	if fails != no {
		v, _ := step.ContinueOnError.Evaluate(r.scope)
		tolerant = r.Truthy(v)
	}
	counted := fails.And(tolerant.Not()).Or(breaks)
	if counted == yes && r.Failing == nil {
		r.Failing = step
	}
	r.failed, r.upset, r.env = r.failed.Or(counted), r.upset.Or(fails), shared
	r.record(step, e, runs, fails.Or(breaks), counted)
	return runs, fails.And(tolerant)
}

// record makes what a step did visible to those after it.
func (r *runner) record(step *workflow.Step, e effect, runs, fails, counted truth) {
	r.exported = r.exported || e.exports
	if script := step.Node.Get("run").Text(); e.exports && strings.Contains(script, "GITHUB_ENV") {
		e.env = &expression.Object{}
		for _, name := range r.env.Keys() {
			if strings.Contains(script, name+"=") || strings.Contains(script, name+"<<") {
				e.env.Set(name, r.undeclared(name))
			}
		}
	}
	if e.env != nil {
		for _, name := range e.env.Keys() {
			r.env.Set(name, runs.Pick(e.env.Get(name), r.env.Get(name)))
		}
	}
	if step.ID == "" {
		return
	}
	unknown := expression.Unknown{Name: step.Path() + ".outputs", Type: expression.Text, Doubt: e.doubtful}
	outputs := &expression.Object{Rest: func(key string) value {
		v := value(unknown.Property(key))
		if e.outputs != nil && r.Given[unknown.Property(key).Name] == nil {
			v = e.outputs.Get(key)
		}
		return runs.Pick(v, expression.Null{})
	}}
	if e.outputs != nil {
		for _, key := range e.outputs.Keys() {
			outputs.Set(key, outputs.Rest(key))
		}
	}
	skipped := option{proof.JobSkipped, runs.Not().And(fails.Not())}
	r.steps.Set(step.ID, new(expression.Object).Set("outputs", outputs).
		Set("outcome", oneOf(option{proof.JobFailure, fails}, skipped)).Set("conclusion", oneOf(option{proof.JobFailure, counted}, skipped)))
}

// unread is the effect of a step that is taken to succeed.
func (r *runner) unread(step *workflow.Step) effect {
	return effect{exports: true, doubtful: step.Handed() || r.Job.Watches() && !r.simulator.Green[r.Job]}
}

// unsure is the effect of a step that may react to what has gone wrong, in a way that the model cannot tell.
func (r *runner) unsure(step *workflow.Step, why string) effect {
	e := effect{exports: true, doubtful: true}
	r.simulator.assume(step.Node.Position(), step.String()+" is assumed to succeed while nothing has gone wrong")
	if r.upset != no {
		e.fails = r.upset.And(r.doubt(step.Path()+".outcome", step.Node.Position(), step.String()+" cannot be judged: "+why, "failure", "success"))
	}
	return e
}

// waiting is the effect of a step that cannot be played until a question is answered.
func (r *runner) waiting(q *expression.Question) effect {
	r.pending = q
	return effect{fails: truth{Question: q}, outputs: &expression.Object{Rest: func(string) value { return expression.Open{Question: q} }}}
}
