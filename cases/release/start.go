package release

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

var releasing = regexp.MustCompile(`(?i)release|deploy|publish`)

// start guesses each workflow's gate from its graph. It always expects the gate to hold: a leak is not to be written down as wanted.
func start(policies []*source.Node) (begun cases.Start) {
	for _, policy := range policies {
		if !workflow.Is(policy) {
			continue
		}
		var fences, required, protects []any
		jobs := policy.Get("jobs")
		for _, job := range jobs.Entries() {
			switch id := job.Key.Text(); {
			case len(needs(job.Value)) > 0 && (job.Value.Get("environment") != nil || releasing.MatchString(id)):
				protects = append(protects, id)
			case summarizes(job.Value):
				required = append(required, id)
			default:
				fences = append(fences, id)
			}
		}
		// What comes after a summary or a release is no fence, and without either, each job is a required check itself.
		fences = slices.DeleteFunc(fences, func(id any) bool {
			return follows(jobs, id.(string), slices.Concat(required, protects), len(jobs.Fields))
		})
		if len(required)+len(protects) == 0 {
			required = fences
		}
		if len(fences) > 0 {
			gate := cases.Row("workflow", policy.Label(), "fences", fences, "required", orNil(required), "protects", orNil(protects), "maySkip", orNil(conditional(jobs, fences)))
			begun.Rows = append(begun.Rows, cases.Row("name", "no fence of "+policy.Label()+" can be passed by", "gate", gate, "expect", string(proof.Holds)))
		}
	}
	return begun
}

func needs(job *source.Node) []string {
	if one := job.Get("needs").Text(); one != "" {
		return []string{one}
	}
	return job.Get("needs").Texts()
}

// summarizes reports whether a job is there to pass judgement on those that it needs.
func summarizes(job *source.Node) bool {
	text := job.Compact()
	return len(needs(job)) > 0 && job.Get("uses") == nil && !strings.Contains(text, "actions/checkout") &&
		(strings.Contains(text, ".result") || strings.Contains(text, "(needs)") || len(needs(job)) > 1 && len(job.Get("steps").Elements()) == 1)
}

// follows reports whether a job needs one of the others, however indirectly. The depth bounds a cycle.
func follows(jobs *source.Node, id string, others []any, depth int) bool {
	return depth > 0 && slices.ContainsFunc(needs(jobs.Get(id)), func(needed string) bool {
		return slices.Contains(others, any(needed)) || follows(jobs, needed, others, depth-1)
	})
}

func conditional(jobs *source.Node, ids []any) []any {
	return slices.DeleteFunc(slices.Clone(ids), func(id any) bool { return jobs.Get(id.(string), "if") == nil })
}

func orNil(ids []any) any {
	if len(ids) == 0 {
		return nil
	}
	return ids
}
