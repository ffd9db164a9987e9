package world

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/proof-of-teeth/teeth/internal/source"
)

const sentinelGroup = "teeth.invalid"

// watchDefinitions waits until exactly the held CRDs are served, each with its newest schema.
func (w *World) watchDefinitions(ctx context.Context) (func() error, error) {
	// The first sentinel only loads the server's handler for it. That the
	// second replaces the handler shows that earlier changes have replaced theirs.
	rounds := 1
	if !w.watchesCRDs {
		rounds, w.watchesCRDs = 2, true
	}
	return func() error {
		for range rounds {
			w.nonce++
			if err := w.awaitDefinitions(ctx); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func (w *World) awaitDefinitions(ctx context.Context) error {
	mark := fmt.Sprintf("nonce-%d-seen", w.nonce)
	sentinel := Object(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: sentinels.%s}, spec: {
		group: %[1]s, scope: Cluster, names: {kind: Sentinel, plural: sentinels}, versions: [{name: v1, served: true, storage: true,
		schema: {openAPIV3Schema: {type: object, properties: {mark: {type: string, default: %s}}}}}]}}`, sentinelGroup, mark)
	if err := w.Apply(ctx, sentinel); err != nil {
		return err
	}
	crds := []*source.Node{sentinel}
	for _, h := range w.held {
		if IsCRD(h.object) {
			crds = append(crds, h.object)
		}
	}
	want := map[schema.GroupVersionKind]bool{}
	for _, crd := range crds {
		spec := crd.Get("spec")
		for _, version := range spec.Get("versions").Elements() {
			kind := schema.GroupVersionKind{Group: spec.Get("group").Text(), Version: version.Get("name").Text(), Kind: spec.Get("names", "kind").Text()}
			want[kind] = version.Get("served").Value() == true
		}
		if err := w.establish(ctx, crd); err != nil {
			return err
		}
	}
	maps.DeleteFunc(want, func(kind schema.GroupVersionKind, served bool) bool {
		return !served || slices.Contains(w.adopted, kind.Group)
	})
	err := Await(ctx, "the CRDs to be served", func() (bool, error) {
		if maps.Equal(want, w.customKinds()) {
			return true, nil
		}
		return false, w.discover()
	})
	if err != nil {
		return err
	}
	probe := Object(`{apiVersion: %s/v1, kind: Sentinel, metadata: {name: probe}}`, sentinelGroup)
	return w.awaitEcho(ctx, "the CRDs to take effect", probe, mark)()
}

func (w *World) customKinds() map[schema.GroupVersionKind]bool {
	custom := map[schema.GroupVersionKind]bool{}
	for kind := range w.resources {
		if !w.builtIn[kind] && !slices.Contains(w.adopted, kind.Group) {
			custom[kind] = true
		}
	}
	return custom
}

// establish waits for the server to accept a CRD's names, and then backdates
// that: for a while after it, the server sleeps 2 s in each create, for the
// sake of peers that a disposable server does not have.
func (w *World) establish(ctx context.Context, object *source.Node) error {
	collection, err := w.collection(object)
	if err != nil {
		return err
	}
	h := w.find(object.Ref().Placed())
	if h != nil && h.established {
		return nil
	}
	return Await(ctx, fmt.Sprintf("%s to be established", object.Ref()), func() (bool, error) {
		stored, err := collection.Get(ctx, object.Ref().Name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		var status apiextensionsv1.CustomResourceDefinitionStatus
		content, _ := stored.Object["status"].(map[string]any)
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &status); err != nil {
			return false, err
		}
		established := false
		for i, c := range status.Conditions {
			if c.Type == apiextensionsv1.NamesAccepted && c.Status == apiextensionsv1.ConditionFalse {
				return false, &Refusal{object, errors.New(c.Message)}
			}
			if c.Type == apiextensionsv1.Established && c.Status == apiextensionsv1.ConditionTrue {
				if c.LastTransitionTime.Time.Equal(longAgo) {
					return true, nil
				}
				established, status.Conditions[i].LastTransitionTime = true, metav1.NewTime(longAgo)
			}
		}
		if !established {
			return false, nil
		}
		if stored.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&status); err != nil {
			return false, err
		}
		if _, err = collection.UpdateStatus(ctx, stored, metav1.UpdateOptions{}); apierrors.IsConflict(err) {
			return false, nil
		}
		if h != nil {
			h.established = err == nil
		}
		return err == nil, err
	})
}

var longAgo = time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)

// CanHost reports whether the server can judge a suite with these objects at
// once. It caches the kinds of parameters for 30 s and the schemas that
// mutations read for 5 s, so a suite that relies on those for its own CRDs
// cannot follow one with other CRDs.
func (w *World) CanHost(objects []*source.Node) bool {
	hasCRDs := slices.ContainsFunc(objects, IsCRD)
	relies := slices.ContainsFunc(objects, func(object *source.Node) bool {
		params := KindOf(object.Get("spec", "paramKind"))
		return Intercepts(object) && !params.Empty() && !builtInGroup(params.Group) || hasCRDs && object.Is(AdmissionGroup, mutating)
	})
	return !relies || len(w.hosted) == 0 || slices.Equal(w.hosted, []string{DefinitionsDigest(objects)})
}

// Host records that a suite with these objects is about to run.
func (w *World) Host(objects []*source.Node) {
	leavesTrace := slices.ContainsFunc(objects, func(object *source.Node) bool {
		return IsCRD(object) || Intercepts(object) && object.Get("spec", "paramKind") != nil
	})
	if digest := DefinitionsDigest(objects); leavesTrace && !slices.Contains(w.hosted, digest) {
		w.hosted = append(w.hosted, digest)
	}
}

// DefinitionsDigest identifies the CRDs among the objects.
func DefinitionsDigest(objects []*source.Node) string {
	sum := sha256.New()
	for _, object := range objects {
		if IsCRD(object) {
			sum.Write([]byte(object.Compact()))
		}
	}
	return string(sum.Sum(nil))
}
