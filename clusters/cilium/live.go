package cilium

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/cilium/cilium/api/v1/models"

	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Group is the API group of Cilium's policies.
const Group = "cilium.io"

// sentinel is a policy of the given one's kind that selects no pod. The agent
// takes each kind in order: once it has the sentinel, it has dealt with the rest.
func sentinel(like *source.Node, mark string) *source.Node {
	spec := fmt.Sprintf(`{podSelector: {matchLabels: {sentinel: %s}}}`, mark)
	version := like.Get("apiVersion").Text()
	if like.Ref().Group == Group {
		spec = fmt.Sprintf(`{endpointSelector: {matchLabels: {sentinel: %s}}, ingress: [{}]}`, mark)
	}
	return world.Object(`{apiVersion: %s, kind: %s, metadata: {name: teeth-sentinel, namespace: %s}, spec: %s}`, version, like.Ref().Kind, world.SentinelNamespace, spec)
}

// awaitRules returns the agent's rules once they hold all of present and none of absent.
func (a *Agent) awaitRules(ctx context.Context, present, absent []string) (rules models.Policy, err error) {
	holds := func(text string) bool { return strings.Contains(rules.Policy, text) }
	err = world.Await(ctx, "Cilium to take the policies", func() (bool, error) {
		err := a.get(ctx, "policy", &rules)
		return !slices.ContainsFunc(present, func(text string) bool { return !holds(text) }) && !slices.ContainsFunc(absent, holds), err
	})
	return rules, err
}

// awaitEndpoints returns when each of the agent's pods has an endpoint that is ready and meets the test.
func (a *Agent) awaitEndpoints(ctx context.Context, what string, meets func(packets.Place, *models.EndpointStatus) bool) error {
	return world.Await(ctx, what, func() (bool, error) {
		var endpoints []*models.Endpoint
		if err := a.get(ctx, "endpoint", &endpoints); err != nil {
			return false, err
		}
		for place, address := range a.Pods {
			if !slices.ContainsFunc(endpoints, func(e *models.Endpoint) bool {
				status := e.Status
				return status != nil && status.Networking != nil && len(status.Networking.Addressing) > 0 && status.Networking.Addressing[0].IPv4 == address.String() &&
					status.State != nil && *status.State == models.EndpointStateReady && meets(place, status)
			}) {
				return false, nil
			}
		}
		return true, nil
	})
}

func (a *Agent) awaitRevision(ctx context.Context, revision int64) error {
	return a.awaitEndpoints(ctx, "every pod to enforce the policies", func(_ packets.Place, status *models.EndpointStatus) bool {
		return status.Policy != nil && status.Policy.Realized != nil && status.Policy.Realized.PolicyRevision >= revision
	})
}

// AwaitIdentities guards against an agent that met a pod before its namespace's newest labels.
func (a *Agent) AwaitIdentities(ctx context.Context, namespaces []*source.Node) error {
	const prefix = "k8s:io.cilium.k8s.namespace.labels."
	return a.awaitEndpoints(ctx, "every pod to have its identity", func(place packets.Place, status *models.EndpointStatus) bool {
		name, _, _ := strings.Cut(string(place), "/")
		if name == world.SentinelNamespace {
			return true
		}
		want, got := map[string]string{"kubernetes.io/metadata.name": name}, map[string]string{}
		for _, namespace := range namespaces {
			if namespace.Is("", "Namespace") && namespace.Ref().Name == name {
				maps.Copy(want, namespace.Get("metadata", "labels").Strings())
			}
		}
		if status.Identity == nil {
			return false
		}
		for _, label := range status.Identity.Labels {
			if pair, ok := strings.CutPrefix(label, prefix); ok {
				key, value, _ := strings.Cut(pair, "=")
				got[key] = value
			}
		}
		return maps.Equal(want, got)
	})
}

// awaitService returns when the agent knows all the backends of a Service's port. Its datapath may not yet.
func (a *Agent) awaitService(ctx context.Context, address netip.Addr, port packets.ServicePort) error {
	return world.Await(ctx, "Cilium to take the Services", func() (bool, error) {
		var services []*models.Service
		err := a.get(ctx, "service", &services)
		return slices.ContainsFunc(services, func(s *models.Service) bool {
			if s.Status == nil || s.Status.Realized == nil {
				return false
			}
			front := s.Status.Realized.FrontendAddress
			return front.IP == address.String() && int(front.Port) == port.Number && strings.EqualFold(front.Protocol, string(port.Protocol)) &&
				len(s.Status.Realized.BackendAddresses) == len(port.Backends)
		}), err
	})
}

// AwaitPeers returns when the agent knows another node's pods by the identities that they have there.
func (a *Agent) AwaitPeers(ctx context.Context, other *Agent) error {
	want := map[string]int64{}
	err := other.awaitEndpoints(ctx, "every pod to have its identity", func(place packets.Place, status *models.EndpointStatus) bool {
		if status.Identity != nil {
			want[other.Pods[place].String()+"/32"] = status.Identity.ID
		}
		return status.Identity != nil
	})
	if err != nil {
		return err
	}
	return world.Await(ctx, "the nodes to know each other's pods", func() (bool, error) {
		var entries []*models.IPListEntry
		var identities []*models.Identity
		err := errors.Join(a.get(ctx, "ip", &entries), a.get(ctx, "identity", &identities))
		for prefix, id := range want {
			if !slices.ContainsFunc(entries, func(e *models.IPListEntry) bool { return *e.Cidr == prefix && *e.Identity == id }) ||
				!slices.ContainsFunc(identities, func(known *models.Identity) bool { return known.ID == id }) {
				return false, err
			}
		}
		return true, err
	})
}
