package policy

import (
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Phased returns the policy with the actions of a phase.
func Phased(policy *source.Node, phase proof.Phase) *source.Node {
	set := func(at source.Path, value any) {
		if edited, err := policy.Set(at, source.FromValue(value)); err == nil {
			policy = edited
		}
	}
	if family := FamilyOf(policy); family == Validating || family == ImageValidating {
		set(source.Keys("spec", "validationActions"), phase.Actions())
	}
	action := Audit
	if phase == proof.EnforcePhase {
		action = Enforce
	}
	for _, rule := range Rules(policy) {
		if rule.Validates() {
			policy = policy.Without(rule.Path.Key("validate", "failureActionOverrides"), source.Keys("spec", "validationFailureActionOverrides"))
			set(rule.ActionPath(), string(action))
		}
		for i := range rule.Get("verifyImages").Elements() {
			set(rule.Path.Key("verifyImages").Index(i).Key("failureAction"), string(action))
			if action == Audit { // Kyverno refuses a rule that would change what it only audits
				set(rule.Path.Key("verifyImages").Index(i).Key("mutateDigest"), false)
			}
		}
		if rule.Validates() || rule.VerifiesImages() {
			set(source.Keys("spec", "emitWarning"), phase == proof.WarnPhase)
		}
	}
	return policy
}
