// Package kyverno runs Kyverno's controllers as local processes beside an API
// server, and traces each of their answers to the rule that gave it.
package kyverno

import (
	"fmt"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/images"
	"github.com/proof-of-teeth/teeth/clusters/kyverno/policy"
	"github.com/proof-of-teeth/teeth/clusters/kyverno/registry"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Engine is Kyverno.
var Engine = engine.Engine{
	Name:      name,
	Component: components.Kyverno,
	Owns:      owns,
	Start:     start,
	// It reads the server's kinds when it starts, and nothing tells when it has read them again.
	FixedKinds:  true,
	Generates:   true,
	Operators:   policy.Operators,
	Phased:      policy.Phased,
	Metered:     &engine.Metered{Namespace: name, Selector: "app.kubernetes.io/component=admission-controller", Port: 8000},
	Rules:       policy.RuleNames,
	Check:       registry.Check,
	Diagnose:    policy.Diagnose,
	Hint:        policy.Hint,
	NotObserved: notObserved,
}

// name is also that of its namespace and of its ConfigMap.
const name = "kyverno"

func owns(object *source.Node) bool {
	group := object.Ref().Group
	return group == policy.ClassicGroup || group == policy.CELGroup || isConfig(object) || images.IsStandIn(object)
}

func isConfig(object *source.Node) bool {
	return object.Ref() == source.Ref{Kind: "ConfigMap", Namespace: name, Name: name}
}

func notObserved(policies []*source.Node) (gaps []string) {
	for _, p := range policies {
		switch {
		case policy.IsException(p):
			gaps = append(gaps, "Kyverno takes exceptions from every namespace here; a stock installation takes none")
		case p.Is(policy.ClassicGroup, "CleanupPolicy", "ClusterCleanupPolicy"), p.Is(policy.CELGroup, "DeletingPolicy", "NamespacedDeletingPolicy"):
			gaps = append(gaps, fmt.Sprintf("%s deletes nothing here, for Kyverno's cleanup controller does not run", p.Ref()))
		case policy.MutatesExisting(p):
			gaps = append(gaps, fmt.Sprintf("what %s does to objects that exist already is not judged", p.Ref()))
		case p.Get("spec", "autogen", "validatingAdmissionPolicy", "enabled").Value() == true:
			gaps = append(gaps, fmt.Sprintf("%s is judged by Kyverno itself, not by the ValidatingAdmissionPolicy that it asks for", p.Ref()))
		}
	}
	return gaps
}
