package simulation

import (
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
)

// IsPullRequest reports whether the event's branch filter applies to a base branch.
func IsPullRequest(event string) bool {
	return strings.HasPrefix(event, "pull_request") || event == "merge_group"
}

// context gives the contexts that are the same throughout a workflow.
func (f *frame) context(name string) value {
	switch name {
	case "github":
		return &expression.Object{Rest: f.github}
	case "inputs":
		return f.inputs
	case "vars", "secrets":
		return expression.Unknown{Name: name, Type: expression.Text, Doubt: true}
	}
	return expression.Unknown{Name: name}
}

// scope is what the job's own keys can see.
func (p *playing) scope(matrix value) *expression.Scope {
	return &expression.Scope{Facts: p.Facts, Success: yes, Context: func(name string) value {
		switch {
		case name == "needs":
			if p.needs == nil {
				p.needs = &expression.Object{}
				for _, need := range p.Job.Needs {
					p.needs.Set(need.ID, p.frame.jobs[need.Index].context())
				}
			}
			return p.needs
		case name == "matrix" && matrix == nil:
			return expression.Null{}
		case name == "matrix":
			return matrix
		}
		return p.frame.context(name)
	}}
}

// context is the job's entry in `needs`.
func (s *State) context() value {
	if s.entry == nil {
		s.entry = new(expression.Object).Set("result", s.Result).Set("outputs", s.outputs)
	}
	return s.entry
}

// fixed are the properties of `github` that are the same in every run of a repository.
var fixed = map[string]bool{"repository": true, "repository_owner": true, "repository_id": true, "server_url": true, "workflow": true}

func (r *Run) github(key string) value {
	key = strings.ToLower(key)
	event := r.simulator.Event
	if given := r.Given["github."+key]; given != nil {
		return given
	}
	switch {
	case key == "event_name":
		return expression.String(event)
	case key == "event":
		return &expression.Object{Rest: r.payload}
	case key == "ref", key == "ref_name", key == "ref_type":
		return r.ref(func(ref string) string { return describeRef(event, ref, key) })
	case key == "base_ref" && strings.HasPrefix(event, "pull_request"):
		return r.ref(shortName)
	case key == "base_ref", key == "head_ref" && !strings.HasPrefix(event, "pull_request"):
		return expression.String("")
	case key == "ref_protected":
		return expression.Unknown{Name: "github"}.Property(key)
	}
	return expression.Unknown{Name: "github." + key, Type: expression.Text, Doubt: fixed[key]}
}

func shortName(ref string) string {
	return strings.TrimPrefix(strings.TrimPrefix(ref, workflow.Heads), workflow.Tags)
}

func describeRef(event, ref, key string) string {
	name := shortName(ref)
	switch event {
	case "pull_request", "pull_request_review", "pull_request_review_comment":
		ref, name = "refs/pull/1/merge", "1/merge"
	case "merge_group":
		name = "gh-readonly-queue/" + name + "/pr-1"
		ref = workflow.Heads + name
	}
	switch {
	case key == "ref":
		return ref
	case key == "ref_name":
		return name
	case strings.HasPrefix(ref, workflow.Tags):
		return "tag"
	}
	return "branch"
}

// ref is a part of the event's ref, which is settled only if the refs differ in that part.
func (r *Run) ref(part func(ref string) string) value {
	refs, same := r.simulator.Refs, true
	for _, ref := range refs {
		same = same && part(ref) == part(refs[0])
	}
	if same {
		return expression.String(part(refs[0]))
	}
	settled := r.Settle(expression.Unknown{Name: RefName, Type: expression.Text, Among: refs}, nil)
	if ref, known := settled.(expression.String); known {
		return expression.String(part(string(ref)))
	}
	return settled
}

// RefName is the name of the unknown value that is the event's ref.
const RefName = "the ref"

// payload is a field of github.event. Those of another event are absent.
func (r *Run) payload(key string) value {
	event := r.simulator.Event
	switch key = strings.ToLower(key); key {
	case "ref":
		if event == "push" {
			return r.github("ref")
		}
	case "pull_request", "number":
		if !strings.HasPrefix(event, "pull_request") {
			return expression.Null{}
		}
	case "head_commit", "commits":
		if event != "push" {
			return expression.Null{}
		}
	case "merge_group", "release", "workflow_run", "schedule":
		if event != key {
			return expression.Null{}
		}
	case "inputs":
		if event != "workflow_dispatch" {
			return expression.Null{}
		}
		texts := &expression.Object{}
		(&frame{Run: r}).assign(texts, r.simulator.inputs(), false)
		return texts
	}
	return expression.Unknown{Name: "github.event." + key}
}

// inputs are those with which a person or another repository starts the workflow.
func (s *Simulator) inputs() value {
	inputs := &expression.Object{}
	for _, f := range s.Workflow.Root.Get("on", s.Event, "inputs").Entries() {
		u := expression.Unknown{Name: "inputs." + strings.ToLower(f.Key.Text()), Among: f.Value.Get("options").Texts()}
		if f.Value.Get("type").Text() == "boolean" {
			u.Type = expression.Boolean
		}
		inputs.Set(f.Key.Text(), u)
	}
	return inputs
}

var zeroInputs = map[string]value{"boolean": expression.Bool(false), "number": expression.Number(0), "string": expression.String("")}

// callInputs are those of the workflow that the job calls.
func (p *playing) callInputs(scope *expression.Scope) (inputs *expression.Object, invalid truth) {
	inputs = &expression.Object{}
	for _, f := range p.Job.Calls.Root.Get("on", "workflow_call", "inputs").Entries() {
		inputs.Set(f.Key.Text(), zeroInputs[f.Value.Get("type").Text()])
	}
	for _, tree := range []*workflow.Tree{p.Job.Calls.Defaults, p.Job.With} {
		v, err := tree.Evaluate(scope)
		invalid = invalid.Or(expression.Known(err != nil))
		if object, given := v.(*expression.Object); given {
			for _, key := range object.Keys() {
				inputs.Set(key, object.Get(key))
			}
		}
	}
	return inputs, invalid
}
