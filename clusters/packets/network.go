package packets

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Plugin is what wires the pods.
type Plugin string

// The plugins.
const (
	Cilium Plugin = "cilium"
	// NoPlugin routes packets and acts on no policy.
	NoPlugin Plugin = "none"
)

// Network is a disposable cluster that carries packets. It is for one goroutine at a time.
type Network interface {
	// Arrange replaces the topology, and leaves no policy in place. After a *world.Refusal it can be called again.
	Arrange(ctx context.Context, t Topology) error
	// Wire makes the topology's pods ready for probes through the plugin, and leaves no policy in place.
	Wire(ctx context.Context, plugin Plugin) error
	// Enforce makes these the only network policies, and returns how long it took until every pod had them.
	Enforce(ctx context.Context, policies []*source.Node) (time.Duration, error)
	// Probe tries one connection. An error means that the cluster is lost.
	Probe(ctx context.Context, plugin Plugin, p Probe) (Result, error)
}

// The canary is a pod that a policy forbids to reach the API server.
var (
	canary       = Pod{Namespace: world.SentinelNamespace, Name: "canary", Labels: map[string]string{"canary": "true"}, Dials: true}
	canaryProbe  = Probe{From: canary.Place(), To: Backend{APIServer, APIServerPort}, Protocol: proof.TCP}
	canaryPolicy = world.Object(`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: canary, namespace: %s},
		spec: {podSelector: {matchLabels: {canary: "true"}}, policyTypes: [Egress]}}`, world.SentinelNamespace)
)

// WithCanary is the topology with the places that AwaitAnswers and Enforces need.
func (t Topology) WithCanary() Topology {
	t.Pods = append(slices.Clip(t.Pods), canary)
	t.Hosts = maps.Clone(t.Hosts)
	t.Hosts[APIServer] = []Port{{Number: APIServerPort, Protocol: proof.TCP}}
	return t
}

// Surrounded is the topology's objects and the given ones, with all that they take for granted.
func (t Topology) Surrounded(more []*source.Node) []*source.Node {
	// What is in teeth's own namespace needs no surroundings, and they would replace its sentinels.
	return slices.DeleteFunc(world.Surround(slices.Concat(t.Objects, more), nil), func(n *source.Node) bool {
		return n.Ref() == source.Ref{Kind: "Namespace", Name: world.SentinelNamespace} || n.Is("", "ServiceAccount") && n.Ref().Namespace == world.SentinelNamespace
	})
}

// AwaitAnswer sends a probe until it connects. No policy is in place, so this is no verdict.
func AwaitAnswer(ctx context.Context, n Network, plugin Plugin, p Probe) error {
	var last Result
	err := world.Await(ctx, fmt.Sprintf("%s to answer %s", p.To.Place, p.From), func() (_ bool, err error) {
		last, err = n.Probe(ctx, plugin, p)
		return last.Verdict == proof.Connected, err
	})
	if err != nil && last.Failure != "" {
		err = fmt.Errorf("%w: %s", err, last.Failure)
	}
	return err
}

// AwaitBalancing sends the canary through a Service until each backend answers.
func (t Topology) AwaitBalancing(ctx context.Context, n Network, service Service, port ServicePort) error {
	for _, backend := range port.Backends {
		if !slices.Contains(t.PortsOf(backend.Place), Port{Number: backend.Port, Protocol: port.Protocol}) {
			return nil // its cases will say so
		}
	}
	for _, backend := range port.Backends {
		probe := Probe{From: canary.Place(), To: backend, Protocol: port.Protocol, Service: service.Key(), ServicePort: port.Number, Query: service.DNSName()}
		if err := AwaitAnswer(ctx, n, Cilium, probe); err != nil {
			return err
		}
	}
	return nil
}

// Enforces sees whether the plugin acts on a policy at all. It leaves none in place.
func Enforces(ctx context.Context, n Network, plugin Plugin) (bool, error) {
	if _, err := n.Enforce(ctx, []*source.Node{canaryPolicy}); err != nil {
		return false, err
	}
	result, err := n.Probe(ctx, plugin, canaryProbe)
	if err == nil && result.Verdict == "" {
		err = fmt.Errorf("the canary's probe failed: %s", result.Failure)
	}
	if err != nil {
		return false, err
	}
	_, err = n.Enforce(ctx, nil)
	return result.Verdict == proof.Blocked, err
}
