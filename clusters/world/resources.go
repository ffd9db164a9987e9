package world

import (
	"fmt"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// Resource is where the server keeps objects of one kind.
type Resource struct {
	schema.GroupVersionResource
	Namespaced bool
}

// Namespace is where the object goes: nowhere if it is cluster-scoped, and by default `default`.
func (r Resource) Namespace(object *source.Node) string {
	if !r.Namespaced {
		return ""
	}
	return object.Ref().Placed().Namespace
}

// Path is the URL path of the object's collection, followed by more.
func (r Resource) Path(object *source.Node, more ...string) string {
	parts := []string{"/apis", r.Group, r.Version}
	if r.Group == "" {
		parts[0] = "/api"
	}
	if r.Namespaced {
		parts = append(parts, "namespaces", r.Namespace(object))
	}
	return path.Join(append(append(parts, r.Resource), more...)...)
}

// KindOf is the group, version and kind that the object claims.
func KindOf(object *source.Node) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(object.Get("apiVersion").Text(), object.Get("kind").Text())
}

// Resource finds the object's kind among those that the server serves now.
func (w *World) Resource(object *source.Node) (Resource, error) {
	kind := KindOf(object)
	if r, ok := w.resources[kind]; ok {
		return r, nil
	}
	cure := "correct it, or put its CRD in `setup`"
	if served, ok := w.served(kind.Kind); ok {
		cure = "it serves that kind in " + served.GroupVersion().String()
	}
	return Resource{}, fmt.Errorf("the server does not serve %s in %s; %s", kind.Kind, kind.GroupVersion(), cure)
}

// served finds a kind by name alone. Of several versions it takes the same one each time.
func (w *World) served(kind string) (found schema.GroupVersionKind, ok bool) {
	for other := range w.resources {
		if other.Kind == kind && (!ok || other.GroupVersion().String() < found.GroupVersion().String()) {
			found, ok = other, true
		}
	}
	return found, ok
}

func (w *World) collection(object *source.Node) (dynamic.ResourceInterface, error) {
	r, err := w.Resource(object)
	if err != nil {
		return nil, err
	}
	return w.client.Resource(r.GroupVersionResource).Namespace(r.Namespace(object)), nil
}

func (w *World) discover() error {
	_, lists, err := w.discovery.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return fmt.Errorf("listing the server's kinds: %w", err)
	}
	w.resources = map[schema.GroupVersionKind]Resource{}
	for _, list := range lists {
		groupVersion, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return err
		}
		for _, r := range list.APIResources {
			if !strings.Contains(r.Name, "/") {
				w.resources[groupVersion.WithKind(r.Kind)] = Resource{groupVersion.WithResource(r.Name), r.Namespaced}
			}
		}
	}
	return nil
}

func builtInGroup(group string) bool { return scheme.Scheme.IsGroupRegistered(group) }

// Preferred finds a kind in the version that Kubernetes ranks highest.
func (w *World) Preferred(kind schema.GroupKind) (found Resource, ok bool) {
	for other, r := range w.resources {
		if other.GroupKind() == kind && (!ok || version.CompareKubeAwareVersionStrings(r.Version, found.Version) > 0) {
			found, ok = r, true
		}
	}
	return found, ok
}
