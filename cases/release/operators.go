package release

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

func (j *judge) Mutants(level proof.Level) []mutants.Mutant {
	p := j.parts()
	operator := func(name string, level proof.Level, find func(*workflow.Job) []mutants.Change, jobs ...[]*workflow.Job) mutants.Operator {
		return mutants.Operator{Name: name, Level: level, Engine: "GitHub Actions", Find: each(slices.Concat(jobs...), find)}
	}
	return mutants.Generate([]mutants.Operator{
		operator("remove-failing-step", proof.Rule, removeFailingSteps, p.summaries),
		operator("remove-needs", proof.Rule, p.removeNeeds, p.protected),
		operator("drop-need", proof.Fine, p.dropNeeds, p.summaries, p.protected),
		operator("drop-always", proof.Fine, dropAlways, p.summaries),
		operator("add-always", proof.Fine, addAlways, p.protected),
		operator("uncount-result", proof.Fine, uncountResults, p.summaries),
		operator("continue-on-error", proof.Fine, p.continueOnError, p.fences, p.summaries),
		operator("exit-zero", proof.Fine, exitZero, p.summaries),
	}, level, j.suite.Policies)
}

func (*judge) Hint(m mutants.Mutant) string {
	switch m.Operator.Name {
	case "drop-need":
		return "that job is covered through another, or no case names it as a fence"
	case "remove-failing-step", "exit-zero", "uncount-result":
		return "no case depends on it: write a `gate` that expects `holds` and has the jobs that it looks at as `fences`"
	}
	return ""
}

// each applies find to those of the jobs that are written in a policy, once each.
func each(jobs []*workflow.Job, find func(*workflow.Job) []mutants.Change) func(*source.Node) []mutants.Change {
	return func(policy *source.Node) (changes []mutants.Change) {
		seen := map[string]bool{}
		for _, job := range jobs {
			if job.Workflow.Root != policy || seen[job.ID] {
				continue
			}
			seen[job.ID] = true
			for _, change := range find(job) {
				change.Identity = job.ID + " " + change.Identity
				changes = append(changes, change)
			}
		}
		return changes
	}
}

func jobPath(job *workflow.Job, keys ...string) source.Path {
	return source.Keys("jobs", job.ID).Key(keys...)
}

func stepPath(step *workflow.Step, keys ...string) source.Path {
	return jobPath(step.Job, "steps").Index(step.Index).Key(keys...)
}

func set(at source.Path, value any) source.Edit {
	return source.Edit{Path: at, Value: source.FromValue(value)}
}

func change(at source.Path, identity, description string, edits ...source.Edit) mutants.Change {
	return mutants.Change{Path: at, Identity: identity, Description: description, Edits: edits}
}

// removeFailingSteps leaves a step that does nothing, since a job must have one.
func removeFailingSteps(job *workflow.Job) (changes []mutants.Change) {
	for _, step := range failingSteps(job) {
		changes = append(changes, change(stepPath(step), mutants.Fingerprint(step.Node), step.String()+" can be deleted",
			set(stepPath(step), map[string]any{"run": "exit 0"})))
	}
	return changes
}

func (p parts) removeNeeds(job *workflow.Job) []mutants.Change {
	if !slices.ContainsFunc(job.Needs, func(need *workflow.Job) bool { return p.guarded[need] }) {
		return nil
	}
	at := jobPath(job, "needs")
	return []mutants.Change{change(at, "", "the `needs` of "+job.String()+" can be deleted", source.Edit{Path: at})}
}

func (p parts) dropNeeds(job *workflow.Job) (changes []mutants.Change) {
	needs := workflow.Words(job.Node.Get("needs"))
	for i, id := range needs {
		need, at := job.Workflow.Job(id.Text()), jobPath(job, "needs").Index(i)
		if len(needs) == 1 {
			at = jobPath(job, "needs")
		}
		// Without its only need, a protected job is the rule mutant.
		if p.guarded[need] && (len(needs) > 1 || !slices.Contains(p.protected, job)) {
			changes = append(changes, change(at, need.ID, fmt.Sprintf("%s can be dropped from the `needs` of %s", need, job), source.Edit{Path: at}))
		}
	}
	return changes
}

