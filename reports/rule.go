package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/internal/proof"
)

// RuleStatus says what a run shows of a rule.
type RuleStatus string

// The statuses of a rule.
const (
	// Proven means that its cases pass, that one of them flips under a weakening, and that none of its own rule mutants survived.
	Proven     RuleStatus = "proven"
	RuleFailed RuleStatus = "failed"
	// RuleToothless means that its cases pass, and would without it.
	RuleToothless RuleStatus = "toothless"
	// Met means that its cases pass, in a run that did not try all that could make them fail.
	Met         RuleStatus = "met"
	NotObserved RuleStatus = "not observed"
	// Manual means that only a person can vouch for it, whether or not one has.
	Manual RuleStatus = "manual"
)

// Rule is one row of the conformance table.
type Rule struct {
	ID     string     `json:"id"`
	Text   string     `json:"text,omitempty"`
	Status RuleStatus `json:"status,omitempty"`
	// Detail explains a status other than proven.
	Detail string `json:"detail,omitempty"`
	// Policies lists those that enforce it, as Kind/name.
	Policies []string `json:"policies,omitempty"`
	Manual   bool     `json:"manual,omitempty"`
	SignOff  *SignOff `json:"signOff,omitempty"`
	// Gap is a part of it that this kind of run does not look at.
	Gap string `json:"gap,omitempty"`
}

// SignOff is a person's word for a manual rule. Nothing in it was observed.
type SignOff struct {
	By   string `json:"by"`
	Date string `json:"date"`
	Note string `json:"note"`
	Position
}

// judge gives a rule its status. In a whole run, every mutant that could show its teeth was to be tried.
func (r *Rule) judge(s *Suite, whole bool) (RuleStatus, string) {
	own := slices.DeleteFunc(slices.Clone(s.Cases), func(c Case) bool { return !slices.Contains(c.Proves, r.ID) })
	failed := slices.IndexFunc(own, func(c Case) bool { return c.Status == proof.Failed })
	unjudged := slices.IndexFunc(own, func(c Case) bool { return c.Status != proof.Passed })
	switch {
	case r.Manual && r.SignOff == nil:
		return Manual, "it needs a person's evidence, and has none"
	case r.Manual:
		return Manual, fmt.Sprintf("signed off by %s on %s: %s", r.SignOff.By, r.SignOff.Date, r.SignOff.Note)
	case failed >= 0:
		return RuleFailed, fmt.Sprintf("%q fails", own[failed].Name)
	case unjudged >= 0:
		return NotObserved, fmt.Sprintf("%q was not judged", own[unjudged].Name)
	case r.Gap != "" || len(own) == 0:
		return NotObserved, cmp.Or(r.Gap, "none of its cases was judged here")
	}
	bites := false
	for _, m := range s.Mutants {
		switch its := m.Level == proof.Rule && slices.Contains(r.Policies, m.Policy); {
		case its && m.Status == proof.Survived:
			return RuleToothless, m.Description + " and its cases still pass"
		case its && (m.Status == proof.MutantError || m.Status == proof.Unviable):
			return NotObserved, fmt.Sprintf("mutant %s was not judged", m.ID)
		case m.Status == proof.Caught:
			bites = bites || slices.ContainsFunc(own, func(c Case) bool { return slices.Contains(m.CaughtBy, c.Name) })
		}
	}
	switch {
	case bites && s.Slice == nil:
		return Proven, ""
	case whole:
		return RuleToothless, "no sabotage and no mutant flips one of its cases"
	}
	return Met, "its cases pass, but it was not seen to bite"
}
