package suites

import (
	"errors"
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

// selectRules leaves out all that is not about one of the rules.
func (p *Plan) selectRules(ids []string) error {
	var known []string
	for _, s := range p.suites {
		known = append(known, s.ruleIDs()...)
	}
	for _, id := range ids {
		if !slices.Contains(known, id) {
			return fmt.Errorf("--only: no suite has a rule %q\n  %s", id, source.Choose(id, known))
		}
	}
	var faults []error
	for _, s := range p.suites {
		faults = append(faults, s.selectRules(ids))
	}
	p.suites = slices.DeleteFunc(p.suites, func(s *suite) bool { return len(s.rules) == 0 })
	return errors.Join(faults...)
}

func (s *suite) selectRules(ids []string) error {
	wanted := map[string]bool{}
	for _, c := range s.cases {
		if slices.ContainsFunc(c.Proves, func(id string) bool { return slices.Contains(ids, id) }) {
			wanted[c.Name], wanted[s.views[c.Name].after] = true, true
		}
	}
	unwanted := func(name string) bool { return !wanted[name] }
	r := source.Read(s.root, "a suite", suiteKeys...)
	if s.takeRows(r, slices.DeleteFunc(s.rows, func(row *source.Node) bool { return unwanted(row.Get("name").Text()) })); r.Err() == nil {
		s.planStages(r)
	}
	s.selected, s.rules = true, slices.DeleteFunc(s.rules, func(rule reports.Rule) bool { return !slices.Contains(ids, rule.ID) })
	for i := range s.sabotages {
		sabotage := &s.sabotages[i]
		sabotage.Among, sabotage.Flips = slices.DeleteFunc(sabotage.Among, unwanted), slices.DeleteFunc(sabotage.Flips, unwanted)
	}
	s.sabotages = slices.DeleteFunc(s.sabotages, func(sabotage mutants.Sabotage) bool { return len(sabotage.Flips) == 0 })
	return r.Err()
}

// claims reports whether a mutant of the policy is the selected rules' to catch, and may whether it is worth trying all the same.
func (s *suite) claims(policy string) (own, may bool) {
	if !s.selected {
		return true, true
	}
	own = slices.ContainsFunc(s.rules, func(r reports.Rule) bool { return slices.Contains(r.Policies, policy) })
	return own, own || slices.ContainsFunc(s.rules, func(r reports.Rule) bool { return !r.Manual && len(r.Policies) == 0 })
}
