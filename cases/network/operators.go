package network

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

const engine = "network"

var operators = []mutants.Operator{
	{Name: "remove-policy", Level: proof.Rule, Engine: engine, Find: removePolicy},
	{Name: "remove-rule", Level: proof.Rule, Engine: engine, Find: removeRules},
	{Name: "drop-direction", Level: proof.Fine, Engine: engine, Find: dropDirections},
	{Name: "split-peer", Level: proof.Fine, Engine: engine, Find: within(splitPeer)},
	{Name: "join-peers", Level: proof.Fine, Engine: engine, Find: within(joinPeers)},
	{Name: "drop-peer", Level: proof.Fine, Engine: engine, Find: within(dropPeer)},
	{Name: "empty-selector", Level: proof.Fine, Engine: engine, Find: within(emptySelector)},
	{Name: "drop-label", Level: proof.Fine, Engine: engine, Find: within(dropLabel)},
	{Name: "drop-port", Level: proof.Fine, Engine: engine, Find: within(dropPort)},
	{Name: "change-port", Level: proof.Fine, Engine: engine, Find: within(changePort)},
	{Name: "widen-port", Level: proof.Fine, Engine: engine, Find: within(widenPort)},
	{Name: "change-protocol", Level: proof.Fine, Engine: engine, Find: within(changeProtocol)},
	{Name: "widen-cidr", Level: proof.Fine, Engine: engine, Find: within(widenCIDR)},
	{Name: "drop-except", Level: proof.Fine, Engine: engine, Find: within(dropExcept)},
	{Name: "widen-name", Level: proof.Fine, Engine: engine, Find: within(widenName)},
}

func (j *judge) Mutants(level proof.Level) []mutants.Mutant {
	return mutants.Generate(operators, level, j.suite.Policies)
}

func removePolicy(policy *source.Node) []mutants.Change {
	if !isPolicy(policy) {
		return nil
	}
	return mutants.Delete(policy.Ref().Group, policy.Ref().Kind)(policy)
}

// removeRules keeps the pods isolated when the last rule that allows anything
// goes. Otherwise a blocked case would flip, and seem to prove a rule that no case uses.
func removeRules(policy *source.Node) (changes []mutants.Change) {
	for _, r := range rules(policy) {
		change := mutants.Change{
			Path: r.at, Edits: []source.Edit{{Path: r.at}}, Description: fmt.Sprintf("%s can be deleted", r.at),
			Identity: r.list[len(r.list)-1].Name() + mutants.Fingerprint(r.Node),
		}
		switch last := len(policy.At(r.list).Items) == 1 && !r.deny; {
		case last && isCilium(policy) && len(r.Entries()) > 0:
			change.Edits[0].Value, change.Description = &source.Node{Shape: source.Map}, fmt.Sprintf("%s can be made to allow nothing", r.at)
		case last && isKubernetes(policy) && r.key == "egress" && len(policy.Get("spec", "policyTypes").Elements()) == 0:
			change.Edits = append(change.Edits, source.Edit{Path: source.Keys("spec", "policyTypes"), Value: list(isolated(policy))})
			change.Description = fmt.Sprintf("%s can be made to allow nothing", r.at)
		}
		changes = append(changes, change)
	}
	return changes
}

func list(texts []string) *source.Node {
	n := &source.Node{Shape: source.List}
	for _, text := range texts {
		n.Items = append(n.Items, source.FromValue(text))
	}
	return n
}

// dropDirections is for policies with both: without its only one, a policy is as good as deleted.
func dropDirections(policy *source.Node) (changes []mutants.Change) {
	for _, spec := range specs(policy) {
		var both []mutants.Change
		for _, d := range directions {
			change := mutants.Change{Path: spec, Identity: d.key + mutants.Fingerprint(policy.At(spec).Get("endpointSelector")),
				Description: fmt.Sprintf("%s can stop covering %s", spec, d.key)}
			for _, key := range []string{d.key, d.denyKey} {
				if policy.At(spec.Key(key)) != nil {
					change.Path, change.Edits = spec.Key(key), append(change.Edits, source.Edit{Path: spec.Key(key)})
				}
			}
			if types := isolated(policy); isKubernetes(policy) {
				if !slices.Contains(types, d.policyType) {
					continue
				}
				others := slices.DeleteFunc(types, func(t string) bool { return t == d.policyType })
				change.Edits = append(change.Edits, source.Edit{Path: spec.Key("policyTypes"), Value: list(others)})
			}
			if len(change.Edits) > 0 {
				both = append(both, change)
			}
		}
		if len(both) == len(directions) {
			changes = append(changes, both...)
		}
	}
	return changes
}

func (j *judge) Hint(m mutants.Mutant) string {
	text := m.Policy.At(m.Path).Compact()
	switch {
	case len(j.cases) == 0:
		return "the suite has no `connect` or `reach` case"
	case m.Operator.Level == proof.Fine:
		return "add a connection that this change would let through or stop"
	case len(m.Path) == 0:
		return "add a `blocked` case that only this policy stops"
	case strings.Contains(text, `"icmps"`), strings.Contains(text, `"SCTP"`):
		return "only TCP and UDP can be probed"
	case strings.HasSuffix(m.Path[len(m.Path)-2].Name(), "Deny"):
		return "add a `blocked` case that another rule allows and only this one denies"
	}
	return "add a `connected` case that only this rule allows"
}
