package clusters

import (
	"context"
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Defined returns the objects with each pinned CRD in the place of what stands for it, and the modules that those came from.
func (f *Fleet) Defined(ctx context.Context, objects []*source.Node) (all []*source.Node, from []proof.Component, _ error) {
	all = slices.Clone(objects)
	for i, object := range objects {
		if !components.IsDefinition(object) {
			continue
		}
		name := object.Ref().Name
		c, file := components.Definition(name)
		from = append(from, proof.Component{Name: c.Name, Version: c.Version})
		if known, read := f.definitions.Load(name); read {
			all[i] = known.(*source.Node)
			continue
		}
		installed, err := f.component(ctx, c)
		if err != nil {
			return nil, nil, err
		}
		crds, err := installed.Objects(file)
		if err != nil {
			return nil, nil, err
		}
		at := slices.IndexFunc(crds, func(crd *source.Node) bool { return crd.Ref().Name == name })
		if at < 0 {
			return nil, nil, fmt.Errorf("%s has no CRD %s", c, name)
		}
		all[i] = crds[at]
		f.definitions.Store(name, crds[at])
	}
	return all, from, nil
}
