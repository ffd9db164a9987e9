// Package sandbox runs the real Cilium agent and CNI plugin beside an API
// server, in namespaces of their own with no route out. A pod is a network
// namespace in which this process listens and from which it dials.
package sandbox

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Plugin is what wires the pods.
type Plugin string

// The plugins.
const (
	Cilium Plugin = "cilium"
	// NoPlugin routes packets and knows nothing of policies.
	NoPlugin Plugin = "none"
)

// Sandbox is an API server and its node. It is for one goroutine at a time.
type Sandbox struct {
	*envtest.Server
	// Plugin is what the sandbox was started with. Any sandbox can also probe with NoPlugin.
	Plugin Plugin
	sites  map[Plugin]*site

	// base is the objects that every topology needs, and arranged those of the current one.
	base, arranged []*source.Node
	topology       Topology
	clusterIPs     map[string]netip.Addr
	policies       []installed
	// leaving holds the UIDs of deleted policies that the agent may still have,
	// and unsure the policies that it may have yet to hear of.
	leaving []string
	unsure  []*source.Node
	nonce   int
}

// crdFiles are the definitions that the agent waits for.
const crdFiles = components.CRDs + "/*/cilium{identities,endpoints,nodes,networkpolicies,clusterwidenetworkpolicies,cidrgroups,podippools,loadbalancerippools,l2announcementpolicies}.yaml"

// Start takes over a new server, and returns a sandbox without pods.
func Start(ctx context.Context, server *envtest.Server, cilium components.Installed, plugin Plugin) (*Sandbox, error) {
	s := &Sandbox{Server: server, Plugin: plugin, sites: map[Plugin]*site{}}
	ctx, cancel := s.Bind(ctx)
	defer cancel()
	if err := s.start(ctx, cilium); err != nil {
		err = s.Explain(err)
		s.Stop()
		return nil, fmt.Errorf("starting the sandbox: %w", err)
	}
	return s, nil
}

func (s *Sandbox) start(ctx context.Context, cilium components.Installed) error {
	crds, err := cilium.Objects(crdFiles)
	if err != nil {
		return err
	}
	s.base = append(crds, nodeObject)
	if err := s.World.Become(ctx, s.base); err != nil {
		return err
	}
	main, err := s.site(s.Plugin)
	if err != nil || s.Plugin == NoPlugin {
		return err
	}
	if main.agent, err = launchAgent(main.node, s.Server, cilium); err != nil {
		return err
	}
	if err := main.agent.awaitReady(ctx); err != nil {
		return err
	}
	s.Components = append(s.Components, proof.Component{Name: components.CiliumAgent, Version: main.agent.version})
	return nil
}

func (s *Sandbox) site(plugin Plugin) (*site, error) {
	if s.sites[plugin] == nil {
		n, err := startNode()
		if err != nil {
			return nil, err
		}
		s.sites[plugin] = &site{node: n}
	}
	return s.sites[plugin], nil
}

// Probe tries one connection among pods that the plugin has wired. An error means that the sandbox is lost.
func (s *Sandbox) Probe(ctx context.Context, plugin Plugin, p Probe) (Result, error) {
	site := s.sites[plugin]
	to := netip.AddrPortFrom(site.places[p.To.Place].address, uint16(p.To.Port))
	// Without the agent nothing balances Services, and the backend is dialled itself.
	clusterIP, balanced := s.clusterIPs[p.Service]
	if balanced = balanced && site.agent != nil; balanced {
		to = netip.AddrPortFrom(clusterIP, uint16(p.ServicePort))
	}
	// The datapath picks a backend by chance. Asking again for another backend is no retry of a verdict.
	const mostDraws = 1000
	for range mostDraws {
		result, err := site.probe(ctx, p, to)
		switch {
		case err != nil, result.Verdict == "", result.Reached == p.To.Place:
			return result, err
		case !balanced || !slices.ContainsFunc(s.backends(p), func(b Backend) bool { return b.Place == result.Reached }):
			return Result{Failure: fmt.Sprintf("it ended at %q, not at %s", result.Reached, p.To.Place)}, nil
		}
	}
	return Result{Failure: fmt.Sprintf("the Service never led to %s", p.To.Place)}, nil
}

func (s *Sandbox) backends(p Probe) (all []Backend) {
	for _, service := range s.topology.Services {
		for _, port := range service.Ports {
			if service.Key() == p.Service {
				all = append(all, port.Backends...)
			}
		}
	}
	return all
}

// Enforces reports whether a policy was seen to stop a packet among the plugin's pods.
func (s *Sandbox) Enforces(plugin Plugin) bool { return s.sites[plugin].enforces }

// Stop ends the nodes and the server.
func (s *Sandbox) Stop() {
	for _, site := range s.sites {
		site.stop()
	}
	s.Server.Stop()
}
