package bundle

import (
	"cmp"
	"fmt"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/cases/mutants/cel"
	"github.com/proof-of-teeth/teeth/cases/mutants/structure"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// IsCheck reports whether the object is a check.
func IsCheck(object *source.Node) bool { return object.Is("teeth", "Check") }

// OfImages reports whether the object is a check on images.
func OfImages(object *source.Node) bool { return IsCheck(object) && subjectOf(object) == ofImages }

func subjectOf(check *source.Node) string { return cmp.Or(check.Get("spec", "of").Text(), manifests) }

func checkAll(policies []*source.Node) error {
	for _, check := range policies {
		if !IsCheck(check) {
			continue
		}
		r := source.Read(check, "a check", "apiVersion", "kind", "metadata", "spec")
		r.Require("spec", "{validations: [...]}")
		spec := r.Enter(check.Get("spec"), "a check's `spec`", "of", "kinds", "matchConditions", "variables", "validations")
		spec.Require("validations", "[{expression: ..., message: ...}]")
		source.Choice(spec, "of", manifests, ofImages)
		spec.List("matchConditions")
		if spec.List("kinds"); r.Err() != nil {
			return r.Err()
		}
	}
	return nil
}

// asPolicies returns a policy and its binding for each check, and the same ones each time.
func (j *judge) asPolicies(objects []*source.Node) (all []*source.Node) {
	for _, check := range objects {
		if IsCheck(check) && j.policies[check] == nil {
			j.policies[check] = asPolicy(check)
		}
		all = append(all, j.policies[check]...)
	}
	return all
}

// asPolicy edits the check itself, so that findings keep their lines.
func asPolicy(check *source.Node) []*source.Node {
	scope := fmt.Sprintf("has(object.image) == %t", OfImages(check))
	if kinds := check.Get("spec", "kinds"); kinds != nil {
		scope += " && object.manifest.kind in " + kinds.Compact()
	}
	// Conditions are all evaluated, but one that is false outweighs another's error.
	conditions := append([]*source.Node{cases.Row("name", "teeth-scope", "expression", scope)}, check.Get("spec", "matchConditions").Elements()...)
	policy, err := check.Without(source.Keys("spec", "of"), source.Keys("spec", "kinds")).Apply([]source.Edit{
		{Path: source.Keys("apiVersion"), Value: source.FromValue(world.AdmissionGroup + "/v1")},
		{Path: source.Keys("kind"), Value: source.FromValue("ValidatingAdmissionPolicy")},
		{Path: source.Keys("spec", "matchConditions"), Value: &source.Node{Shape: source.List, Items: conditions}},
		{Path: source.Keys("spec", "matchConstraints"), Value: world.Object(`{resourceRules: [{apiGroups: [%s], apiVersions: [v1], resources: [subjects], operations: [CREATE]}]}`, group)},
	})
	if err != nil {
		return nil // Plan says what is wrong with it
	}
	return []*source.Node{policy, world.Object(`{apiVersion: %s/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %q},
		spec: {policyName: %[2]q, validationActions: [Deny]}}`, world.AdmissionGroup, check.Ref().Name)}
}

var operators = []mutants.Operator{
	{Name: "remove-check", Level: proof.Rule, Engine: "check", Find: mutants.Delete("teeth", "Check")},
	{Name: "remove-validation", Level: proof.Rule, Engine: "check", Find: removeValidations},
	{Level: proof.Fine, Engine: "check", Find: weaken},
}

func removeValidations(check *source.Node) (changes []mutants.Change) {
	for i, validation := range check.Get("spec", "validations").Elements() {
		if at := source.Keys("spec", "validations").Index(i); IsCheck(check) {
			changes = append(changes, mutants.Change{
				Path: at, Edits: []source.Edit{{Path: at.Key("expression"), Value: source.FromValue("true")}},
				Identity: mutants.Fingerprint(validation.Get("expression")), Description: fmt.Sprintf("%s can be deleted", at),
			})
		}
	}
	return changes
}

func weaken(check *source.Node) []mutants.Change {
	if !IsCheck(check) {
		return nil
	}
	s := structure.Of(check)
	s.Items("drop-kind", source.Keys("spec", "kinds"), 2, "")
	s.Items("drop-condition", source.Keys("spec", "matchConditions"), 1, "")
	for _, list := range []string{"matchConditions", "variables", "validations"} {
		for i, item := range check.Get("spec", list).Elements() {
			s.All = append(s.All, cel.Changes(check, source.Keys("spec", list).Index(i).Key("expression"), list+item.Get("name").Text(), func(string) bool { return check.Get("spec", "kinds") == nil })...)
		}
	}
	return s.All
}
