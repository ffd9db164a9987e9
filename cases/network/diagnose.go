package network

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/live"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// addCauses notes the slips in a NetworkPolicy that may have let a route through. No verdict depends on them.
func (t *trial) addCauses(notes []proof.Note, r route) []proof.Note {
	if r.expect != proof.Blocked || !t.variant.Baseline || !t.enforces[t.plugin] {
		return notes
	}
	add := func(policy *source.Node, at source.Path, format string, args ...any) {
		if n := (proof.Note{Position: policy.PositionOf(at), Text: fmt.Sprintf(format, args...)}); !slices.Contains(notes, n) {
			notes = append(notes, n)
		}
	}
	for _, policy := range t.variant.Policies {
		if !isKubernetes(policy) {
			continue
		}
		if !slices.ContainsFunc(t.atlas.workloads, func(w *workload) bool { return selects(policy, w) }) {
			add(policy, nil, "%s selects no pod in namespace %q", policy.Ref(), policy.Ref().Placed().Namespace)
		}
		for _, rule := range rules(policy) {
			for _, i := range splitPeers(rule.Get(rule.peers).Elements()) {
				add(policy, rule.at.Key(rule.peers).Index(i+1),
					"this dash makes two peers, of which either is enough; without it, the namespace and the pod selector would both have to match")
			}
		}
	}
	return notes
}

func selects(policy *source.Node, w *workload) bool {
	return w.Namespace == policy.Ref().Placed().Namespace && live.Selects(cmp.Or(policy.Get("spec", "podSelector"), &source.Node{Shape: source.Map}), w.Labels)
}

// splitPeers returns the index of each peer that has one selector and is followed by a peer with the other.
func splitPeers(peers []*source.Node) (found []int) {
	only := func(peer *source.Node, key string) bool { return len(peer.Entries()) == 1 && peer.Get(key) != nil }
	for i := range max(0, len(peers)-1) {
		if only(peers[i], "namespaceSelector") && only(peers[i+1], "podSelector") || only(peers[i], "podSelector") && only(peers[i+1], "namespaceSelector") {
			found = append(found, i)
		}
	}
	return found
}
