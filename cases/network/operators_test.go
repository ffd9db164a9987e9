package network

import (
	"slices"
	"strings"
	"testing"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

func TestOperators(t *testing.T) {
	const (
		kubernetes = "networking.k8s.io/v1, kind: NetworkPolicy"
		cilium     = "cilium.io/v2, kind: CiliumNetworkPolicy"
		pod, space = "podSelector: {matchLabels: {a: b}}", "namespaceSelector: {matchLabels: {c: d}}"
	)
	for _, c := range []struct {
		operator, kind, spec string
		want                 []string
	}{
		{"remove-rule", kubernetes, "egress: [{}]", []string{"egress: [], policyTypes: [Ingress, Egress]"}},
		{"remove-rule", cilium, "egress: [{toEntities: [world]}], egressDeny: [{toEntities: [host]}]",
			[]string{"egress: [{}], egressDeny: [{toEntities: [host]}]", "egress: [{toEntities: [world]}], egressDeny: []"}},
		{"drop-direction", kubernetes, "egress: [{}]", []string{"egress: [{}], policyTypes: [Egress]", "policyTypes: [Ingress]"}},
		{"drop-direction", kubernetes, "ingress: [{}]", nil},
		{"split-peer", kubernetes, "ingress: [{from: [{" + space + ", " + pod + "}]}]", []string{"ingress: [{from: [{" + space + "}, {" + pod + "}]}]"}},
		{"split-peer", cilium, "ingress: [{fromEndpoints: [{matchLabels: {a: b, io.kubernetes.pod.namespace: c}}]}]",
			[]string{"ingress: [{fromEndpoints: [{matchLabels: {io.kubernetes.pod.namespace: c}}, {matchLabels: {a: b}}]}]"}},
		{"join-peers", kubernetes, "ingress: [{from: [{" + space + "}, {" + pod + "}]}]", []string{"ingress: [{from: [{" + space + ", " + pod + "}]}]"}},
		{"empty-selector", kubernetes, pod + ", ingress: [{from: [{podSelector: {}}]}]", []string{"podSelector: {}, ingress: [{from: [{podSelector: {}}]}]"}},
		{"drop-label", kubernetes, "podSelector: {matchLabels: {a: b, c: d}}", []string{"podSelector: {matchLabels: {c: d}}", pod}},
		{"drop-port", kubernetes, "ingress: [{ports: [{port: 1}, {port: 2}]}]", []string{"ingress: [{}]", "ingress: [{ports: [{port: 2}]}]", "ingress: [{ports: [{port: 1}]}]"}},
		{"change-port", cilium, `ingress: [{toPorts: [{ports: [{port: "80"}]}]}]`, []string{`ingress: [{toPorts: [{ports: [{port: "81"}]}]}]`}},
		{"widen-port", kubernetes, "ingress: [{ports: [{port: http}]}]", []string{"ingress: [{ports: [{port: 1, endPort: 65535}]}]"}},
		{"change-protocol", kubernetes, "ingress: [{ports: [{port: 80}]}]", []string{"ingress: [{ports: [{port: 80, protocol: UDP}]}]"}},
		{"widen-cidr", cilium, "egress: [{toCIDR: [10.1.0.0/16, 0.0.0.0/0]}]", []string{"egress: [{toCIDR: [10.0.0.0/15, 0.0.0.0/0]}]"}},
		{"drop-except", kubernetes, "egress: [{to: [{ipBlock: {except: [10.0.0.0/8]}}]}]", []string{"egress: [{to: [{ipBlock: {except: []}}]}]"}},
	} {
		t.Run(c.operator, func(t *testing.T) {
			object := func(spec string) *source.Node {
				return world.Object("{apiVersion: %s, metadata: {name: p}, spec: {%s}}", c.kind, spec)
			}
			policies := []*source.Node{object(c.spec)}
			var got, want []string
			for _, m := range slices.Concat(mutants.Generate(operators, proof.Rule, policies), mutants.Generate(operators, proof.Fine, policies)) {
				if mutated, err := mutants.Apply(policies, m); err != nil {
					t.Error(err)
				} else if m.Operator.Name == c.operator {
					got = append(got, mutated[0].Get("spec").Compact())
				}
			}
			for _, spec := range c.want {
				want = append(want, object(spec).Get("spec").Compact())
			}
			if !slices.Equal(got, want) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		})
	}
}
