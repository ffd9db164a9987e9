package world

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// Adopt installs objects that stay for the server's life, such as an engine's
// own, and returns when they are live. From then on the world looks away from
// the API groups of their CRDs, and from the further ones.
func (w *World) Adopt(ctx context.Context, objects []*source.Node, groups ...string) error {
	var kept []*source.Node
	for _, h := range w.held {
		kept = append(kept, h.object)
	}
	if err := w.Become(ctx, slices.Concat(kept, objects)); err != nil {
		return err
	}
	adopted := index(objects)
	w.held = slices.DeleteFunc(w.held, func(h *held) bool { return adopted[h.ref] != nil })
	w.adopted = append(w.adopted, groups...)
	for _, object := range objects {
		if IsCRD(object) {
			w.adopted = append(w.adopted, object.Get("spec", "group").Text())
		}
	}
	return nil
}

// Client is an administrator's.
func (w *World) Client() dynamic.Interface { return w.client }

// Discover reads again which kinds the server serves, for CRDs that an engine makes.
func (w *World) Discover() error { return w.discover() }

// Served lists the kinds that the server serves.
func (w *World) Served() map[schema.GroupVersionKind]Resource { return w.resources }

// SettleWebhooks returns when the server calls the webhooks that are stored now, whoever wrote them.
func (w *World) SettleWebhooks(ctx context.Context) error {
	w.unsettled["MutatingWebhookConfiguration"], w.unsettled["ValidatingWebhookConfiguration"] = true, true
	return w.settle(ctx, webhooks)
}

// SettleDefinitions returns when the named CRDs, which an engine has written, are served as they are stored now.
func (w *World) SettleDefinitions(ctx context.Context, names ...string) error {
	var made []*source.Node
	for _, name := range names {
		crd := Object(`{apiVersion: %s/v1, kind: CustomResourceDefinition, metadata: {name: %q}}`, CRDGroup, name)
		if err := w.establish(ctx, crd); err != nil {
			return err
		}
		stored, err := w.Stored(ctx, crd)
		if err != nil {
			return err
		}
		made = append(made, stored)
	}
	w.unsettled["CustomResourceDefinition"] = true
	if err := w.settle(ctx, definitions); err != nil {
		return err
	}
	return Await(ctx, "the engine's CRDs to be served", func() (bool, error) {
		listed := !slices.ContainsFunc(made, func(crd *source.Node) bool {
			spec := crd.Get("spec")
			return slices.ContainsFunc(spec.Get("versions").Elements(), func(version *source.Node) bool {
				_, known := w.resources[schema.GroupVersionKind{Group: spec.Get("group").Text(), Version: version.Get("name").Text(), Kind: spec.Get("names", "kind").Text()}]
				return !known && version.Get("served").Value() == true
			})
		})
		if listed {
			return true, nil
		}
		return false, w.discover()
	})
}

// Annex is a second set of objects on the world's server, for an engine's
// policies. It writes as the world does, and waits for nothing.
type Annex struct{ of, own *World }

// Annex returns an empty one.
func (w *World) Annex() *Annex {
	return &Annex{of: w, own: &World{client: w.client, unsettled: map[string]bool{}, lastWrite: map[schema.GroupKind]write{}}}
}

// Put creates or replaces the object, unless the annex holds it as it is. It may return a *Refusal.
func (a *Annex) Put(ctx context.Context, object *source.Node) error {
	a.own.resources = a.of.resources
	return a.own.put(ctx, object)
}

// Keep removes, the newest first, all objects but those with the names of the given ones.
func (a *Annex) Keep(ctx context.Context, objects []*source.Node) error {
	wanted := index(objects)
	for _, h := range slices.Backward(slices.Clone(a.own.held)) {
		if wanted[h.ref] == nil {
			if err := a.own.remove(ctx, h); err != nil {
				return err
			}
		}
	}
	return nil
}

// Holds reports whether the annex holds exactly these objects.
func (a *Annex) Holds(objects []*source.Node) bool { return len(a.own.changes(objects)) == 0 }

// Objects lists what the annex holds, the oldest first.
func (a *Annex) Objects() (objects []*source.Node) {
	for _, h := range a.own.held {
		objects = append(objects, h.object)
	}
	return objects
}
