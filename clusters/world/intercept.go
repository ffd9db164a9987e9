package world

import (
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// mayIntercept is false only if no live policy or webhook names a resource
// that these changes, or their sentinels, would write. That saves two reloads.
func (w *World) mayIntercept(changed []*source.Node) bool {
	written := []string{"*"}
	for _, object := range changed {
		resource, err := w.Resource(object)
		switch r := rankOf(object); {
		case r == policies:
		case err != nil, r == definitions, r == webhooks:
			return true
		case r == ordinary:
			written = append(written, resource.Resource)
		case object.Ref().Group == RBACGroup:
			written = append(written, "roles", "rolebindings", "clusterroles", "clusterrolebindings", "subjectaccessreviews")
		default:
			written = append(written, resource.Resource, "namespaces", "serviceaccounts", "limitranges", "runtimeclasses", "priorityclasses", "pods")
		}
	}
	// After a refusal, what is held need not be what is live.
	return len(w.unsettled) > 0 || slices.ContainsFunc(w.held, func(h *held) bool {
		named := false
		if Intercepts(h.object) {
			h.object.Walk(func(at source.Path, n *source.Node) {
				resource, _, _ := strings.Cut(n.Text(), "/")
				named = named || len(at) > 1 && at[len(at)-2].Name() == "resources" && slices.Contains(written, resource)
			})
		}
		return named
	})
}

// unsettleReaders notes that the live policies which take the object as a parameter have yet to see it.
func (w *World) unsettleReaders(object *source.Node) {
	for _, h := range w.held {
		if rankOf(h.object) == policies && KindOf(h.object.Get("spec", "paramKind")).GroupKind() == KindOf(object).GroupKind() {
			w.unsettled[h.ref.Kind] = true
		}
	}
}
