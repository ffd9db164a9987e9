// Package policy knows how Kyverno's policies are written: it weakens them and
// explains them. It evaluates none, and knows no cluster.
package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// The API groups of Kyverno's policies.
const (
	ClassicGroup = "kyverno.io"
	CELGroup     = "policies.kyverno.io"
)

// Family is a kind of policy, with its namespaced twin.
type Family string

// The families. An object that is no policy has none.
const (
	Classic         Family = "ClusterPolicy"
	Validating      Family = "ValidatingPolicy"
	Mutating        Family = "MutatingPolicy"
	Generating      Family = "GeneratingPolicy"
	ImageValidating Family = "ImageValidatingPolicy"
)

// FamilyOf returns the object's family, or the empty one.
func FamilyOf(object *source.Node) Family {
	if object.Is(ClassicGroup, "ClusterPolicy", "Policy") {
		return Classic
	}
	for _, family := range []Family{Validating, Mutating, Generating, ImageValidating} {
		if object.Is(CELGroup, string(family), "Namespaced"+string(family)) {
			return family
		}
	}
	return ""
}

// Namespace is where the policy holds, and empty for the whole cluster.
func Namespace(policy *source.Node) string {
	if ref := policy.Ref().Placed(); ref.Kind == "Policy" || strings.HasPrefix(ref.Kind, "Namespaced") {
		return ref.Namespace
	}
	return ""
}

// Key is what Kyverno's reports call the policy.
func Key(policy *source.Node) string {
	return strings.TrimPrefix(Namespace(policy)+"/"+policy.Ref().Name, "/")
}

// IsException reports whether the object is a PolicyException of either group.
func IsException(object *source.Node) bool {
	return object.Is(ClassicGroup, "PolicyException") || object.Is(CELGroup, "PolicyException")
}

// Rule is one rule of a ClusterPolicy or a Policy.
type Rule struct {
	*source.Node
	Policy *source.Node
	Path   source.Path
	Name   string
}

// Rules lists a classic policy's rules, and nothing for any other object.
func Rules(policy *source.Node) (rules []Rule) {
	if FamilyOf(policy) != Classic {
		return nil
	}
	for i, rule := range policy.Get("spec", "rules").Elements() {
		rules = append(rules, Rule{Node: rule, Policy: policy, Path: source.Keys("spec", "rules").Index(i), Name: rule.Get("name").Text()})
	}
	return rules
}

// RuleNames lists the names of the policy's rules.
func RuleNames(policy *source.Node) (names []string) {
	for _, rule := range Rules(policy) {
		names = append(names, rule.Name)
	}
	return names
}

// Aliases are the rule's name and those of the copies that Kyverno makes of it for Pod controllers.
func (r Rule) Aliases() []string {
	const longest = 63
	names := []string{r.Name}
	for _, prefix := range []string{"autogen-", "autogen-cronjob-"} {
		names = append(names, (prefix + r.Name)[:min(longest, len(prefix+r.Name))])
	}
	return names
}

// FindRule returns the rule that Kyverno calls by that name.
func FindRule(policy *source.Node, name string) (Rule, bool) {
	rules := Rules(policy)
	for alias := range 3 {
		if i := slices.IndexFunc(rules, func(r Rule) bool { return r.Aliases()[alias] == name }); i >= 0 {
			return rules[i], true
		}
	}
	return Rule{}, false
}

// Validates reports whether it is a validate rule.
func (r Rule) Validates() bool { return r.Get("validate") != nil }

// Mutates reports whether the rule changes the object that is being admitted.
func (r Rule) Mutates() bool { return r.Get("mutate") != nil && r.Get("mutate", "targets") == nil }

// VerifiesImages reports whether it is a verifyImages rule.
func (r Rule) VerifiesImages() bool { return r.Get("verifyImages") != nil }

// Generates reports whether it is a generate rule.
func (r Rule) Generates() bool { return r.Get("generate") != nil }

// Action is what a validate rule does when it fails.
type Action string

// The actions. ByNamespace means that overrides decide.
const (
	Enforce     Action = "Enforce"
	Audit       Action = "Audit"
	ByNamespace Action = "by namespace"
)

// Action is the rule's own, or else its policy's.
func (r Rule) Action() Action {
	spec := r.Policy.Get("spec")
	switch {
	case len(r.Get("validate", "failureActionOverrides").Elements())+len(spec.Get("validationFailureActionOverrides").Elements()) > 0:
		return ByNamespace
	case strings.EqualFold(r.Policy.At(r.ActionPath()).Text(), string(Enforce)):
		return Enforce
	}
	return Audit
}

// ActionPath leads to where the rule's action is, or would be, written.
func (r Rule) ActionPath() source.Path {
	if r.Get("validate", "failureAction") != nil {
		return r.Path.Key("validate", "failureAction")
	}
	return source.Keys("spec", "validationFailureAction")
}

// Actions are the validationActions of a CEL policy.
func Actions(policy *source.Node) []string {
	if actions := policy.Get("spec", "validationActions").Texts(); len(actions) > 0 {
		return actions
	}
	return []string{"Deny"}
}

// FailurePolicyPath leads to where the policy's failure policy is, or would be, written.
func FailurePolicyPath(policy *source.Node) source.Path {
	if at := source.Keys("spec", "webhookConfiguration", "failurePolicy"); policy.At(at) != nil {
		return at
	}
	return source.Keys("spec", "failurePolicy")
}

// FailsOpen reports whether the policy's failure policy is Ignore.
func FailsOpen(policy *source.Node) bool {
	return policy.At(FailurePolicyPath(policy)).Text() == "Ignore"
}

// Admits reports whether the policy takes part in admission at all.
func Admits(policy *source.Node) bool {
	return cmp.Or(policy.Get("spec", "admission"), policy.Get("spec", "evaluation", "admission", "enabled")).Value() != false
}

// Reported reports whether Kyverno puts the policy's results in its reports.
func Reported(policy *source.Node) bool {
	return policy.Get("metadata", "labels", "reports.kyverno.io/disabled") == nil
}

// Generates reports whether the policy makes other objects.
func Generates(policy *source.Node) bool {
	return FamilyOf(policy) == Generating || slices.ContainsFunc(Rules(policy), Rule.Generates)
}

// MutatesExisting reports whether the policy changes objects other than the one being admitted.
func MutatesExisting(policy *source.Node) bool {
	return policy.Get("spec", "targetMatchConstraints") != nil || policy.Get("spec", "evaluation", "mutateExisting", "enabled").Value() == true ||
		slices.ContainsFunc(Rules(policy), func(r Rule) bool { return r.Get("mutate", "targets") != nil })
}
