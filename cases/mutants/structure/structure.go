// Package structure weakens what a policy matches and what it then does, where
// that is written as Kubernetes writes it.
package structure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Changes collects the changes to one policy.
type Changes struct {
	Policy *source.Node
	All    []mutants.Change
}

// Of begins the changes to one policy.
func Of(policy *source.Node) *Changes { return &Changes{Policy: policy} }

// Add records that at becomes value, or goes if that is nil. The context tells it from the same edit elsewhere.
func (s *Changes) Add(name string, at source.Path, value any, context, what string) {
	edit := source.Edit{Path: at}
	if value != nil {
		edit.Value = source.FromValue(value)
	}
	subject := at.String()
	if text := s.Policy.At(at).Text(); text != "" && value == nil {
		subject += " (" + text + ")"
	}
	s.All = append(s.All, mutants.Change{
		Name: name, Path: at, Edits: []source.Edit{edit}, Description: subject + " can " + what,
		Identity: at.Names() + mutants.Fingerprint(s.Policy.At(at)) + context + what,
	})
}

// Items drops each item of a list that has at least the given length.
func (s *Changes) Items(name string, list source.Path, least int, context string) {
	items := s.Policy.At(list).Elements()
	for i, item := range items {
		if len(items) >= least && !slices.ContainsFunc(slices.Concat(items[:i], items[i+1:]), item.Equal) {
			s.Add(name, list.Index(i), nil, context, "be dropped")
		}
	}
}

// Match weakens resource rules and their selectors.
func (s *Changes) Match(at source.Path) {
	rules := s.Policy.At(at.Key("resourceRules")).Elements()
	for i, rule := range rules {
		here, context := at.Key("resourceRules").Index(i), mutants.Fingerprint(rule)
		s.Items("drop-operation", here.Key("operations"), 2, context)
		if all := []string{"CREATE", "UPDATE", "DELETE", "CONNECT"}; slices.Contains(rule.Get("operations").Texts(), "*") {
			for j, operation := range all[:3] {
				s.Add("drop-operation", here.Key("operations"), toValues(slices.Concat(all[:j], all[j+1:])), context, "leave out "+operation)
			}
		}
		first := len(s.All)
		s.Items("drop-resource", here.Key("resources"), 2, context)
		if resources := rule.Get("resources").Texts(); len(resources) == 1 && len(rules) > 1 {
			s.Add("drop-resource", here, nil, "", fmt.Sprintf("be dropped, and with it %s", resources[0]))
		}
		for j := first; j < len(s.All); j++ {
			if strings.Contains(s.All[j].Description, "/") {
				s.All[j].Name = "drop-subresource"
			}
		}
	}
	s.Items("drop-exclusion", at.Key("excludeResourceRules"), 1, "")
	s.Selector(at.Key("namespaceSelector"))
	s.Selector(at.Key("objectSelector"))
}

// Selector widens and narrows a label selector.
func (s *Changes) Selector(at source.Path) {
	selector := s.Policy.At(at)
	requirements := selector.Get("matchExpressions").Elements()
	if len(selector.Get("matchLabels").Entries())+len(requirements) == 0 {
		return
	}
	s.Add("empty-selector", at, map[string]any{}, "", "be emptied")
	first := len(s.All)
	for i, requirement := range requirements {
		name := map[string]string{"In": "narrow-selector", "NotIn": "widen-selector"}[requirement.Get("operator").Text()]
		s.Items(name, at.Key("matchExpressions").Index(i).Key("values"), 2, mutants.Fingerprint(requirement))
	}
	if !slices.ContainsFunc(s.All[first:], func(c mutants.Change) bool { return c.Name == "narrow-selector" }) {
		s.Add("narrow-selector", at, nil, "", "ask for one more label")
		s.All[len(s.All)-1].Edits = []source.Edit{{Path: at.Key("matchLabels", "narrowed"), Value: source.FromValue("true")}}
	}
}

// FailOpen sets a failure policy, which may be left to its default, to Ignore.
func (s *Changes) FailOpen(at source.Path) {
	if s.Policy.At(at).Text() != "Ignore" {
		s.Add("fail-open", at, "Ignore", "", "be Ignore")
		s.All[len(s.All)-1].At = proof.Remark(s.Policy, at, "").Position
	}
}

// Actions weakens a list of Deny, Warn and Audit.
func (s *Changes) Actions(at source.Path) {
	actions := s.Policy.At(at).Texts()
	if slices.Contains(actions, "Deny") {
		s.Add("weaken-action", at, []any{"Warn"}, "", "be Warn")
	}
	if slices.Contains(actions, "Deny") || slices.Contains(actions, "Warn") {
		s.Add("weaken-action", at, []any{"Audit"}, "", "be Audit")
	}
}

func toValues(texts []string) (values []any) {
	for _, text := range texts {
		values = append(values, text)
	}
	return values
}
