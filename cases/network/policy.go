package network

import (
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/cilium"
	"github.com/proof-of-teeth/teeth/internal/source"
)

func isKubernetes(object *source.Node) bool { return object.Is("networking.k8s.io", "NetworkPolicy") }

func isCilium(object *source.Node) bool {
	return object.Is(cilium.Group, "CiliumNetworkPolicy", "CiliumClusterwideNetworkPolicy")
}

func isPolicy(object *source.Node) bool { return isKubernetes(object) || isCilium(object) }

func isCIDRGroup(object *source.Node) bool { return object.Is(cilium.Group, "CiliumCIDRGroup") }

// direction is the keys under which a policy speaks of traffic one way.
type direction struct{ key, denyKey, policyType, peers string }

var directions = []direction{{"ingress", "ingressDeny", "Ingress", "from"}, {"egress", "egressDeny", "Egress", "to"}}

// specs returns the paths of a policy's specs, of which Cilium's may have several.
func specs(policy *source.Node) (paths []source.Path) {
	if !isPolicy(policy) {
		return nil
	}
	if policy.Get("spec") != nil {
		paths = append(paths, source.Keys("spec"))
	}
	for i := range policy.Get("specs").Elements() {
		paths = append(paths, source.Keys("specs").Index(i))
	}
	return paths
}

// rule is one entry of a list of ingress, egress or deny rules.
type rule struct {
	*source.Node
	direction
	spec, list, at source.Path
	deny           bool
}

func rules(policy *source.Node) (all []rule) {
	for _, spec := range specs(policy) {
		for _, d := range directions {
			for _, key := range []string{d.key, d.denyKey} {
				for i, n := range policy.At(spec.Key(key)).Elements() {
					all = append(all, rule{Node: n, direction: d, spec: spec, list: spec.Key(key), at: spec.Key(key).Index(i), deny: key == d.denyKey})
				}
			}
		}
	}
	return all
}

// isolated lists the policyTypes of a NetworkPolicy, as the API server would default them.
func isolated(policy *source.Node) []string {
	if types := policy.Get("spec", "policyTypes").Texts(); len(types) > 0 {
		return types
	}
	if len(policy.Get("spec", "egress").Elements()) > 0 {
		return []string{"Ingress", "Egress"}
	}
	return []string{"Ingress"}
}

// pruned is a mutated policy without the specs that have no rule left, which Cilium would refuse; nil if that is all.
func pruned(policy *source.Node) *source.Node {
	if !isCilium(policy) {
		return policy
	}
	left := rules(policy)
	for _, spec := range slices.Backward(specs(policy)) {
		if !slices.ContainsFunc(left, func(r rule) bool { return slices.Equal(r.spec, spec) }) {
			policy = policy.Without(spec)
		}
	}
	if len(left) == 0 {
		return nil
	}
	return policy
}

// beyondSandbox maps the keys of a Cilium policy that the sandbox cannot enforce to what they need.
var beyondSandbox = map[string]string{
	"http": "Envoy", "kafka": "Envoy", "l7": "Envoy", "l7proto": "Envoy", "listener": "Envoy", "serverNames": "Envoy",
	"terminatingTLS": "Envoy", "originatingTLS": "Envoy", "authentication": "SPIRE", "toGroups": "the Cilium operator",
	"fromGroups": "the Cilium operator", "nodeSelector": "the host firewall",
}

// unsupported returns a *cases.Skip for a policy that must never reach the agent: one HTTP rule stops it enforcing anything.
func unsupported(policies []*source.Node, fleet *clusters.Fleet) (skip error) {
	for _, policy := range policies {
		for _, spec := range specs(policy) {
			policy.At(spec).Walk(func(at source.Path, _ *source.Node) {
				if len(at) == 0 || skip != nil || !isCilium(policy) || len(at) > 1 && at[len(at)-2].Name() == "matchLabels" {
					return
				}
				if need := beyondSandbox[at[len(at)-1].Name()]; need != "" && (need != "Envoy" || !fleet.HasEnvoy()) {
					path := slices.Concat(spec, at)
					skip = &cases.Skip{Reason: fmt.Sprintf("%s: %s of %s needs %s, which the %s cluster lacks; move that rule into a policy of its own, outside this suite",
						policy.PositionOf(path), path, policy.Ref(), need, fleet.Lightest(clusters.Sandbox))}
				}
			})
		}
	}
	return skip
}
