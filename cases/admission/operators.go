package admission

import (
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

var operators = []mutants.Operator{
	{Name: "remove-policy", Level: proof.Rule, Engine: validating, Find: mutants.Delete(world.AdmissionGroup, validating)},
	{Name: "remove-binding", Level: proof.Rule, Engine: validating, Find: mutants.Delete(world.AdmissionGroup, validatingBinding)},
	{Name: "remove-validation", Level: proof.Rule, Engine: validating, Find: removeValidations},
	{Name: "remove-policy", Level: proof.Rule, Engine: mutating, Find: mutants.Delete(world.AdmissionGroup, mutating)},
	{Name: "remove-binding", Level: proof.Rule, Engine: mutating, Find: mutants.Delete(world.AdmissionGroup, mutatingBinding)},
	{Name: "remove-mutation", Level: proof.Rule, Engine: mutating, Find: removeMutations},
	{Name: "remove-webhook", Level: proof.Rule, Engine: "webhook", Find: removeItems(world.AdmissionGroup, webhookKinds, "webhooks")},
	{Name: "remove-crd-rule", Level: proof.Rule, Engine: "CRD", Find: removeCRDRules},
	{Name: "remove-pod-security", Level: proof.Rule, Engine: "PodSecurity", Find: removePodSecurity},
	{Name: "remove-policy", Level: proof.Rule, Engine: rbac, Find: mutants.Delete(world.RBACGroup, "Role", "ClusterRole")},
	{Name: "remove-binding", Level: proof.Rule, Engine: rbac, Find: mutants.Delete(world.RBACGroup, "RoleBinding", "ClusterRoleBinding")},
	{Name: "remove-rbac-rule", Level: proof.Rule, Engine: rbac, Find: removeItems(world.RBACGroup, []string{"Role", "ClusterRole"}, "rules")},
	{Name: "remove-policy", Level: proof.Rule, Engine: "LimitRange", Find: mutants.Delete("", "LimitRange", "ResourceQuota")},
	{Name: "remove-limit", Level: proof.Rule, Engine: "LimitRange", Find: removeItems("", []string{"LimitRange"}, "spec", "limits")},
	{Name: "remove-immutable", Level: proof.Rule, Engine: "immutable", Find: removeImmutable},
	{Level: proof.Fine, Engine: validating, Find: weakenExpressions(isA(validating))},
	{Level: proof.Fine, Engine: validating, Find: weakenStructure(validating)},
	{Level: proof.Fine, Engine: mutating, Find: weakenExpressions(isA(mutating))},
	{Level: proof.Fine, Engine: mutating, Find: weakenStructure(mutating)},
	{Level: proof.Fine, Engine: "CRD", Find: weakenExpressions(world.IsCRD)},
	{Level: proof.Fine, Engine: "CRD", Find: loosenSchemas},
}

func (j *judge) Mutants(level proof.Level) []mutants.Mutant {
	return mutants.Generate(j.operators(), level, j.suite.Policies)
}

func isA(kind string) func(*source.Node) bool {
	return func(object *source.Node) bool { return object.Is(world.AdmissionGroup, kind) }
}

func removeItems(group string, kinds []string, list ...string) func(*source.Node) []mutants.Change {
	return func(policy *source.Node) []mutants.Change {
		// An aggregated ClusterRole's rules are overwritten, so they are not the author's.
		if !policy.Is(group, kinds...) || ownedByEngine(policy) || policy.Get("aggregationRule") != nil {
			return nil
		}
		return mutants.RemoveItems(policy, source.Keys(list...))
	}
}

// neutralized is a rule that is left in place and made to do nothing, since the server refuses a policy without rules.
func neutralized(at source.Path, identity string, edits ...source.Edit) mutants.Change {
	return mutants.Change{Path: at, Edits: edits, Identity: identity, Description: fmt.Sprintf("%s can be deleted", at)}
}

func removeValidations(policy *source.Node) (changes []mutants.Change) {
	if !policy.Is(world.AdmissionGroup, validating) {
		return nil
	}
	for i, validation := range policy.Get("spec", "validations").Elements() {
		at := source.Keys("spec", "validations").Index(i)
		changes = append(changes, neutralized(at, mutants.Fingerprint(validation.Get("expression")),
			source.Edit{Path: at.Key("expression"), Value: source.FromValue("true")}))
	}
	return changes
}

var noMutation = source.FromValue(map[string]any{"patchType": "ApplyConfiguration", "applyConfiguration": map[string]any{"expression": "Object{}"}})

func removeMutations(policy *source.Node) (changes []mutants.Change) {
	if !policy.Is(world.AdmissionGroup, mutating) {
		return nil
	}
	for i, mutation := range policy.Get("spec", "mutations").Elements() {
		at := source.Keys("spec", "mutations").Index(i)
		edit := source.Edit{Path: at, Value: noMutation}
		if expression := source.Keys("applyConfiguration", "expression"); mutation.At(expression) != nil {
			edit = source.Edit{Path: slices.Concat(at, expression), Value: noMutation.At(expression)}
		}
		changes = append(changes, neutralized(at, mutants.Fingerprint(mutation), edit))
	}
	return changes
}

func served(version *source.Node) bool { return version.Get("served").Value() == true }

func removeCRDRules(policy *source.Node) (changes []mutants.Change) {
	walkSchemas(policy, func(within source.Path, field string, schema *source.Node) {
		for i, rule := range schema.Get(celRules).Elements() {
			at := within.Key(celRules).Index(i)
			change := neutralized(at, field+mutants.Fingerprint(rule.Get("rule")), source.Edit{Path: at.Key("rule"), Value: source.FromValue("true")})
			if rule.Get("optionalOldSelf") != nil { // refused on a rule that does not read oldSelf
				change.Edits = append(change.Edits, source.Edit{Path: at.Key("optionalOldSelf")})
			}
			change.Description = fmt.Sprintf("rule %d of %s %s can be deleted", i, policy.Get("spec", "names", "kind").Text(), field)
			changes = append(changes, change)
		}
	})
	return changes
}

func removeFields(policy *source.Node, paths ...source.Path) (changes []mutants.Change) {
	for _, at := range paths {
		if policy.At(at) != nil {
			changes = append(changes, neutralized(at, at.String(), source.Edit{Path: at}))
		}
	}
	return changes
}

func removePodSecurity(policy *source.Node) []mutants.Change {
	if !policy.Is("", "Namespace") {
		return nil
	}
	return removeFields(policy, podSecurityPath("enforce"), podSecurityPath("warn"))
}

func removeImmutable(policy *source.Node) []mutants.Change {
	if !policy.Is("", "ConfigMap", "Secret") || policy.Get("immutable").Value() != true {
		return nil
	}
	return removeFields(policy, source.Keys("immutable"))
}
