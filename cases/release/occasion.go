package release

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/cases/release/simulation"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// occasion is one event, and what must not get through on it.
type occasion struct {
	event               string
	required, protected []*workflow.Job
	// refs are those that start the workflow.
	refs []string
}

func (b *binding) occasions() []occasion {
	merge := occasion{event: cmp.Or(b.given.event, "pull_request"), required: b.roles[proof.Required]}
	release := occasion{event: cmp.Or(b.given.event, "push"), protected: b.roles[proof.Protected]}
	switch {
	case b.Expect == proof.Matches, b.isGate && len(b.required) == 0:
		return []occasion{release}
	case len(b.protects) == 0, b.given.event != "":
		merge.protected = release.protected
		return []occasion{merge}
	}
	return []occasion{merge, release}
}

// defaultBranch is the repository's if the settings name it, else the likeliest that the workflow allows.
func (t *trial) defaultBranch() string {
	if branch := t.settings.DefaultBranch(); branch != "" {
		return branch
	}
	for _, event := range []string{"pull_request", "push"} {
		if filter, _ := t.graph.Filter(event, "branches"); filter != nil && !t.graph.AdmitsRef(event, workflow.Heads+"main") &&
			t.graph.AdmitsRef(event, workflow.Heads+"master") {
			return "master"
		}
	}
	return "main"
}

// trigger sets the occasion's refs. If the workflow does not start, it says why.
func (t *trial) trigger(o *occasion) (silent *proof.Note, err error) {
	w, usual := t.graph, workflow.Heads+t.defaultBranch()
	t.record.Events = append(t.record.Events, o.event)
	not := func(format string, args ...any) *proof.Note {
		return &proof.Note{Position: w.Root.PositionOf(source.Keys("on")), Text: w.Name + " does not start " + fmt.Sprintf(format, args...)}
	}
	if !w.On(o.event) {
		if t.given.event == "" && t.thorough {
			return nil, &uncertain{fmt.Sprintf("%s; put the event under `given`, as in `given: {event: %s}`", not("on %s", o.event).Text, w.Events()[0]), nil}
		}
		return not("on %s", o.event), nil
	}
	pull := simulation.IsPullRequest(o.event)
	o.refs = w.Refs(o.event, t.defaultBranch())
	switch ref := t.given.ref; {
	case strings.HasPrefix(ref, workflow.Heads), strings.HasPrefix(ref, workflow.Tags) && !pull:
		o.refs = []string{ref}
	case pull && len(o.refs) > 0 && t.settings.DefaultBranch() == "":
		o.refs = o.refs[:1]
	case o.event == "release":
		o.refs = slices.DeleteFunc(o.refs, func(ref string) bool { return !strings.HasPrefix(ref, workflow.Tags) })
	case pull, !slices.Contains([]string{"push", "create", "workflow_dispatch", "workflow_call"}, o.event):
		o.refs = []string{usual}
	}
	switch {
	case len(o.refs) == 0:
		return nil, &uncertain{fmt.Sprintf("no ref was found that passes the filters of %s; put one under `given`, as in `given: {ref: %s}`", o.event, usual), nil}
	case o.event != "workflow_run" && !w.AdmitsRef(o.event, o.refs[0]):
		return not("on %s for %s", o.event, o.refs[0]), nil
	case pull && t.given.ref == "":
		t.assume(source.Position{}, "the pull request is assumed to be for "+strings.TrimPrefix(o.refs[0], workflow.Heads))
	}
	// GitHub does not look at paths when a tag is pushed.
	if filter, _ := w.Filter(o.event, "paths"); filter != nil && !strings.HasPrefix(o.refs[0], workflow.Tags) {
		if t.given.paths == nil {
			t.assume(filter.Position(), "the change is assumed to pass the path filter of "+o.event+"; any other leaves a required check pending")
		} else if !w.AdmitsPaths(o.event, t.given.paths) {
			return not("for a change to %s", strings.Join(t.given.paths, ", ")), nil
		}
	}
	return nil, nil
}

var namesRepository = regexp.MustCompile(`github\.(repository(?:_owner)?) *== *'([^']+)'`)

// known is what the case gives, and the repository's name: from the settings, or else the only one that the workflow asks for.
func (t *trial) known() map[string]expression.Value {
	known := map[string]expression.Value{}
	names := map[string][]string{}
	t.graph.Root.Walk(func(_ source.Path, n *source.Node) {
		for _, match := range namesRepository.FindAllStringSubmatch(n.Text(), -1) {
			names["github."+match[1]] = append(names["github."+match[1]], match[2])
		}
	})
	name := cmp.Or(t.fetch, t.settings.Name())
	if owner, _, found := strings.Cut(name, "/"); found {
		known["github.repository"], known["github.repository_owner"] = expression.String(name), expression.String(owner)
	}
	for _, key := range slices.Sorted(maps.Keys(names)) {
		if values := slices.Compact(names[key]); len(values) == 1 && known[key] == nil && t.given.values[key] == nil {
			known[key] = expression.String(values[0])
			t.assume(source.Position{}, key+" is assumed to be "+values[0])
		}
	}
	maps.Copy(known, t.given.values)
	return known
}

func (t *trial) simulator(o occasion) *simulation.Simulator {
	s := &simulation.Simulator{
		Workflow: t.graph, Event: o.event, Refs: o.refs, Given: t.known(), Green: workflow.Upstream(t.roles[proof.Fence]...),
		MaySkip: map[*workflow.Job]bool{}, MayFail: map[*source.Node]bool{}, Forced: map[*workflow.Job]proof.JobResult{},
	}
	for _, job := range t.jobs(t.maySkip) {
		s.MaySkip[job] = true
	}
	for _, name := range t.mayFail {
		found, _ := t.tolerated(name.Text())
		for _, n := range found {
			s.MayFail[n] = true
		}
	}
	for _, f := range t.results {
		s.Forced[t.graph.Job(f.Key.Text())] = proof.JobResult(f.Value.Text())
	}
	t.simulators = append(t.simulators, s)
	return s
}
