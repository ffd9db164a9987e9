package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/cases/mutants/cel"
	"github.com/proof-of-teeth/teeth/cases/mutants/structure"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Operators weaken Kyverno's policies. Each family is an engine of its own: one can only cover for another.
var Operators = slices.Concat(
	[]mutants.Operator{
		{Name: "remove-policy", Level: proof.Rule, Engine: string(Classic), Find: mutants.Delete(ClassicGroup, "ClusterPolicy", "Policy")},
		{Name: "remove-rule", Level: proof.Rule, Engine: string(Classic), Find: removeRules},
		{Name: "remove-validation", Level: proof.Rule, Engine: string(Classic), Find: removeRuleExpressions},
		{Name: "remove-exception", Level: proof.Rule, Engine: "PolicyException", Find: mutants.Delete(ClassicGroup, "PolicyException")},
		{Name: "remove-exception", Level: proof.Rule, Engine: "PolicyException", Find: mutants.Delete(CELGroup, "PolicyException")},
		{Level: proof.Fine, Engine: string(Classic), Find: weakenClassic},
		{Level: proof.Fine, Engine: "PolicyException", Find: weakenException},
	},
	celOperators(Validating, "remove-validation", "validations", always),
	celOperators(ImageValidating, "remove-validation", "validations", always),
	celOperators(Generating, "remove-generation", "generate", map[string]any{"expression": "true"}),
	celOperators(Mutating, "remove-mutation", "mutations", map[string]any{"patchType": "ApplyConfiguration", "applyConfiguration": map[string]any{"expression": "Object{}"}}),
)

var always = map[string]any{"expression": "true"}

// celOperators remove a family's rules by putting one that does nothing in their place, since a policy needs one.
func celOperators(family Family, name, list string, idle map[string]any) []mutants.Operator {
	only := func(find func(*source.Node) []mutants.Change) func(*source.Node) []mutants.Change {
		return func(policy *source.Node) []mutants.Change {
			if FamilyOf(policy) != family {
				return nil
			}
			return find(policy)
		}
	}
	return []mutants.Operator{
		{Name: "remove-policy", Level: proof.Rule, Engine: string(family), Find: mutants.Delete(CELGroup, string(family), "Namespaced"+string(family))},
		{Name: name, Level: proof.Rule, Engine: string(family), Find: only(func(policy *source.Node) []mutants.Change {
			return neutralize(policy, source.Keys("spec", list), "", idle)
		})},
		{Level: proof.Fine, Engine: string(family), Find: only(weakenCEL)},
	}
}

func neutralize(policy *source.Node, list source.Path, context string, idle map[string]any) (changes []mutants.Change) {
	for i, item := range policy.At(list).Elements() {
		at := list.Index(i)
		edit, decides := source.Edit{Path: at, Value: source.FromValue(idle)}, item
		if expression := item.Get("expression"); expression != nil {
			edit, decides = source.Edit{Path: at.Key("expression"), Value: edit.Value.Get("expression")}, expression
		}
		changes = append(changes, mutants.Change{
			Path: at, Edits: []source.Edit{edit}, Identity: context + mutants.Fingerprint(decides), Description: fmt.Sprintf("%s can be deleted", at),
		})
	}
	return changes
}

func removeRules(policy *source.Node) (changes []mutants.Change) {
	for _, rule := range Rules(policy) {
		changes = append(changes, mutants.Change{
			Path: rule.Path, Edits: []source.Edit{{Path: rule.Path}}, Identity: rule.Get("name").Written(), Description: fmt.Sprintf("rule %q can be deleted", rule.Name),
		})
	}
	return changes
}

// removeRuleExpressions leaves a rule's only expression to the mutant that removes the rule.
func removeRuleExpressions(policy *source.Node) (changes []mutants.Change) {
	for _, rule := range Rules(policy) {
		if list := rule.Path.Key("validate", "cel", "expressions"); len(policy.At(list).Elements()) > 1 {
			changes = append(changes, neutralize(policy, list, rule.Get("name").Written(), always)...)
		}
	}
	return changes
}

