package clusters

import (
	"context"
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// outfit adds to need that the engines run beside the server, as its guests in the same order.
func (f *Fleet) outfit(ctx context.Context, need *envtest.Need, engines []*engine.Engine) error {
	if len(engines) == 0 {
		return nil
	}
	var definitions []*source.Node
	if slices.ContainsFunc(engines, func(e *engine.Engine) bool { return e.FixedKinds }) {
		definitions = slices.DeleteFunc(slices.Clone(need.Ground), func(n *source.Node) bool { return !world.IsCRD(n) })
	}
	need.Outfit = world.DefinitionsDigest(definitions)
	hosts := make([]engine.Host, len(engines))
	for i, e := range engines {
		programs, err := f.component(ctx, e.Component())
		if err != nil {
			return err
		}
		hosts[i] = engine.Host{Programs: programs, Egress: f.Egress}
		need.Outfit += " " + e.Name
	}
	need.Equip = func(ctx context.Context, server *envtest.Server) error {
		if err := server.World.Become(ctx, definitions); err != nil {
			return err
		}
		for i, e := range engines {
			hosts[i].Server = server
			running, err := e.Start(ctx, hosts[i])
			if err != nil {
				return fmt.Errorf("starting %s: %w", e.Name, err)
			}
			server.Guests, server.Components = append(server.Guests, running), append(server.Components, running.Component())
		}
		return nil
	}
	return nil
}
