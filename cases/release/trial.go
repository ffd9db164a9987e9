package release

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/cases/release/settings"
	"github.com/proof-of-teeth/teeth/cases/release/simulation"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// trial is one case being judged against one variant.
type trial struct {
	*binding
	settings settings.Settings
	// workflows are all that the variant has.
	workflows []*workflow.Workflow
	thorough  bool

	simulators []*simulation.Simulator
	verdict    proof.Verdict
	reason     string
	causes     []proof.Note
	stories    []story
	// outcome is how the jobs of a scenario end.
	outcome map[string]proof.JobResult
	record  proof.Gate
}

// uncertain means that the model cannot tell. Its text says what to put under `given`.
type uncertain struct {
	text   string
	causes []proof.Note
}

func (u *uncertain) Error() string { return u.text }

func cannotTell(s *simulation.Simulator, u expression.Unknown, what string) error {
	why, causes := fmt.Sprintf("that depends on %s", u), []proof.Note(nil)
	if note, found := s.Explain(u); found {
		why, causes = note.Text, []proof.Note{{Position: note.Position, Text: "the model cannot tell this"}}
	}
	return &uncertain{fmt.Sprintf("cannot tell %s\n%s\nif you know, put %s under `given`", what, why, cure(u)), causes}
}

// explain turns a search that was cut short into advice.
func explain(err error) error {
	tooMany, ok := errors.AsType[*simulation.TooMany](err)
	if !ok {
		return err
	}
	var cures []string
	for _, u := range slices.Backward(tooMany.Unknown) {
		if c := cure(u); !slices.Contains(cures, c) && !strings.HasSuffix(u.Name, simulation.OutputsSet) {
			cures = append(cures, c)
		}
	}
	return &uncertain{fmt.Sprintf("%v in %d runs; put some of these under `given`: %s", err, simulation.MostRuns, strings.Join(cures, ", ")), nil}
}

func (t *trial) assume(at source.Position, text string) {
	if note := (proof.Note{Position: at, Text: text}); !slices.Contains(t.record.Assumptions, note) {
		t.record.Assumptions = append(t.record.Assumptions, note)
	}
}

func (t *trial) observation(c proof.Case, err error) proof.Observation {
	o := proof.Observation{Case: c.Name, Status: proof.Passed}
	if t.thorough && t.binding != nil {
		t.describe()
		o.Gate = &t.record
	}
	if err != nil {
		o.Status, o.Detail = proof.CaseError, err.Error()
		if u, ok := errors.AsType[*uncertain](err); ok {
			o.Causes = u.causes
		}
		return o
	}
	if t.verdict == proof.Leaks && len(t.stories) > 0 {
		t.describeLeaks()
	}
	if o.Observed = t.verdict; t.verdict != c.Expect {
		o.Status, o.Causes = proof.Failed, t.causes
		o.Detail = fmt.Sprintf("expected %s, observed %s: %s", c.Expect, t.verdict, t.reason)
	}
	return o
}

// describeLeaks keeps the shortest story of each job that is at fault, and tells the shortest of all.
func (t *trial) describeLeaks() {
	slices.SortStableFunc(t.stories, shorter)
	for _, s := range t.stories {
		if !slices.ContainsFunc(t.record.Leaks, func(l proof.Leak) bool { return l.Links[0].Job == s.Links[0].Job }) {
			t.record.Leaks = append(t.record.Leaks, s.Leak)
		}
	}
	first := t.stories[0]
	t.reason, t.causes = first.Story, nil
	if len(first.When) > 0 {
		t.reason += "\nwhen " + strings.Join(first.When, " and ")
	}
	for _, l := range first.Links {
		t.causes = append(t.causes, l.Note)
	}
	t.causes = append(t.causes, first.remarks...)
	if more := len(t.record.Leaks) - 1; more > 0 {
		t.causes = append(t.causes, proof.Note{Text: fmt.Sprintf("more faults get through, and the evidence has their stories: %d", more)})
	}
	if len(t.record.Unrequired) > 0 {
		t.causes = append(t.causes, proof.Note{Text: "nothing requires `" + strings.Join(t.record.Unrequired, "`, `") + "`"})
	}
}

// describe fills in the job graph, and what the verdict rests on.
func (t *trial) describe() {
	t.record.Workflow, t.record.Lints = t.graph.Name, t.graph.Lints
	needed := workflow.Upstream(slices.Concat(t.roles[proof.Required], t.roles[proof.Protected])...)
	for _, job := range t.graph.All() {
		t.record.Jobs = append(t.record.Jobs, t.node(job))
		if t.isGate && !needed[job] && (job.Workflow.Caller == nil || needed[job.Workflow.Caller]) {
			t.record.Unrequired = append(t.record.Unrequired, job.Path)
		}
		if job.Calls != nil {
			t.record.Lints = slices.Concat(t.record.Lints, job.Calls.Lints)
		}
		if fence := t.fenceOf(job); fence != nil && fence != job && job.If != nil {
			t.assume(decisive(job), fmt.Sprintf("%s may be skipped while another job of %s runs; name it in `fences` if it may not", job, fence))
		}
	}
	if others := slices.DeleteFunc(t.graph.Events(), func(event string) bool { return slices.Contains(t.record.Events, event) }); len(others) > 0 {
		t.assume(t.graph.Root.PositionOf(source.Keys("on")), "the workflow also starts on "+strings.Join(others, ", ")+", which this case does not judge")
	}
	t.noteNamesakes()
	for _, s := range t.simulators {
		t.record.Runs += s.Played
		for _, note := range s.Assumptions {
			t.assume(note.Position, note.Text)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.given.values)) {
		t.assume(t.body.Get("given").Position(), name+" is given")
	}
}

// noteNamesakes finds the jobs whose check a rule could not tell from a required one.
func (t *trial) noteNamesakes() {
	name := func(job *workflow.Job) string { return cmp.Or(job.Node.Get("name").Text(), job.ID) }
	for _, required := range t.roles[proof.Required] {
		for _, w := range t.workflows {
			for _, job := range w.Jobs {
				if job.Node != required.Node && name(job) == name(required) {
					t.assume(job.At(), fmt.Sprintf("this job also reports %q, and is assumed not to run on the same commit as %s", name(job), required))
				}
			}
		}
	}
}

func (t *trial) node(job *workflow.Job) proof.Job {
	node := proof.Job{ID: job.Path, Position: job.At(), Needs: paths(job.Needs), If: job.Node.Get("if").Text(), Result: t.outcome[job.Path]}
	if caller := job.Workflow.Caller; caller != nil {
		node.CalledBy = caller.Path
	}
	for _, role := range []proof.JobRole{proof.Fence, proof.Required, proof.Protected} {
		if slices.Contains(t.roles[role], job) {
			node.Roles = append(node.Roles, role)
		}
	}
	if len(t.simulators) > 0 {
		for _, check := range t.simulators[0].Usual([]*workflow.Job{job}) {
			if check.Job == job {
				node.Checks = append(node.Checks, check.Name)
			}
		}
	}
	return node
}
