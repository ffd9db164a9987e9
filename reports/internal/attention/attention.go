// Package attention lists what in the evidence somebody should look at.
package attention

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
)

// Severity is spelt as SARIF spells it.
type Severity string

// An Error keeps the run from passing.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Topic is a kind of item.
type Topic struct {
	ID, Meaning string
	result      reports.Result
}

// The topics.
var (
	failed     = Topic{"case-failed", "A case did not get the verdict that it expects.", reports.Fail}
	unjudged   = Topic{"not-judged", "A case or a mutant could not be judged.", reports.Incomplete}
	toothless  = Topic{"toothless", "A rule was never seen to bite.", reports.Toothless}
	survivor   = Topic{"survivor", "A small weakening of a rule passes every case.", reports.Pass}
	warned     = Topic{"warned", "An object is admitted with a warning.", reports.Pass}
	incomplete = Topic{"incomplete", "The run did not come to its end.", reports.Incomplete}
	// Topics lists them all.
	Topics = []Topic{failed, unjudged, toothless, survivor, warned, incomplete}
)

// Item is one thing to look at. Its Position is named from where the run started.
type Item struct {
	Topic    Topic
	Severity Severity
	// Suite is nil for what is about the whole run, and Subject names the case, the mutant or the rule.
	Suite         *reports.Suite
	Subject       string
	Title, Detail string
	reports.Position
}

// Result is what the item makes of a run, if it is an error.
func (i Item) Result() reports.Result { return i.Topic.result }

// Heading is the title, after the suite.
func (i Item) Heading() string {
	if i.Suite == nil {
		return i.Title
	}
	return i.Suite.Title() + ": " + i.Title
}

// Text is the heading and the detail.
func (i Item) Text() string { return strings.TrimSpace(i.Heading() + "\n" + i.Detail) }

// All has the errors first.
func All(e *reports.Evidence) (all []Item) {
	if e.Reason != "" {
		all = append(all, Item{Topic: incomplete, Severity: Error, Subject: "run", Title: "the run is incomplete", Detail: e.Reason})
	}
	for i := range e.Suites {
		s := &e.Suites[i]
		for _, c := range s.Cases {
			all = append(all, OfCase(e, s, c)...)
		}
		for _, m := range s.Mutants {
			all = append(all, OfMutant(s, m)...)
		}
		all = append(all, OfSuite(e, s)...)
	}
	slices.SortStableFunc(all, func(a, b Item) int { return cmp.Compare(a.Severity, b.Severity) })
	return all
}

func item(topic Topic, severity Severity, s *reports.Suite, subject string, at reports.Position, title string, details ...string) []Item {
	if at.File != "" {
		at.File = s.Locate(at.File)
	}
	details = slices.DeleteFunc(details, func(text string) bool { return text == "" })
	return []Item{{topic, severity, s, subject, title, strings.Join(details, "\n"), at}}
}

// OfCase has one item at most.
func OfCase(e *reports.Evidence, s *reports.Suite, c reports.Case) []Item {
	details := []string{c.Detail}
	for _, cause := range c.Causes {
		if cause.File != "" {
			cause.Text = fmt.Sprintf("%s:%d: %s", s.Locate(cause.File), cause.Line, cause.Text)
		}
		details = append(details, cause.Text)
	}
	switch details = append(details, c.Diff); {
	case c.Status == proof.Passed && c.Detail == "":
		return nil
	case c.Status == proof.Passed:
		return item(warned, Warning, s, c.Name, c.Position, c.Name, details...)
	case c.Status == proof.Failed:
		return item(failed, Error, s, c.Name, c.Position, "failed: "+c.Name, details...)
	case c.Status == proof.Skipped && e.AllowSkips:
		return item(unjudged, Warning, s, c.Name, c.Position, "skipped: "+c.Name, details...)
	}
	return item(unjudged, Error, s, c.Name, c.Position, fmt.Sprintf("%s: %s", c.Status, c.Name), details...)
}

// OfMutant has one item at most.
func OfMutant(s *reports.Suite, m reports.Mutant) []Item {
	switch {
	case m.Status == proof.MutantError, m.Status == proof.Unviable && m.Level != proof.Fine:
		return item(unjudged, Error, s, m.ID, m.Position, fmt.Sprintf("mutant %s could not be judged", m.ID), m.Detail)
	case m.Status != proof.Survived:
		return nil
	case m.Level == proof.Sabotage:
		return item(toothless, Error, s, m.ID, m.Position, fmt.Sprintf("sabotage %q %s", m.ID, m.Description), m.Detail)
	case m.Level == proof.Rule:
		return item(toothless, Error, s, m.ID, m.Position, m.Description+" and the cases still pass", m.Detail, "id: "+m.ID)
	}
	return item(survivor, Warning, s, m.ID, m.Position, m.Description+" and the cases still pass", m.Detail, "id: "+m.ID)
}

// OfSuite lists what belongs to no one case or mutant.
func OfSuite(e *reports.Evidence, s *reports.Suite) (all []Item) {
	for _, r := range s.Rules {
		if r.Status == reports.RuleToothless {
			all = append(all, item(toothless, Error, s, r.ID, reports.Position{}, "rule "+r.ID+" is toothless", r.Detail)...)
		}
	}
	if e.BelowMinScore(s) {
		all = append(all, item(toothless, Error, s, "score", reports.Position{}, fmt.Sprintf("the score is %v%%, below %v%%", *s.Score, *e.MinScore))...)
	}
	return all
}

// Count is how many have one status.
type Count struct {
	Status string
	N      int
}

// Counts leaves out the statuses that none has.
type Counts []Count

func (c Counts) String() string {
	var parts []string
	for _, one := range c {
		parts = append(parts, fmt.Sprintf("%d %s", one.N, one.Status))
	}
	return cmp.Or(strings.Join(parts, ", "), "none run")
}

// Tally counts the cases and the mutants of suites.
func Tally(suites ...reports.Suite) (cases, mutants Counts) {
	ofCases, ofMutants := map[proof.CaseStatus]int{}, map[proof.MutantStatus]int{}
	for _, s := range suites {
		for _, c := range s.Cases {
			ofCases[c.Status]++
		}
		for _, m := range s.Mutants {
			ofMutants[m.Status]++
		}
	}
	return ordered(ofCases, proof.Passed, proof.Failed, proof.Skipped, proof.CaseError),
		ordered(ofMutants, proof.Caught, proof.Survived, proof.Redundant, proof.Ignored, proof.Unviable, proof.MutantError)
}

func ordered[S ~string](counts map[S]int, order ...S) (all Counts) {
	for _, status := range order {
		if counts[status] > 0 {
			all = append(all, Count{string(status), counts[status]})
		}
	}
	return all
}
