package suites

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

var (
	ruleKeys    = []string{"id", "text", "policies", "manual"}
	signOffKeys = []string{"apiVersion", "kind", "rule", "by", "date", "note"}
)

func (s *suite) readRules(r source.Reader) {
	for _, n := range r.List("rules") {
		entry := r.Enter(n, "a rule", ruleKeys...)
		entry.Require("id", "R1")
		rule := reports.Rule{ID: entry.Text("id"), Text: strings.TrimSpace(entry.Text("text")), Policies: s.labelsOf(entry, "policies"), Manual: source.Choice(entry, "manual", "true", "false") == "true"}
		if r.Err() == nil && s.rule(rule.ID) != nil {
			r.Fail(entry.Key("id").Errorf("give each rule an id of its own", "the id %q is used twice", rule.ID))
		}
		s.rules = append(s.rules, rule)
	}
}

func (s *suite) rule(id string) *reports.Rule {
	if i := slices.IndexFunc(s.rules, func(r reports.Rule) bool { return r.ID == id }); i >= 0 {
		return &s.rules[i]
	}
	return nil
}

func (s *suite) ruleIDs() (ids []string) {
	for _, r := range s.rules {
		ids = append(ids, r.ID)
	}
	return ids
}

// readProves takes any id in a suite that lists no rules.
func (s *suite) readProves(r source.Reader) []string {
	for _, n := range r.Words("proves") {
		switch rule := s.rule(n.Text()); {
		case rule == nil && s.root.Get("rules") == nil:
			s.rules = append(s.rules, reports.Rule{ID: n.Text()})
		case rule == nil:
			r.Fail(n.Errorf(source.Choose(n.Text(), s.ruleIDs()), "there is no rule %q under `rules`", n.Text()))
		case rule.Manual:
			r.Fail(n.Errorf("make what can be observed a rule of its own", "%s is manual, so no case can prove it", rule.ID))
		}
	}
	return r.Texts("proves")
}

func (s *suite) checkRules(r source.Reader) {
	for i, n := range r.List("rules") {
		if rule := s.rules[i]; !rule.Manual && !slices.ContainsFunc(s.cases, func(c proof.Case) bool { return slices.Contains(c.Proves, rule.ID) }) {
			r.Fail(n.Errorf("add `proves: "+rule.ID+"` to a case, or `manual: true` here", "no case proves %s", rule.ID))
		}
	}
	for _, entry := range r.Words("signOffs") {
		notes, err := s.yaml(entry)
		r.Fail(cmp.Or(err, signOff(notes, s)))
	}
}

// signOff attaches each note to the rule that it names, in whichever of the suites have that.
func signOff(notes []*source.Node, all ...*suite) error {
	for _, n := range notes {
		r := source.Read(n, "a sign-off", signOffKeys...)
		for _, key := range [][2]string{{"rule", "A21"}, {"by", "who vouches for it"}, {"date", "2026-01-31"}, {"note", "what was looked at"}} {
			r.Require(key[0], key[1])
		}
		source.Choice(r, "apiVersion", apiVersion)
		source.Choice(r, "kind", "SignOff")
		id, note := r.Text("rule"), &reports.SignOff{By: r.Text("by"), Date: r.Text("date"), Note: strings.TrimSpace(r.Text("note")), Position: n.Position()}
		if r.Err() != nil {
			return r.Err()
		}
		// A day's grace, for it may be tomorrow already where it was signed.
		if date, err := time.Parse(time.DateOnly, note.Date); err != nil || time.Until(date) > 24*time.Hour {
			return r.Key("date").Errorf("write the day of the review as YEAR-MONTH-DAY", "%q is no date that has come", note.Date)
		}
		var manual []string
		for _, s := range all {
			for i, rule := range s.rules {
				switch {
				case !rule.Manual:
					continue
				case rule.ID == id && rule.SignOff != nil:
					return r.Key("rule").Errorf("keep one", "%s is signed off twice, first at %s", id, rule.SignOff.Position)
				case rule.ID == id:
					s.rules[i].SignOff = note
				}
				manual = append(manual, rule.ID)
			}
		}
		if !slices.Contains(manual, id) {
			return r.Key("rule").Errorf(source.Choose(id, manual), "%s is no manual rule, and only those can be signed off", id)
		}
	}
	return nil
}

// signOff reads the files that the command line names.
func (p *Plan) signOff() error {
	for _, name := range p.options.SignOffs {
		here, err := workingFolder()
		if err != nil {
			return err
		}
		notes, err := here.yaml(source.Argument(name))
		if err == nil && len(notes) == 0 {
			err = &source.Error{File: name, Line: 1, Problem: "there is no sign-off in this file", Cure: "give it `rule`, `by`, `date` and `note`"}
		}
		if err := cmp.Or(err, signOff(notes, p.suites...)); err != nil {
			return err
		}
		for _, s := range p.suites {
			if slices.ContainsFunc(notes, func(n *source.Node) bool { return s.rule(n.Get("rule").Text()) != nil }) {
				s.given = slices.AppendSeq(s.given, maps.Values(here.files))
			}
		}
	}
	return nil
}
