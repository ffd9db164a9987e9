// Package sandbox runs the real Cilium agent and CNI plugin beside an API
// server, in namespaces of their own with no route out. A pod is a network
// namespace in which this process listens and from which it dials.
package sandbox

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/cilium"
	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/fixtures/probe/wire"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Sandbox is an API server and its node. It is a packets.Network.
type Sandbox struct {
	*envtest.Server
	*cilium.Enforcer
	// plugin is what the sandbox was started with. Any sandbox can also probe with NoPlugin.
	plugin packets.Plugin
	sites  map[packets.Plugin]*site

	// base is the objects that every topology needs.
	base       []*source.Node
	topology   packets.Topology
	clusterIPs map[string]netip.Addr
	ports      packets.SourcePorts
}

// crdFiles are the definitions that the agent waits for.
const crdFiles = components.CRDs + "/*/cilium{identities,endpoints,nodes,networkpolicies,clusterwidenetworkpolicies,cidrgroups,podippools,loadbalancerippools,l2announcementpolicies}.yaml"

// Start takes over a new server, and returns a sandbox without pods.
func Start(ctx context.Context, server *envtest.Server, programs components.Installed, plugin packets.Plugin) (*Sandbox, error) {
	s := &Sandbox{Server: server, Enforcer: cilium.NewEnforcer(server.World), plugin: plugin, sites: map[packets.Plugin]*site{}}
	ctx, cancel := s.Bind(ctx)
	defer cancel()
	if err := s.start(ctx, programs); err != nil {
		err = s.Explain(err)
		s.Stop()
		return nil, fmt.Errorf("starting the sandbox: %w", err)
	}
	return s, nil
}

func (s *Sandbox) start(ctx context.Context, programs components.Installed) error {
	crds, err := programs.Objects(crdFiles)
	if err != nil {
		return err
	}
	s.base = append(slices.Clip(crds), nodeObject)
	if err := s.Surround(ctx, s.base); err != nil {
		return err
	}
	main, err := s.site(s.plugin)
	if err != nil || s.plugin == packets.NoPlugin {
		return err
	}
	if main.agent, err = launchAgent(main.node, s.Server, programs); err != nil {
		return err
	}
	if err := main.agent.AwaitReady(ctx); err != nil {
		return err
	}
	s.Agents = []*cilium.Agent{main.agent.Agent}
	s.Components = append(s.Components, proof.Component{Name: components.CiliumAgent, Version: main.agent.Version})
	return nil
}

func (s *Sandbox) site(plugin packets.Plugin) (*site, error) {
	if s.sites[plugin] == nil {
		n, err := startNode()
		if err != nil {
			return nil, err
		}
		s.sites[plugin] = &site{node: n}
	}
	return s.sites[plugin], nil
}

// Probe tries one connection among pods that the plugin has wired.
func (s *Sandbox) Probe(ctx context.Context, plugin packets.Plugin, p packets.Probe) (packets.Result, error) {
	site := s.sites[plugin]
	line := packets.Line{Places: site.addresses, To: netip.AddrPortFrom(site.addresses[p.To.Place], uint16(p.To.Port))}
	// Without the agent nothing balances Services, and the backend is dialled itself.
	if clusterIP, balanced := s.clusterIPs[p.Service]; balanced && site.agent != nil {
		line.To = netip.AddrPortFrom(clusterIP, uint16(p.ServicePort))
	}
	from := site.networks[p.From]
	line.Exchange = func(ctx context.Context, r wire.Request) (wire.Answer, error) {
		return r.Exchange(ctx, func(ctx context.Context) (net.Conn, error) {
			return within(from, func() (net.Conn, error) { return r.Dial(ctx) })
		}), nil
	}
	var watch packets.Watch
	if site.agent != nil {
		watch = site.agent.flows.Watch
	}
	return s.topology.Draw(p, func() (packets.Result, error) { return p.Send(ctx, line, s.ports.Next(s.topology), watch) })
}

// Stop ends the nodes and the server.
func (s *Sandbox) Stop() {
	for _, site := range s.sites {
		site.stop()
	}
	s.Server.Stop()
}
