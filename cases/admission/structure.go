package admission

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// structure collects the changes to what one policy or binding matches, and to what it then does.
type structure struct {
	policy  *source.Node
	changes []mutants.Change
}

func weakenStructure(kind string) func(*source.Node) []mutants.Change {
	return func(policy *source.Node) []mutants.Change {
		s := &structure{policy: policy}
		switch {
		case policy.Is(world.AdmissionGroup, kind):
			s.match(source.Keys("spec", "matchConstraints"))
			s.items("drop-condition", source.Keys("spec", "matchConditions"), 1, "")
			if at := source.Keys("spec", "failurePolicy"); policy.At(at).Text() != "Ignore" {
				s.add("fail-open", at, "Ignore", "", "be Ignore")
				s.changes[len(s.changes)-1].At = note(policy, at, "").Position
			}
		case policy.Is(world.AdmissionGroup, kind+"Binding"):
			s.match(source.Keys("spec", "matchResources"))
			s.actions(source.Keys("spec", "validationActions"))
		}
		return s.changes
	}
}

// add records that at becomes value, or goes if that is nil.
func (s *structure) add(name string, at source.Path, value any, context, what string) {
	edit := source.Edit{Path: at}
	if value != nil {
		edit.Value = source.FromValue(value)
	}
	subject := at.String()
	if text := s.policy.At(at).Text(); text != "" && value == nil {
		subject += " (" + text + ")"
	}
	s.changes = append(s.changes, mutants.Change{
		Name: name, Path: at, Edits: []source.Edit{edit}, Description: subject + " can " + what,
		Identity: at.Names() + mutants.Fingerprint(s.policy.At(at)) + context + what,
	})
}

// items drops each item of a list that has at least the given length.
func (s *structure) items(name string, list source.Path, least int, context string) {
	items := s.policy.At(list).Elements()
	for i, item := range items {
		if len(items) >= least && !slices.ContainsFunc(slices.Concat(items[:i], items[i+1:]), item.Equal) {
			s.add(name, list.Index(i), nil, context, "be dropped")
		}
	}
}

func (s *structure) match(at source.Path) {
	rules := s.policy.At(at.Key("resourceRules")).Elements()
	for i, rule := range rules {
		here, context := at.Key("resourceRules").Index(i), mutants.Fingerprint(rule)
		s.items("drop-operation", here.Key("operations"), 2, context)
		if all := []string{"CREATE", "UPDATE", "DELETE", "CONNECT"}; slices.Contains(rule.Get("operations").Texts(), "*") {
			for j, operation := range all[:3] {
				s.add("drop-operation", here.Key("operations"), toValues(slices.Concat(all[:j], all[j+1:])), context, "leave out "+operation)
			}
		}
		first := len(s.changes)
		s.items("drop-resource", here.Key("resources"), 2, context)
		if resources := rule.Get("resources").Texts(); len(resources) == 1 && len(rules) > 1 {
			s.add("drop-resource", here, nil, "", fmt.Sprintf("be dropped, and with it %s", resources[0]))
		}
		for j := first; j < len(s.changes); j++ {
			if strings.Contains(s.changes[j].Description, "/") {
				s.changes[j].Name = "drop-subresource"
			}
		}
	}
	s.items("drop-exclusion", at.Key("excludeResourceRules"), 1, "")
	s.selector(at.Key("namespaceSelector"))
	s.selector(at.Key("objectSelector"))
}

func (s *structure) selector(at source.Path) {
	selector := s.policy.At(at)
	requirements := selector.Get("matchExpressions").Elements()
	if len(selector.Get("matchLabels").Entries())+len(requirements) == 0 {
		return
	}
	s.add("empty-selector", at, map[string]any{}, "", "be emptied")
	first := len(s.changes)
	for i, requirement := range requirements {
		name := map[string]string{"In": "narrow-selector", "NotIn": "widen-selector"}[requirement.Get("operator").Text()]
		s.items(name, at.Key("matchExpressions").Index(i).Key("values"), 2, mutants.Fingerprint(requirement))
	}
	if !slices.ContainsFunc(s.changes[first:], func(c mutants.Change) bool { return c.Name == "narrow-selector" }) {
		s.add("narrow-selector", at, nil, "", "ask for one more label")
		s.changes[len(s.changes)-1].Edits = []source.Edit{{Path: at.Key("matchLabels", "narrowed"), Value: source.FromValue("true")}}
	}
}

func (s *structure) actions(at source.Path) {
	actions := s.policy.At(at).Texts()
	if slices.Contains(actions, "Deny") {
		s.add("weaken-action", at, []any{"Warn"}, "", "be Warn")
	}
	if slices.Contains(actions, "Deny") || slices.Contains(actions, "Warn") {
		s.add("weaken-action", at, []any{"Audit"}, "", "be Audit")
	}
}

func toValues(texts []string) (values []any) {
	for _, text := range texts {
		values = append(values, text)
	}
	return values
}
