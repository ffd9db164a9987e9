package helm

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// inNamespace puts the objects that name no namespace into the release's, as
// `helm install` would. Without a server, only built-in kinds and the chart's own are known to need one.
func (r Release) inNamespace(objects []*source.Node) []*source.Node {
	for i, object := range objects {
		if r.Namespace == "" || object.Ref().Namespace != "" {
			continue
		}
		namespaced, _ := openapi.IsNamespaceScoped(yaml.TypeMeta{APIVersion: object.Get("apiVersion").Text(), Kind: object.Ref().Kind})
		if namespaced || slices.ContainsFunc(objects, func(crd *source.Node) bool {
			return world.Defines(crd, object) && crd.Get("spec", "scope").Text() == "Namespaced"
		}) {
			if placed, err := object.Set(source.Keys("metadata", "namespace"), source.FromValue(r.Namespace)); err == nil {
				objects[i] = placed
			}
		}
	}
	return objects
}
