package simulation

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

// The actions that are played.
const (
	AllsGreen    = "re-actors/alls-green"
	githubScript = "actions/github-script"
	pathsFilter  = "dorny/paths-filter"
)

var (
	// messenger matches actions that pass results on to people, and decide nothing.
	messenger = regexp.MustCompile(`slack|discord|teams|telegram|mattermost|notif|comment|mail|upload-artifact`)
	// onlyFails matches a script that does nothing but fail.
	onlyFails = regexp.MustCompile(`^\s*(core\.setFailed|throw new Error)\([^\n;]*\);?\s*$`)
	mayFail   = regexp.MustCompile(`setFailed|\bthrow\b|process\.exit`)
)

// FailsByDesign reports whether the step is an action that is there to fail the job.
func FailsByDesign(step *workflow.Step) bool {
	return step.Action == AllsGreen || step.Action == githubScript && mayFail.MatchString(step.Node.Get("with", "script").Text())
}

func (r *runner) action(step *workflow.Step) effect {
	with, err := step.With.Evaluate(r.scope)
	inputs, given := with.(*expression.Object)
	if !given {
		inputs = &expression.Object{}
	}
	switch {
	case err != nil:
		return effect{fails: yes}
	case step.Action == AllsGreen:
		return r.allsGreen(step, inputs)
	case step.Action == githubScript && onlyFails.MatchString(step.Node.Get("with", "script").Text()):
		return effect{fails: r.unlessGreen(), outputs: &expression.Object{}}
	case FailsByDesign(step) && (r.Job.Watches() || step.Handed() || step.Guarded()):
		return r.unsure(step, "it is written in JavaScript")
	case step.Handed() && !messenger.MatchString(step.Action) && step.Action != githubScript:
		return r.unsure(step, "it hands results to "+step.Action+", whose code is not read")
	}
	r.simulator.assume(step.Node.Position(), step.Node.Get("uses").Text()+" is assumed to succeed")
	e := r.unread(step)
	e.exports = step.Action != "actions/checkout"
	if step.Action == pathsFilter {
		e.outputs = &expression.Object{Rest: func(key string) value {
			u := expression.Unknown{Name: step.Path() + ".outputs", Type: expression.Text}.Property(key)
			if key != "changes" && !strings.HasSuffix(key, "_count") && !strings.HasSuffix(key, "_files") {
				u.Among = []string{"true", "false"}
			}
			return u
		}}
	}
	return e
}

// unlessGreen is whether a step that fails is let to: a green job passes while nothing has gone wrong.
func (r *runner) unlessGreen() truth {
	return expression.Known(!r.simulator.Green[r.Job]).Or(r.upset)
}

// allsGreen passes if each job succeeded, is allowed to fail, or is skipped and allowed to be.
func (r *runner) allsGreen(step *workflow.Step, inputs *expression.Object) effect {
	tree, serialized := inputs.Get("jobs").(expression.JSON)
	var texts [3]string
	for i, name := range []string{"allowed-failures", "allowed-skips", "jobs"} {
		if name == "jobs" && serialized {
			continue
		}
		// Of toJSON(needs) only the keys count here, whatever the results are.
		if list, ok := inputs.Get(name).(expression.JSON); ok {
			if all, ok := list.Of.(*expression.Object); ok {
				texts[i] = strings.Join(all.Keys(), ",")
				continue
			}
		}
		var open *expression.Question
		vague := false
		texts[i] = r.Render(inputs.Get(name), func(v value, inJSON bool) string {
			if u, unknown := v.(expression.Unknown); unknown && u.Among != nil {
				v = r.Settle(u, nil)
			}
			if waiting, ok := v.(expression.Open); ok {
				open = waiting.Question
			}
			vague = vague || !inJSON
			return ""
		})
		if open != nil {
			return r.waiting(open)
		}
		if vague {
			return r.unsure(step, "its `"+name+"` is not known")
		}
	}
	if !serialized {
		tree.Of, _ = expression.Decode(texts[2])
	}
	jobs, valid := tree.Of.(*expression.Object)
	if !valid || len(jobs.Keys()) == 0 {
		return effect{fails: yes}
	}
	mayFail, maySkip, green := r.jobList(texts[0]), r.jobList(texts[1]), yes
	for _, id := range jobs.Keys() {
		job, valid := jobs.Get(id).(*expression.Object)
		if !valid {
			return effect{fails: yes}
		}
		if !slices.Contains(mayFail, id) {
			// Spelled as what it must not be, so that "success or skipped" needs no answer.
			for _, bad := range []proof.JobResult{proof.JobFailure, proof.JobCancelled, proof.JobSkipped} {
				if bad != proof.JobSkipped || !slices.Contains(maySkip, id) {
					green = green.And(r.Equal(job.Get("result"), expression.String(bad)).Not())
				}
			}
		}
	}
	text := func(yes, no string) value { return green.Pick(expression.String(yes), expression.String(no)) }
	return effect{fails: green.Not(), outputs: new(expression.Object).
		Set("result", text("success", "failure")).Set("success", text("true", "false")).Set("failure", text("false", "true"))}
}

// jobList reads ids as JSON or with commas between them.
func (r *runner) jobList(text string) (ids []string) {
	switch decoded, _ := expression.Decode(text); decoded := decoded.(type) {
	case *expression.Object:
		return decoded.Keys()
	case *expression.Array:
		for _, item := range decoded.Items {
			id, _ := r.Text(item)
			ids = append(ids, id)
		}
		return ids
	}
	for id := range strings.SplitSeq(text, ",") {
		ids = append(ids, strings.TrimSpace(id))
	}
	return ids
}
