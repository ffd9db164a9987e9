package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Arrange implements packets.Network.
func (s *Sandbox) Arrange(ctx context.Context, t packets.Topology) error {
	if _, err := s.Enforce(ctx, nil); err != nil {
		return err
	}
	for _, site := range s.sites {
		if err := site.clear(ctx); err != nil {
			return err
		}
	}
	s.topology, s.Names = t.WithCanary(), len(t.Names) > 0
	var objects []*source.Node
	for _, pod := range s.topology.Pods {
		objects = append(objects, podObject(pod))
	}
	for _, service := range t.Services {
		if service.Key() != "default/kubernetes" { // the server keeps that one itself
			objects = append(objects, world.Typed(service.Object()))
		}
	}
	// Everything goes first, for a pod that lived on would keep its old status.
	err := cmp.Or(s.Surround(ctx, s.base), s.Surround(ctx, slices.Concat(s.base, t.Surrounded(objects))))
	if err == nil {
		s.clusterIPs, err = t.ClusterIPs(ctx, s.World)
	}
	if err != nil {
		return err
	}
	return s.Wire(ctx, s.plugin)
}

// Wire implements packets.Network.
func (s *Sandbox) Wire(ctx context.Context, plugin packets.Plugin) error {
	site, err := s.site(plugin)
	if err != nil {
		return err
	}
	if _, err := s.Enforce(ctx, nil); err != nil || site.addresses != nil {
		return err
	}
	site.addresses, site.networks = map[packets.Place]netip.Addr{}, map[packets.Place]network{}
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
		site.names[name] = site.addresses[place]
	}
	for _, service := range s.topology.Services {
		if address, ok := s.clusterIPs[service.Key()]; ok {
			site.names[service.DNSName()] = address
		}
	}
	if err := site.listenAll(s.topology); err != nil || site.agent == nil {
		return err
	}
	return cmp.Or(site.agent.AwaitIdentities(ctx, s.topology.Objects), s.serve(ctx, site))
}

func (s *Sandbox) wirePod(ctx context.Context, site *site, pod packets.Pod) error {
	stored, err := s.World.Stored(ctx, podObject(pod))
	if err != nil {
		return err
	}
	address, err := site.attach(ctx, pod, stored.Get("metadata", "uid").Text())
	if site.addresses[pod.Place()] = address; err != nil || site.agent == nil {
		return err
	}
	site.agent.Pods[pod.Place()] = address
	return s.World.SetStatus(ctx, stored, podStatus(address))
}

// serve gives the Services their endpoints, and waits until the agent has them.
func (s *Sandbox) serve(ctx context.Context, site *site) error {
	objects := slices.Clone(s.Around())
	for _, service := range s.topology.Services {
		objects = append(objects, endpointSlices(service, site.addresses)...)
	}
	if err := s.Surround(ctx, objects); err != nil {
		return err
	}
	return s.AwaitServices(ctx, s, s.topology, s.clusterIPs)
}
