package world

import (
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// Surround returns objects, and what they and the further ones take for
// granted: bare namespaces, and the service accounts of Pods.
func Surround(objects, further []*source.Node) []*source.Node {
	have := index(objects)
	all := objects[:len(objects):len(objects)]
	add := func(object *source.Node) {
		if ref := object.Ref().Placed(); have[ref] == nil {
			have[ref] = object
			all = append(all, object)
		}
	}
	account := func(namespace, name string) {
		add(Object(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: %q, namespace: %q}}`, name, namespace))
	}
	for _, object := range append(objects[:len(objects):len(objects)], further...) {
		namespace := object.Ref().Placed().Namespace
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			continue // the server will say so of the object itself
		}
		add(Object(`{apiVersion: v1, kind: Namespace, metadata: {name: %q}}`, namespace))
		if !object.Is("", "Pod") {
			continue
		}
		account(namespace, "default")
		for _, key := range []string{"serviceAccountName", "serviceAccount"} {
			if name := object.Get("spec", key).Text(); len(validation.IsDNS1123Subdomain(name)) == 0 {
				account(namespace, name)
			}
		}
	}
	return all
}
