package world

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// Surround returns objects, and what they and the further ones take for
// granted: bare namespaces, and the service accounts of Pods.
func Surround(objects, further []*source.Node) []*source.Node {
	have, all := index(objects), slices.Clip(objects)
	for _, object := range slices.Concat(objects, further) {
		for _, ref := range demands(object) {
			if have[ref.Placed()] != nil {
				continue
			}
			metadata := map[string]any{"name": ref.Name}
			if ref.Namespace != "" {
				metadata["namespace"] = ref.Namespace
			}
			have[ref.Placed()] = source.FromValue(map[string]any{"apiVersion": "v1", "kind": ref.Kind, "metadata": metadata})
			all = append(all, have[ref.Placed()])
		}
	}
	return all
}

// Demanding returns the few objects that need all the surroundings that the given ones do.
func Demanding(objects []*source.Node) []*source.Node {
	met := map[source.Ref]bool{}
	return slices.DeleteFunc(slices.Clone(objects), func(object *source.Node) bool {
		before := len(met)
		for _, ref := range demands(object) {
			met[ref] = true
		}
		return len(met) == before
	})
}

func demands(object *source.Node) []source.Ref {
	namespace := object.Ref().Placed().Namespace
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return nil // the server will say so of the object itself
	}
	refs := []source.Ref{{Kind: "Namespace", Name: namespace}}
	if object.Is("", "Pod") {
		for _, name := range []string{"default", object.Get("spec", "serviceAccountName").Text(), object.Get("spec", "serviceAccount").Text()} {
			if name != "" && len(validation.IsDNS1123Subdomain(name)) == 0 {
				refs = append(refs, source.Ref{Kind: "ServiceAccount", Namespace: namespace, Name: name})
			}
		}
	}
	return refs
}
