package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// The canary is a pod that a policy forbids to reach the API server's stand-in.
var (
	canary       = Pod{Namespace: world.SentinelNamespace, Name: "canary", Labels: map[string]string{"canary": "true"}}
	canaryProbe  = Probe{From: canary.Place(), To: Backend{APIServer, APIServerPort}, Protocol: proof.TCP}
	canaryPolicy = world.Object(`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: canary, namespace: %s},
		spec: {podSelector: {matchLabels: {canary: "true"}}, policyTypes: [Egress]}}`, world.SentinelNamespace)
)

// APIServerPort is where the stand-in for the API server listens.
const APIServerPort = 6443

// Arrange replaces the topology, and leaves no policy in place. After a *world.Refusal it can be called again.
func (s *Sandbox) Arrange(ctx context.Context, t Topology) error {
	if _, err := s.Enforce(ctx, nil); err != nil {
		return err
	}
	for _, site := range s.sites {
		if err := site.clear(ctx); err != nil {
			return err
		}
	}
	t.Pods = append(slices.Clip(t.Pods), canary)
	t.Hosts = maps.Clone(t.Hosts)
	t.Hosts[APIServer] = []Port{{Number: APIServerPort, Protocol: proof.TCP}}
	s.topology = t

	objects := slices.Clone(t.Objects)
	for _, pod := range t.Pods {
		objects = append(objects, pod.object())
	}
	for _, service := range t.Services {
		if service.Key() != "default/kubernetes" { // the server keeps that one itself
			objects = append(objects, service.object())
		}
	}
	// What is in teeth's own namespace needs no surroundings, and they would replace its sentinels.
	s.arranged = slices.DeleteFunc(world.Surround(objects, nil), func(n *source.Node) bool {
		return n.Ref() == source.Ref{Kind: "Namespace", Name: world.SentinelNamespace} || n.Is("", "ServiceAccount") && n.Ref().Namespace == world.SentinelNamespace
	})
	// Everything goes first, for a pod that lived on would keep its old status.
	if err := cmp.Or(s.World.Become(ctx, s.base), s.World.Become(ctx, slices.Concat(s.base, s.arranged))); err != nil {
		return err
	}
	if err := s.findClusterIPs(ctx); err != nil {
		return err
	}
	return s.Wire(ctx, s.Plugin)
}

func (s *Sandbox) findClusterIPs(ctx context.Context) error {
	s.clusterIPs = map[string]netip.Addr{}
	for _, service := range s.topology.Services {
		stored, err := s.World.Stored(ctx, service.object())
		if err != nil {
			return err
		}
		if address, err := netip.ParseAddr(stored.Get("spec", "clusterIP").Text()); err == nil {
			s.clusterIPs[service.Key()] = address
		}
	}
	return nil
}

// Wire gives the topology's pods their networks through the plugin, unless they have them. It leaves no policy in place.
func (s *Sandbox) Wire(ctx context.Context, plugin Plugin) error {
	site, err := s.site(plugin)
	if err != nil {
		return err
	}
	if _, err := s.Enforce(ctx, nil); err != nil || site.places != nil {
		return err
	}
	site.places = map[Place]location{}
	if err := site.addHosts(ctx, s.topology.Hosts); err != nil {
		return err
	}
	for _, pod := range s.topology.Pods {
		if err := s.wirePod(ctx, site, pod); err != nil {
			return fmt.Errorf("wiring %s: %w", pod.Place(), err)
		}
	}
	site.names = map[string]netip.Addr{}
	for name, place := range s.topology.Names {
		site.names[name] = site.places[place].address
	}
	for _, service := range s.topology.Services {
		if address, ok := s.clusterIPs[service.Key()]; ok {
			site.names[service.DNSName()] = address
		}
	}
	if err := site.listenAll(); err != nil {
		return err
	}
	if site.agent != nil {
		if err := cmp.Or(site.awaitIdentities(ctx, s.topology.Objects), s.serve(ctx, site)); err != nil {
			return err
		}
	}
	return s.tryCanary(ctx, plugin)
}

func (s *Sandbox) wirePod(ctx context.Context, site *site, pod Pod) error {
	stored, err := s.World.Stored(ctx, pod.object())
	if err != nil {
		return err
	}
	at, err := site.attach(ctx, pod, stored.Get("metadata", "uid").Text())
	if site.places[pod.Place()] = at; err != nil || site.agent == nil {
		return err
	}
	return s.World.SetStatus(ctx, stored, podStatus(at.address))
}

// serve gives the Services their endpoints, and waits until the agent has them.
func (s *Sandbox) serve(ctx context.Context, site *site) error {
	for _, service := range s.topology.Services {
		s.arranged = append(s.arranged, service.slices(func(p Place) netip.Addr { return site.places[p].address })...)
	}
	if err := s.World.Become(ctx, slices.Concat(s.base, s.arranged)); err != nil {
		return err
	}
	for _, service := range s.topology.Services {
		for _, port := range service.Ports {
			if address, balanced := s.clusterIPs[service.Key()]; balanced && len(port.Backends) > 0 {
				if err := cmp.Or(site.agent.awaitService(ctx, address, port), s.awaitBalancing(ctx, service, port)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// awaitBalancing sends the canary through a Service until each backend answers. No policy is in place, so this is no verdict.
func (s *Sandbox) awaitBalancing(ctx context.Context, service Service, port ServicePort) error {
	for _, backend := range port.Backends {
		listens := func(p Port) bool { return p.Number == backend.Port && p.Protocol == port.Protocol }
		if !slices.ContainsFunc(s.sites[Cilium].places[backend.Place].ports, listens) {
			return nil // its cases will say so
		}
	}
	for _, backend := range port.Backends {
		probe := Probe{From: canary.Place(), To: backend, Protocol: port.Protocol, Service: service.Key(), ServicePort: port.Number, Query: service.DNSName()}
		if err := world.Await(ctx, "Service "+service.Key()+" to answer", func() (bool, error) {
			result, err := s.Probe(ctx, Cilium, probe)
			return result.Verdict == proof.Connected, err
		}); err != nil {
			return err
		}
	}
	return nil
}

// tryCanary sees whether the plugin acts on a policy at all.
func (s *Sandbox) tryCanary(ctx context.Context, plugin Plugin) error {
	if _, err := s.Enforce(ctx, []*source.Node{canaryPolicy}); err != nil {
		return err
	}
	result, err := s.Probe(ctx, plugin, canaryProbe)
	if err == nil && result.Verdict == "" {
		err = fmt.Errorf("the sandbox's own probe failed: %s", result.Failure)
	}
	if err != nil {
		return err
	}
	s.sites[plugin].enforces = result.Verdict == proof.Blocked
	_, err = s.Enforce(ctx, nil)
	return err
}
