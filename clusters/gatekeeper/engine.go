// Package gatekeeper runs the real Gatekeeper beside an API server, and weakens its policies.
package gatekeeper

import (
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Engine is Gatekeeper.
var Engine = engine.Engine{
	Name:      name,
	Component: components.Gatekeeper,
	Owns:      owns,
	Start:     start,
	// It closes a channel twice if its inventory is wiped while the last refill is under way.
	KnownCrash:   "cachemanager.(*CacheManager).manageCache",
	Operators:    operators,
	RuleVerdicts: ruleVerdicts,
	Phased:       phased,
	Check:        check,
	Diagnose:     diagnose,
	Hint:         hint,
	NotObserved:  notObserved,
}

const (
	name      = "gatekeeper"
	namespace = "gatekeeper-system"
)

// Gatekeeper's API groups.
const (
	templates   = "templates.gatekeeper.sh"
	constraints = "constraints.gatekeeper.sh"
	mutators    = "mutations.gatekeeper.sh"
	expansions  = "expansion.gatekeeper.sh"
	configs     = "config.gatekeeper.sh"
	syncSets    = "syncset.gatekeeper.sh"
	providers   = "externaldata.gatekeeper.sh"
)

// groups lists them in the order in which their objects are installed.
var groups = []string{providers, templates, constraints, mutators, expansions, configs, syncSets}

func owns(object *source.Node) bool {
	return slices.Contains(groups, object.Ref().Group) || isWebhooks(object)
}

func isWebhooks(object *source.Node) bool {
	ref := object.Ref()
	return ref.Group == world.AdmissionGroup &&
		(ref.Kind == "ValidatingWebhookConfiguration" && ref.Name == "gatekeeper-validating-webhook-configuration" ||
			ref.Kind == "MutatingWebhookConfiguration" && ref.Name == "gatekeeper-mutating-webhook-configuration")
}

// in returns the objects of an API group.
func in(group string, objects []*source.Node) []*source.Node {
	return slices.DeleteFunc(slices.Clone(objects), func(n *source.Node) bool { return n.Ref().Group != group })
}

// ruleVerdicts leaves out what Gatekeeper does not tell: whether a silent constraint matched, or what one mutator did.
func ruleVerdicts(policy *source.Node) []proof.Verdict {
	if group := policy.Ref().Group; group == templates || group == constraints {
		return []proof.Verdict{proof.Violated, proof.Spared}
	}
	return nil
}

func check(objects []*source.Node) error {
	for _, config := range in(configs, objects) {
		if ref := config.Ref(); ref.Name != "config" || ref.Namespace != namespace {
			return config.Errorf("name it `config`, in the namespace `"+namespace+"`", "Gatekeeper ignores %s", ref)
		}
	}
	return nil
}

func phased(object *source.Node, phase proof.Phase) *source.Node {
	action := map[proof.Phase]string{proof.AuditPhase: "dryrun", proof.WarnPhase: "warn", proof.EnforcePhase: "deny"}[phase]
	edited, err := object.Set(source.Keys("spec", "enforcementAction"), source.FromValue(action))
	if err != nil || object.Ref().Group != constraints {
		return object
	}
	return edited.Without(source.Keys("spec", "scopedEnforcementActions"))
}
