package release

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/cases/release/settings"
	"github.com/proof-of-teeth/teeth/cases/release/simulation"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// demands is what the settings ask of a merge into one branch.
type demands struct {
	branch   string
	required []settings.Requirement
	remarks  []proof.Note
}

// demands returns nil, and says so, if no settings were read.
func (t *trial) demands(o occasion) *demands {
	if !t.settings.KnowsRules {
		for _, job := range o.required {
			t.assume(job.At(), fmt.Sprintf("%s is assumed to be required: no branch protection or ruleset was read", job))
			if job.Matrix != nil || job.Uses != "" {
				t.assume(job.At(), fmt.Sprintf("each check of %s is assumed to be required under its full name, so skipping the job leaves those pending", job))
			}
		}
		return nil
	}
	d := &demands{branch: t.defaultBranch()}
	if branch, isBranch := strings.CutPrefix(o.refs[0], workflow.Heads); isBranch && len(o.refs) == 1 {
		d.branch = branch
	}
	d.required, d.remarks = t.settings.Required(d.branch, t.defaultBranch())
	for _, r := range d.required {
		t.record.Settings = append(t.record.Settings, proof.Note{Position: r.At, Text: fmt.Sprintf("%s requires %q for %s", r.By, r.Check, d.branch)})
	}
	t.record.Settings = append(t.record.Settings, d.remarks...)
	return d
}

func (d *demands) names() (names []string) {
	for _, r := range d.required {
		names = append(names, r.Check)
	}
	return names
}

func (d *demands) lists(check simulation.Check) (bool, error) {
	if !check.Vague {
		return slices.Contains(d.names(), check.Name), nil
	}
	return false, &uncertain{
		fmt.Sprintf("cannot tell the name of the check of %s; put what the name is made of under `given`, or require a job whose name is fixed", check.Job),
		[]proof.Note{{Position: check.Job.At(), Text: "its name is " + check.Name}},
	}
}

// judgeRequired finds the required jobs that the settings do not require under their real names.
func (t *trial) judgeRequired(s *simulation.Simulator, o occasion) (doubt error) {
	if len(o.required) == 0 {
		return nil
	}
	d := t.demands(o)
	if d == nil {
		return nil
	}
	for _, check := range s.Usual(o.required) {
		listed, err := d.lists(check)
		if err != nil {
			doubt = err
		}
		if listed || err != nil {
			continue
		}
		told := plainStory(o.event, "the merge goes through whatever it reports",
			link(check.Job, check.Job.At(), "no rule of %s requires the check %q of %s", d.branch, check.Name, check.Job))
		for _, r := range d.required {
			if _, near := source.Nearest(r.Check, []string{check.Name, check.Job.ID}); near {
				told.remarks = append(told.remarks, proof.Note{Position: r.At, Text: fmt.Sprintf("%s requires %q, which is not that name", r.By, r.Check)})
			}
		}
		told.remarks = append(told.remarks, d.remarks...)
		t.stories = append(t.stories, told)
	}
	return doubt
}

// judgeReviewers finds protected jobs whose reviewers, or those that the case asks for, are not in effect.
func (t *trial) judgeReviewers() (doubt error) {
	if len(t.protects) == 0 || len(t.simulators) == 0 {
		return nil
	}
	s := t.simulators[len(t.simulators)-1]
	for _, protected := range t.roles[proof.Protected] {
		deploys := false
		for _, job := range append([]*workflow.Job{protected}, protected.Calls.All()...) {
			for _, state := range s.Quiet().States(job) {
				for _, environment := range state.Environments {
					wanted, err := t.judgeEnvironment(s, job, environment)
					if deploys = deploys || wanted; err != nil {
						doubt = err
					}
				}
			}
		}
		if t.environment != "" && !deploys {
			t.stories = append(t.stories, plainStory(s.Event, "it runs with nobody's approval",
				link(protected, protected.At(), "%s is not in the environment %q", protected, t.environment)))
		}
	}
	return doubt
}

// judgeEnvironment returns whether the environment may be the one that the case names.
func (t *trial) judgeEnvironment(s *simulation.Simulator, job *workflow.Job, environment expression.Value) (wanted bool, doubt error) {
	at := job.Environment.Node.Position()
	name, known := s.Quiet().Text(environment)
	wanted = t.environment != "" && (!known || strings.EqualFold(name, t.environment))
	switch {
	case !known && wanted:
		return true, &uncertain{fmt.Sprintf("cannot tell the environment of %s; put what it is made of under `given`", job), nil}
	case !known, !t.settings.KnowsEnvironments:
		t.assume(at, fmt.Sprintf("the reviewers of the environment of %s are assumed to be in effect: its settings were not read", job))
		return wanted, nil
	}
	review, why := t.settings.Review(name)
	t.record.Settings = append(t.record.Settings, why)
	switch {
	case review == settings.Undecided:
		return wanted, &uncertain{why.Text, nil}
	case review == settings.Ineffective, review == settings.Unreviewed && wanted:
		t.stories = append(t.stories, plainStory(s.Event, "it runs with nobody's approval",
			proof.Link{Note: why}, link(job, at, "%s does not wait", job)))
	}
	return wanted, nil
}
