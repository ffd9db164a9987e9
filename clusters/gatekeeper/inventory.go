package gatekeeper

import (
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// inventory is what Gatekeeper has been told to copy into data.inventory.
type inventory struct {
	// sources are the Config and the SyncSets, and kinds those that they name.
	sources []*source.Node
	kinds   map[schema.GroupVersionKind]bool
	// exclusions is the Config's `match`.
	exclusions *source.Node
	// wipeDue is set when a kind goes or the exclusions change. Gatekeeper then
	// empties the whole inventory at some moment in the next 3 s, and fills it again.
	wipeDue bool
	// current means that it has been seen to match the server.
	current bool
	// marked is the version under which the marker is synced.
	marked string
}

func (v *inventory) want(own []*source.Node) {
	kinds := map[schema.GroupVersionKind]bool{}
	var exclusions *source.Node
	for _, object := range slices.Concat(in(configs, own), in(syncSets, own)) {
		for _, entry := range slices.Concat(object.Get("spec", "sync", "syncOnly").Elements(), object.Get("spec", "gvks").Elements()) {
			kinds[schema.GroupVersionKind{Group: entry.Get("group").Text(), Version: entry.Get("version").Text(), Kind: entry.Get("kind").Text()}] = true
		}
		if object.Ref().Group == configs {
			exclusions = object.Get("spec", "match")
		}
	}
	if wanted := slices.Concat(in(configs, own), in(syncSets, own)); !slices.EqualFunc(wanted, v.sources, (*source.Node).Equal) {
		// Even a kind that only moves from one source to another is gone in between.
		v.wipeDue = v.wipeDue || len(v.sources) > 0 || exclusions != nil
		v.sources, v.kinds, v.exclusions, v.current = wanted, kinds, exclusions, false
	}
}

func (v *inventory) excludes(namespace string) bool {
	return namespace != "" && slices.ContainsFunc(v.exclusions.Elements(), func(entry *source.Node) bool {
		processes := entry.Get("processes").Texts()
		return (slices.Contains(processes, "sync") || slices.Contains(processes, "*")) && matchesAny(entry.Get("excludedNamespaces").Texts(), namespace)
	})
}

// awaitInventory returns when the inventory holds exactly the server's objects of the synced kinds, and will stay so.
func (g *gatekeeper) awaitInventory(ctx context.Context) error {
	if g.inventory.current {
		return nil
	}
	if g.inventory.wipeDue {
		if err := g.awaitWipe(ctx); err != nil {
			return err
		}
	}
	err := world.Await(ctx, "Gatekeeper to sync its inventory", func() (bool, error) {
		stored, err := g.storedInventory(ctx)
		if err != nil {
			return false, err
		}
		held, _, err := g.probe(ctx, "", "inventory")
		maps.DeleteFunc(held, func(entry string, _ bool) bool { return strings.HasPrefix(entry, probeGroup+"/") })
		return maps.Equal(held, stored), err
	})
	g.inventory.wipeDue, g.inventory.current = false, err == nil
	return err
}

// storedInventory lists the server's objects of the synced kinds in the sentinel's words.
func (g *gatekeeper) storedInventory(ctx context.Context) (map[string]bool, error) {
	entries := map[string]bool{}
	for kind := range g.inventory.kinds {
		resource, served := g.Server.World.Served()[kind]
		if !served {
			continue
		}
		list, err := g.Server.World.Client().Resource(resource.GroupVersionResource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, object := range list.Items {
			place := object.GetNamespace()
			if kind.Group == "" && kind.Kind == "Namespace" {
				place = object.GetName()
			}
			if !g.inventory.excludes(place) && object.GetDeletionTimestamp() == nil {
				entries[strings.Join([]string{kind.GroupVersion().String(), kind.Kind, object.GetNamespace(), object.GetName(), object.GetResourceVersion()}, " ")] = true
			}
		}
	}
	return entries, nil
}

// markerDefinition is a kind with two versions, so that one object can be synced under either.
var markerDefinition = world.Object(`{apiVersion: %s/v1, kind: CustomResourceDefinition, metadata: {name: markers.%s}, spec: {
	group: %[2]s, scope: Cluster, names: {kind: Marker, plural: markers}, versions: [
	{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}},
	{name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}]}}`, world.CRDGroup, probeGroup)

// awaitWipe returns when no wipe is pending. Syncing the marker under its other
// version asks for one more. Once both versions have been seen together, only
// that wipe can take the old one away, and it serves all earlier requests too.
func (g *gatekeeper) awaitWipe(ctx context.Context) error {
	holds := func(held map[string]bool, version string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(held)), func(entry string) bool { return strings.HasPrefix(entry, probeGroup+"/"+version+" ") })
	}
	var old string
	swap, together := true, false
	return world.Await(ctx, "Gatekeeper to renew its inventory", func() (bool, error) {
		if swap {
			old, g.inventory.marked = g.inventory.marked, map[string]string{"": "v1", "v1": "v2", "v2": "v1"}[g.inventory.marked]
			if err := g.Server.World.Apply(ctx, world.Object(`{apiVersion: %s/v1alpha1, kind: SyncSet, metadata: {name: teeth-marker},
				spec: {gvks: [{group: %s, version: %s, kind: Marker}]}}`, syncSets, probeGroup, g.inventory.marked)); err != nil {
				return false, err
			}
		}
		held, _, err := g.probe(ctx, "", "inventory")
		arrived, lingers := holds(held, g.inventory.marked), holds(held, old)
		together = together || arrived && lingers
		swap = arrived && !together
		return together && arrived && !lingers, err
	})
}
