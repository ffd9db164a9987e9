package release

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/cases/release/simulation"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// story is a leak, and what else helps to mend it.
type story struct {
	proof.Leak
	remarks []proof.Note
	// contrived marks a skip of a job that has no `if` yet, which is told only for want of a better story.
	contrived bool
}

func shorter(a, b story) int {
	last := map[bool]int{true: 1}
	return cmp.Or(last[a.contrived]-last[b.contrived], len(a.Links)-len(b.Links), len(a.When)-len(b.When))
}

func link(job *workflow.Job, at source.Position, format string, args ...any) proof.Link {
	return proof.Link{Job: job.Path, Note: proof.Note{Position: at, Text: fmt.Sprintf(format, args...)}}
}

func plainStory(event, ending string, links ...proof.Link) story {
	text := links[0].Text
	for _, l := range links[1:] {
		if strings.HasPrefix(l.Text, "but ") {
			text += ", " + l.Text
		} else {
			text += ", so " + l.Text
		}
	}
	return story{Leak: proof.Leak{Event: event, Story: text + ": " + ending, Links: links}}
}

// decisive is the line that decides whether a job runs.
func decisive(job *workflow.Job) source.Position {
	return cmp.Or(job.Node.Field("if").Key.Position(), job.Node.Field("needs").Key.Position(), job.At())
}

func result(r *simulation.Run, job *workflow.Job) proof.JobResult {
	var all []string
	for _, state := range r.States(job) {
		text, _ := r.Text(state.Result)
		all = append(all, text)
	}
	if all = slices.Compact(all); len(all) > 1 {
		return ""
	}
	return proof.JobResult(all[0])
}

// tell follows a leaking run from what went wrong, through a fence, to what got through.
func (t *trial) tell(r *simulation.Run, o occasion, merged bool) story {
	sure := func(test func(*simulation.State) expression.Truth) func(*workflow.Job) bool {
		return func(job *workflow.Job) bool { return r.Any([]*workflow.Job{job}, test) == expression.Yes }
	}
	isBroken := sure(broken)
	breached := func(job *workflow.Job) bool { return slices.Contains(t.roles[proof.Fence], job) && isBroken(job) }
	route := t.route(r.Fault.Job, breached)
	if route == nil {
		all := t.graph.All()
		route = t.route(all[slices.IndexFunc(all, func(job *workflow.Job) bool { return isBroken(job) && t.route(job, breached) != nil })], breached)
	}
	fence, exits, ending := route[len(route)-1], o.required, "the merge goes through"
	if !merged {
		exits, ending = slices.DeleteFunc(slices.Clone(o.protected), func(job *workflow.Job) bool { return !sure(runs)(job) }), "the release goes out"
	}
	onward := t.route(fence, func(job *workflow.Job) bool { return slices.Contains(exits, job) })
	if onward != nil {
		route = append(route, onward[1:]...)
	}
	links := []proof.Link{origin(r, route[0])}
	for i, job := range route[1:] {
		if last := i == len(route)-2 && onward != nil; last && !merged {
			links = append(links, link(job, decisive(job), "but %s runs", job))
		} else {
			links = append(links, consequence(r, job, last))
		}
	}
	switch exit := exits[0]; {
	case onward == nil:
		links = append(links, link(exit, cmp.Or(exit.Node.Field("needs").Key.Position(), exit.At()), "but %s does not need %s", exit, fence))
	case len(route) == 1 && result(r, fence) == proof.JobSkipped:
		links[0].Text += ", which satisfies a required check"
	}
	told := plainStory(o.event, ending, links...)
	told.contrived = r.Fault.Mishap == simulation.Skipped && r.Fault.Job.If == nil
	told.Results = t.certainResults(r)
	for _, answer := range r.Answers() {
		told.When = append(told.When, answer.String())
	}
	for _, job := range route {
		if job.If.Padded() {
			told.remarks = append(told.remarks, proof.Note{Position: decisive(job), Text: "this `if` has text outside ${{ }}, perhaps only a final newline, so it is always true"})
		}
	}
	return told
}

func (t *trial) certainResults(r *simulation.Run) map[string]proof.JobResult {
	results := map[string]proof.JobResult{}
	for _, job := range t.graph.All() {
		if ended := result(r, job); ended != "" {
			results[job.Path] = ended
		}
	}
	return results
}

// route is the shortest way down the graph from a job to one that passes the test, both included.
func (t *trial) route(from *workflow.Job, arrives func(*workflow.Job) bool) []*workflow.Job {
	if from == nil {
		return nil
	}
	seen, all := map[*workflow.Job]bool{from: true}, t.graph.All()
	for queue := [][]*workflow.Job{{from}}; len(queue) > 0; queue = queue[1:] {
		last := queue[0][len(queue[0])-1]
		if arrives(last) {
			return queue[0]
		}
		for _, job := range all {
			calls := job.Workflow.Caller == last && from.Workflow != job.Workflow
			if !seen[job] && (slices.Contains(job.Needs, last) || last.Workflow.Caller == job || calls) {
				seen[job], queue = true, append(queue, append(slices.Clip(queue[0]), job))
			}
		}
	}
	return nil
}

// origin tells what went wrong first.
func origin(r *simulation.Run, job *workflow.Job) proof.Link {
	fault, state := r.Fault, r.States(job)[0]
	if fault.Job != job {
		if state.Runs == expression.No {
			return link(job, decisive(job), "%s is skipped by its own `if`", job)
		}
		return consequence(r, job, false)
	}
	subject, at := job.String(), job.At()
	if fault.Step != nil {
		subject, at = fault.Step.String(), fault.Step.Node.Position()
	}
	if fault.Leg > 0 && fault.Leg <= len(state.Legs) {
		subject += fmt.Sprintf(" in %q", state.Legs[fault.Leg-1])
	}
	switch fault.Mishap {
	case simulation.Skipped:
		return link(job, cmp.Or(job.Node.Field("if").Key.Position(), at), "%s is skipped", subject)
	case simulation.TimesOut:
		return link(job, at, "%s is cancelled", subject)
	case simulation.Cancelled:
		return link(job, at, "the run is cancelled during %s", subject)
	case simulation.Fails:
	}
	if result(r, job) != proof.JobSuccess {
		return link(job, at, "%s fails", subject)
	}
	hiding := job.ContinueOnError
	if fault.Step != nil {
		hiding = cmp.Or(fault.Step.ContinueOnError, hiding)
	}
	if hiding != nil {
		at = cmp.Or(hiding.Node.Position(), at)
	}
	return link(job, at, "%s fails and `continue-on-error` makes that a success", subject)
}

func consequence(r *simulation.Run, job *workflow.Job, required bool) proof.Link {
	switch result(r, job) {
	case proof.JobSkipped:
		if required {
			return link(job, decisive(job), "%s is skipped, which satisfies a required check", job)
		}
		return link(job, decisive(job), "%s is skipped", job)
	case proof.JobFailure:
		return link(job, job.At(), "%s fails", job)
	case proof.JobCancelled:
		return link(job, job.At(), "%s is cancelled", job)
	case proof.JobSuccess:
		if job.Calls != nil && !slices.ContainsFunc(job.Calls.Jobs, func(inner *workflow.Job) bool { return result(r, inner) != proof.JobSkipped }) {
			return link(job, job.At(), "%s passes without running a job", job)
		}
		return link(job, job.At(), "%s passes", job)
	}
	return link(job, job.At(), "%s does not stop it", job)
}
