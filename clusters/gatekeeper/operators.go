package gatekeeper

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/cases/mutants/cel"
	"github.com/proof-of-teeth/teeth/cases/mutants/rego"
	"github.com/proof-of-teeth/teeth/cases/mutants/structure"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// A template is not deleted as a whole, since its constraints could not stay. Each of its rules is.
var operators = []mutants.Operator{
	{Name: "remove-constraint", Level: proof.Rule, Engine: name, Find: remove(constraints)},
	{Name: "remove-rule", Level: proof.Rule, Engine: name, Find: removeRules},
	{Name: "remove-mutator", Level: proof.Rule, Engine: name + " mutation", Find: remove(mutators)},
	{Name: "remove-expansion", Level: proof.Rule, Engine: name, Find: remove(expansions)},
	{Name: "remove-sync", Level: proof.Rule, Engine: name, Find: removeSync},
	{Name: "rego", Level: proof.Fine, Engine: name, Find: weakenRego},
	{Name: "cel", Level: proof.Fine, Engine: name, Find: weakenCEL},
	{Name: "constraint", Level: proof.Fine, Engine: name, Find: weakenConstraint},
	{Name: "mutator", Level: proof.Fine, Engine: name + " mutation", Find: weakenMutator},
}

func remove(group string) func(*source.Node) []mutants.Change {
	return func(policy *source.Node) []mutants.Change { return mutants.Delete(group, policy.Ref().Kind)(policy) }
}

// removeSync takes out what a Config or a SyncSet does. Its kinds are often versions of one another, so they go together.
func removeSync(policy *source.Node) []mutants.Change {
	s := structure.Of(policy)
	if at := source.Keys("spec", "sync"); policy.Ref().Group == configs {
		if len(policy.At(at.Key("syncOnly")).Elements()) > 0 {
			s.Add("", at, nil, "", "be deleted")
		}
		s.Items("remove-exclusion", source.Keys("spec", "match"), 1, "")
	}
	return append(s.All, remove(syncSets)(policy)...)
}

func removeRules(template *source.Node) (changes []mutants.Change) {
	if p := programOf(template); len(p.modules) > 0 {
		return regoChanges(template, p.at[0], p.modules[0].Remove(entryRule))
	}
	if celOf(template) == nil {
		return nil
	}
	list := celOf(template).Key("validations")
	for i, validation := range template.At(list).Elements() {
		changes = append(changes, mutants.Change{
			Path: list.Index(i), Edits: []source.Edit{{Path: list.Index(i).Key("expression"), Value: source.FromValue("true")}},
			Identity: mutants.Fingerprint(validation.Get("expression")), Description: fmt.Sprintf("validations[%d] can be deleted", i),
		})
	}
	return changes
}

func weakenRego(template *source.Node) (changes []mutants.Change) {
	p := programOf(template)
	for i, module := range p.modules {
		others := slices.Delete(slices.Clone(p.modules), i, i+1)
		changes = append(changes, regoChanges(template, p.at[i], module.Weaken(entryRule, others...))...)
	}
	return changes
}

func regoChanges(template *source.Node, at source.Path, all []rego.Weakening) (changes []mutants.Change) {
	for _, w := range all {
		changes = append(changes, mutants.Change{
			Name: w.Operator, Path: at, At: template.At(at).PositionIn(w.Offset), Identity: w.Identity, Description: w.Description,
			Edits: []source.Edit{{Path: at, Value: source.FromValue(w.Text)}},
		})
	}
	return changes
}

