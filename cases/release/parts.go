package release

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/shell"
	"github.com/proof-of-teeth/teeth/cases/release/simulation"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

// parts are the jobs that the cases' gates are made of. A workflow does not say
// which they are, so the operators are told.
type parts struct {
	fences, summaries, protected []*workflow.Job
	// guarded holds the jobs that are fences or come after one.
	guarded map[*workflow.Job]bool
}

func (j *judge) parts() parts {
	p := parts{guarded: map[*workflow.Job]bool{}}
	for _, b := range j.bound {
		fences, protected := b.roles[proof.Fence], b.roles[proof.Protected]
		green := workflow.Upstream(fences...)
		needed := workflow.Upstream(slices.Concat(b.roles[proof.Required], protected)...)
		for _, job := range fences {
			for caller := job.Workflow.Caller; caller != nil; caller = caller.Workflow.Caller {
				p.guarded[caller] = true
			}
		}
		for _, job := range b.graph.All() {
			fence := b.fenceOf(job) != nil
			p.guarded[job] = p.guarded[job] || fence || slices.ContainsFunc(job.Before(), func(need *workflow.Job) bool { return p.guarded[need] })
			switch {
			case fence:
				p.fences = append(p.fences, job)
			case slices.Contains(protected, job):
				p.protected = append(p.protected, job)
			case needed[job] && !green[job] && job.Watches() && (p.guarded[job] || !b.isGate) && !slices.Contains(protected, job.Workflow.Caller):
				p.summaries = append(p.summaries, job)
			}
		}
	}
	return p
}

var anyExpression = regexp.MustCompile(`(?s)\$\{\{.*?\}\}`)

// failingSteps returns the steps with which a summary fails because of results.
func failingSteps(job *workflow.Job) []*workflow.Step {
	earlier := func(path string) bool { return strings.HasPrefix(path, "steps") || strings.HasPrefix(path, "env") }
	exports := func(s *workflow.Step) bool { return strings.Contains(s.Node.Get("run").Text(), "GITHUB_ENV") }
	informed := job.If.Looks(workflow.Outcomes)
	var steps []*workflow.Step
	for i, step := range job.Steps {
		told := slices.ContainsFunc(job.Steps[:i], func(s *workflow.Step) bool { return s.Handed() || s.Guarded() }) &&
			(step.If.Looks(earlier) || step.Run.Looks(earlier) || step.Env.Looks(earlier) || slices.ContainsFunc(job.Steps[:i], exports))
		fails := simulation.FailsByDesign(step) ||
			step.Run != nil && shell.Parse(anyExpression.ReplaceAllString(step.Run.Source, shell.Placeholder), step.Shell).Fails
		if fails && (informed || told || step.Handed() || step.Guarded()) {
			steps = append(steps, step)
		}
	}
	return steps
}