var (
	alwaysCall = regexp.MustCompile(`(?i)\balways\(\s*\)`)
	exitCall   = regexp.MustCompile(`\bexit[ \t]+[1-9]\d*`)
)

// bare is an `if` without its ${{ }}.
func bare(condition *source.Node) string {
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(condition.Text()), "${{"), "}}"))
}

func dropAlways(job *workflow.Job) []mutants.Change {
	at, condition := jobPath(job, "if"), job.Node.Get("if")
	if !alwaysCall.MatchString(condition.Text()) {
		return nil
	}
	edit := set(at, alwaysCall.ReplaceAllString(condition.Text(), "success()"))
	if alwaysCall.ReplaceAllString(bare(condition), "") == "" {
		edit.Value = nil
	}
	return []mutants.Change{change(at, "", "`always()` can be dropped from "+job.String(), edit)}
}

func addAlways(job *workflow.Job) []mutants.Change {
	at, condition := jobPath(job), "always()"
	switch {
	case job.If.CallsStatus(), job.If.Padded(), len(job.Needs) == 0:
		return nil
	case job.If != nil:
		at, condition = jobPath(job, "if"), "always() && ("+bare(job.Node.Get("if"))+")"
	}
	return []mutants.Change{change(at, "", "`always()` can be added to "+job.String(), set(jobPath(job, "if"), condition))}
}

// uncountResults takes the test for a result out of a step's `if`. Where it is
// made in another way, the step is skipped whenever a job has that result.
func uncountResults(job *workflow.Job) (changes []mutants.Change) {
	steps := failingSteps(job)
	if len(steps) == 0 || len(job.Needs) == 0 {
		return nil
	}
	for _, result := range []proof.JobResult{proof.JobFailure, proof.JobCancelled, proof.JobSkipped} {
		test := fmt.Sprintf("contains(needs.*.result, '%s')", result)
		var edits []source.Edit
		for _, step := range steps {
			condition := bare(step.Node.Get("if"))
			switch {
			case step.If == nil, step.If.Padded():
				condition = "${{ !" + test + " }}"
			case strings.Contains(condition, test) && !strings.Contains(condition, "!"):
				condition = strings.ReplaceAll(condition, test, "false")
			default:
				condition = "(" + condition + ") && !" + test
			}
			edits = append(edits, set(stepPath(step, "if"), condition))
		}
		changes = append(changes, change(stepPath(steps[0]), string(result), fmt.Sprintf("%s can stop counting `%s`", job, result), edits...))
	}
	return changes
}

func (p parts) continueOnError(job *workflow.Job) (changes []mutants.Change) {
	const key = "continue-on-error"
	steps := failingSteps(job)
	if slices.Contains(p.fences, job) {
		// One step stands for the fence's others: the last that has no condition.
		steps = slices.DeleteFunc(slices.Clone(job.Steps), func(step *workflow.Step) bool { return step.If != nil || step.ContinueOnError != nil })
		if steps = steps[max(0, len(steps)-1):]; job.Uses == "" && job.ContinueOnError == nil {
			changes = append(changes, change(jobPath(job), "", "`continue-on-error` can be added to "+job.String(), set(jobPath(job, key), true)))
		}
	}
	for _, step := range steps {
		if step.ContinueOnError == nil {
			changes = append(changes, change(stepPath(step), mutants.Fingerprint(step.Node), "`continue-on-error` can be added to "+step.String(), set(stepPath(step, key), true)))
		}
	}
	return changes
}

func exitZero(job *workflow.Job) (changes []mutants.Change) {
	for _, step := range failingSteps(job) {
		script := step.Node.Get("run").Text()
		for _, found := range exitCall.FindAllStringIndex(script, -1) {
			line := script[strings.LastIndexByte(script[:found[0]], '\n')+1 : found[1]]
			if !strings.HasPrefix(strings.TrimSpace(line), "#") {
				changes = append(changes, change(stepPath(step, "run"), step.Node.Get("if").Text()+strings.TrimSpace(line),
					fmt.Sprintf("`%s` in %s can be made `exit 0`", script[found[0]:found[1]], step.Job),
					set(stepPath(step, "run"), script[:found[0]]+"exit 0"+script[found[1]:])))
			}
		}
	}
	return changes
}