func weakenCEL(policy *source.Node) []mutants.Change {
	s, spec := structure.Of(policy), source.Keys("spec")
	s.Match(spec.Key("matchConstraints"))
	s.Items("drop-condition", spec.Key("matchConditions"), 1, "")
	s.Items("drop-resource", spec.Key("autogen", "podControllers", "controllers"), 2, "")
	s.Items("drop-image", spec.Key("matchImageReferences"), 2, "")
	switch FamilyOf(policy) {
	case Validating, ImageValidating:
		if at := spec.Key("validationActions"); policy.At(at) != nil {
			s.Actions(at)
		} else {
			add(s, "weaken-action", at, []any{"Audit"}, "", "be Audit")
		}
	case Mutating:
		s.FailOpen(spec.Key("failurePolicy"))
	default:
		switchOff(s, "unsynchronize", spec.Key("evaluation", "synchronize", "enabled"), "")
	}
	return append(s.All, weakenExpressions(policy, spec, "", "matchConditions", "variables", "validations", "mutations", "generate")...)
}

// weakenExpressions weakens those in the named lists at a path. A variable counts only if something that decides reads it.
func weakenExpressions(policy *source.Node, at source.Path, context string, lists ...string) (changes []mutants.Change) {
	type expression struct {
		at             source.Path
		list, variable string
	}
	var all []expression
	for _, list := range lists {
		policy.At(at.Key(list)).Walk(func(below source.Path, n *source.Node) {
			if n.Shape == source.Scalar && len(below) > 0 && below[len(below)-1].Name() == "expression" {
				e := expression{at: slices.Concat(at.Key(list), below), list: list}
				if list == "variables" {
					e.variable = "variables." + policy.At(e.at[:len(e.at)-1]).Get("name").Text()
				}
				all = append(all, e)
			}
		})
	}
	var deciding string
	for i := len(all) - 1; i >= 0; i-- { // a variable can be read only by what comes after it
		if e := all[i]; strings.Contains(deciding, e.variable) {
			deciding += "\n" + policy.At(e.at).Text()
			changes = slices.Concat(cel.Changes(policy, e.at, context+e.list+e.variable, nil), changes)
		}
	}
	return changes
}

func weakenException(exception *source.Node) []mutants.Change {
	if !IsException(exception) {
		return nil
	}
	s, spec := structure.Of(exception), source.Keys("spec")
	weakenMatch(s, spec.Key("match"), "")
	weakenExclude(s, spec.Key("exclude"), "")
	weakenConditions(s, spec.Key("conditions"), 1, "")
	s.Items("drop-condition", spec.Key("matchConditions"), 1, "")
	return append(s.All, weakenExpressions(exception, spec, "", "matchConditions")...)
}

// add is Changes.Add for a field that may be left to its default.
func add(s *structure.Changes, name string, at source.Path, value any, context, what string) {
	s.Add(name, at, value, context, what)
	s.All[len(s.All)-1].At = proof.Remark(s.Policy, at, "").Position
}

func switchOff(s *structure.Changes, name string, at source.Path, context string) {
	if s.Policy.At(at).Value() == true {
		s.Add(name, at, false, context, "be false")
	}
}

// Hint says which case is missing if a rule mutant survives.
func Hint(m mutants.Mutant) string {
	part := m.Policy.At(m.Path)
	rules := slices.DeleteFunc(Rules(m.Policy), func(r Rule) bool { return len(m.Path) > 0 && r.Node != part })
	switch message := strings.Join(strings.Fields(part.Get("validate", "message").Text()+part.Get("message").Text()), " "); {
	case IsException(m.Policy):
		return "no case is admitted only because of it"
	case FamilyOf(m.Policy) == Generating, len(rules) > 0 && rules[0].Generates():
		return "no case's `generates` depends on it"
	case FamilyOf(m.Policy) == Mutating, len(rules) > 0 && rules[0].Mutates():
		return "no case's `has` or `lacks` depends on it"
	case message != "":
		return fmt.Sprintf("add a case that only this rule objects to: %q", message)
	}
	return "add a case that only this objects to"
}
