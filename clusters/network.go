package clusters

import (
	"context"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/kind"
	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/clusters/sandbox"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Network is a borrowed cluster that carries packets.
type Network struct {
	*envtest.Server
	packets.Network
	// Return gives it back. One that is not sound is stopped.
	Return func(sound bool)
}

// BorrowNetwork returns the sandbox or the kind cluster, once no other suite has it.
func (f *Fleet) BorrowNetwork(ctx context.Context) (*Network, error) {
	if f.Choice == Kind {
		cluster, err := f.BorrowKind(ctx, nil)
		if err != nil {
			return nil, err
		}
		return &Network{cluster.Server, cluster, f.ReturnKind}, nil
	}
	box, err := f.sandbox.borrow(func() (*sandbox.Sandbox, error) { return f.startSandbox(ctx) })
	if err != nil {
		return nil, err
	}
	return &Network{box.Server, box, f.sandbox.giveBack}, nil
}

// HasEnvoy reports whether the cluster of network cases can enforce HTTP rules.
func (f *Fleet) HasEnvoy() bool { return f.Choice == Kind && f.Kind.HasEnvoy() }

func (f *Fleet) startSandbox(ctx context.Context) (*sandbox.Sandbox, error) {
	programs, err := f.component(ctx, components.Kubernetes(f.Minor))
	if err != nil {
		return nil, err
	}
	cilium, err := f.component(ctx, components.Cilium())
	if err != nil {
		return nil, err
	}
	server, err := envtest.Start(ctx, programs)
	if err != nil {
		return nil, err
	}
	return sandbox.Start(ctx, server, cilium, f.Plugin)
}

// BorrowKind returns the kind cluster for a suite with the given objects, emptied, once no other suite has it.
func (f *Fleet) BorrowKind(ctx context.Context, objects []*source.Node) (*kind.Cluster, error) {
	cluster, err := f.kind.borrow(func() (*kind.Cluster, error) { return f.startKind(ctx) })
	if err != nil {
		return nil, err
	}
	if !cluster.World.CanHost(objects) { // a new one can
		f.ReturnKind(false)
		return f.BorrowKind(ctx, objects)
	}
	if err := cluster.Empty(ctx); err != nil {
		f.ReturnKind(false)
		return nil, err
	}
	cluster.World.Host(objects)
	return cluster, nil
}

// ReturnKind gives the kind cluster back. One that is not sound is deleted.
func (f *Fleet) ReturnKind(sound bool) { f.kind.giveBack(sound) }

func (f *Fleet) startKind(ctx context.Context) (*kind.Cluster, error) {
	chart, err := f.component(ctx, components.CiliumChart())
	if err != nil {
		return nil, err
	}
	probe, err := f.component(ctx, components.Probe())
	if err != nil {
		return nil, err
	}
	return kind.Start(ctx, kind.Parts{
		Settings: f.Kind, Minor: f.Minor, Chart: chart.Path(components.Chart), Probe: probe.Path(components.ProbeProgram),
		Cache: f.Store.Cache, Progress: f.Store.Progress,
	})
}
