package clusters

import (
	"context"
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// fixedKinds returns the CRDs that the engines must find when they start.
func fixedKinds(ground []*source.Node, engines []*engine.Engine) []*source.Node {
	if !slices.ContainsFunc(engines, func(e *engine.Engine) bool { return e.FixedKinds }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(ground), func(n *source.Node) bool { return !world.IsCRD(n) })
}

// outfit adds to need that the engines run beside the server, as its guests in the same order.
func (f *Fleet) outfit(ctx context.Context, need *envtest.Need, engines []*engine.Engine) error {
	if len(engines) == 0 {
		return nil
	}
	definitions := fixedKinds(need.Ground, engines)
	need.Outfit = world.DefinitionsDigest(definitions)
	for _, e := range engines {
		if _, err := f.component(ctx, e.Component()); err != nil { // a build must not keep a server waiting
			return err
		}
		need.Outfit += " " + e.Name
	}
	need.Equip = func(ctx context.Context, server *envtest.Server) error {
		if err := server.World.Become(ctx, definitions); err != nil {
			return err
		}
		for _, e := range engines {
			running, err := f.startEngine(ctx, e, e.Component(), server)
			if err != nil {
				return err
			}
			server.Guests = append(server.Guests, running)
		}
		return nil
	}
	return nil
}

func (f *Fleet) startEngine(ctx context.Context, e *engine.Engine, c components.Component, server *envtest.Server) (engine.Running, error) {
	programs, err := f.component(ctx, c)
	if err != nil {
		return nil, err
	}
	running, err := e.Start(ctx, engine.Host{Server: server, Programs: programs, Egress: f.Egress})
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", e.Name, err)
	}
	return running, nil
}

// borrowKindServer is BorrowServer on kind. An engine stays there, idle, for the suites that follow.
func (f *Fleet) borrowKindServer(ctx context.Context, objects, ground []*source.Node, engines []*engine.Engine) (*envtest.Server, error) {
	cluster, err := f.BorrowKind(ctx, objects)
	if err != nil {
		return nil, err
	}
	definitions := fixedKinds(ground, engines)
	if slices.ContainsFunc(engines, func(e *engine.Engine) bool { return e.FixedKinds }) {
		digest := world.DefinitionsDigest(definitions)
		if cluster.FixedKinds != "" && cluster.FixedKinds != digest {
			f.ReturnKind(false)
			return f.borrowKindServer(ctx, objects, ground, engines)
		}
		cluster.FixedKinds = digest
	}
	ctx, cancel := cluster.Bind(ctx)
	defer cancel()
	cluster.Guests, err = nil, cluster.World.Become(ctx, definitions)
	for _, e := range engines {
		if err == nil && cluster.Engines[e.Name] == nil {
			f.Store.Progress("kind: starting " + e.Name)
			cluster.Engines[e.Name], err = f.startEngine(ctx, e, e.Component().Manifests(), cluster.Server)
		}
		cluster.Guests = append(cluster.Guests, cluster.Engines[e.Name])
	}
	if err = cluster.Explain(err); err != nil {
		f.ReturnKind(false)
		return nil, err
	}
	return cluster.Server, nil
}