func weakenCEL(template *source.Node) (changes []mutants.Change) {
	holder := celOf(template)
	if holder == nil {
		return nil
	}
	// From the last to the first, since a variable decides only if something after it reads it.
	var deciding string
	for _, list := range []string{"validations", "matchConditions", "variables"} {
		var found []mutants.Change
		for i, item := range slices.Backward(template.At(holder.Key(list)).Elements()) {
			variable := item.Get("name").Text()
			if list != "variables" || strings.Contains(deciding, "variables."+variable) {
				deciding += "\n" + item.Get("expression").Text()
				found = append(cel.Changes(template, holder.Key(list).Index(i).Key("expression"), list+variable, func(string) bool { return true }), found...)
			}
		}
		changes = append(found, changes...)
	}
	s := structure.Of(template)
	s.Items("drop-condition", holder.Key("matchConditions"), 1, "")
	s.FailOpen(holder.Key("failurePolicy"))
	return append(changes, s.All...)
}

func weakenConstraint(constraint *source.Node) []mutants.Change {
	if constraint.Ref().Group != constraints {
		return nil
	}
	s := structure.Of(constraint)
	weakenMatch(s)
	weakenParameters(s)
	weakenAction(s, source.Keys("spec", "enforcementAction"))
	scoped := source.Keys("spec", "scopedEnforcementActions")
	for i := range constraint.At(scoped).Elements() {
		weakenAction(s, scoped.Index(i).Key("action"))
	}
	return s.All
}

func weakenAction(s *structure.Changes, at source.Path) {
	weaker := map[string][]string{deny: {warn, dryrun}, warn: {dryrun}}
	for _, action := range weaker[cmp.Or(s.Policy.At(at).Text(), deny)] {
		s.Add("weaken-action", at, action, "", "be "+action)
		s.All[len(s.All)-1].At = proof.Remark(s.Policy, at, "").Position
	}
}

func weakenMatch(s *structure.Changes) {
	match := source.Keys("spec", "match")
	s.Items("drop-kind", match.Key("kinds"), 2, "")
	for i, entry := range s.Policy.At(match.Key("kinds")).Elements() {
		s.Items("drop-kind", match.Key("kinds").Index(i).Key("kinds"), 2, mutants.Fingerprint(entry))
	}
	s.Items("drop-namespace", match.Key("namespaces"), 1, "")
	s.Items("drop-exclusion", match.Key("excludedNamespaces"), 1, "")
	if s.Policy.At(match.Key("name")).Text() != "" {
		s.Add("drop-name", match.Key("name"), nil, "", "be dropped")
	}
	s.Selector(match.Key("labelSelector"))
	s.Selector(match.Key("namespaceSelector"))
}

func weakenParameters(s *structure.Changes) {
	root := source.Keys("spec", "parameters")
	s.Policy.At(root).Walk(func(below source.Path, n *source.Node) {
		at := slices.Concat(root, below)
		switch value := n.Value().(type) {
		case []any:
			s.Items("drop-parameter", at, 1, "")
		case bool:
			s.Add("change-parameter", at, !value, "", fmt.Sprintf("be %t", !value))
		case int64:
			s.Add("change-parameter", at, value+1, "", fmt.Sprintf("be %d", value+1))
			s.Add("change-parameter", at, value-1, "", fmt.Sprintf("be %d", value-1))
		case string:
			if key := at[len(at)-1].Name(); key != "" && value != "" && !strings.Contains(strings.ToLower(key), "message") {
				s.Add("drop-parameter", at, nil, "", "be dropped")
			}
		}
	})
}

func weakenMutator(mutator *source.Node) []mutants.Change {
	if mutator.Ref().Group != mutators {
		return nil
	}
	s := structure.Of(mutator)
	weakenMatch(s)
	applyTo := source.Keys("spec", "applyTo")
	s.Items("drop-kind", applyTo, 2, "")
	for i, entry := range mutator.At(applyTo).Elements() {
		s.Items("drop-kind", applyTo.Index(i).Key("kinds"), 2, mutants.Fingerprint(entry))
	}
	s.Items("drop-condition", source.Keys("spec", "parameters", "pathTests"), 1, "")
	s.Items("drop-parameter", source.Keys("spec", "parameters", "values", "fromList"), 2, "")
	return s.All
}
