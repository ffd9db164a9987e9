package world

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// held is an object that teeth has written.
type held struct {
	ref        source.Ref
	object     *source.Node
	collection dynamic.ResourceInterface
	// original is the server's own object that this one replaced, such as the default namespace.
	original *unstructured.Unstructured
	// established is set for a CRD that is known to be.
	established bool
}

// write is the last change to a kind. A cache that has seen it has seen them all.
type write struct {
	namespace, name string
	// version is empty for a deletion.
	version string
}

// Refusal means that the server would not take an object.
type Refusal struct {
	Object *source.Node
	Reason error
}

func (r *Refusal) Error() string {
	text := fmt.Sprintf("the server refuses %s: %v", r.Object.Ref(), r.Reason)
	if at := r.Object.Position(); at.File != "" {
		return fmt.Sprintf("%s: %s", at, text)
	}
	return text
}

// serverFields are what `kubectl get -o yaml` adds, and a new object may not have.
var serverFields = []source.Path{
	source.Keys("metadata", "resourceVersion"), source.Keys("metadata", "uid"), source.Keys("metadata", "managedFields"),
	source.Keys("metadata", "creationTimestamp"), source.Keys("metadata", "generation"), source.Keys("metadata", "selfLink"),
}

// Fresh is the object without the fields that an earlier server gave it.
func Fresh(object *source.Node) *source.Node { return object.Without(serverFields...) }

func body(object *source.Node) *unstructured.Unstructured {
	content, _ := Fresh(object).Value().(map[string]any)
	return &unstructured.Unstructured{Object: content}
}

func (w *World) find(ref source.Ref) *held {
	if i := slices.IndexFunc(w.held, func(h *held) bool { return h.ref == ref }); i >= 0 {
		return w.held[i]
	}
	return nil
}

// Stored returns the object as the server has it now.
func (w *World) Stored(ctx context.Context, object *source.Node) (*source.Node, error) {
	collection, err := w.collection(object)
	if err != nil {
		return nil, err
	}
	stored, err := collection.Get(ctx, object.Ref().Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return source.FromValue(stored.Object), nil
}

// Check returns a *Refusal if the server would not create the object. It creates nothing.
func (w *World) Check(ctx context.Context, object *source.Node) error {
	collection, err := w.collection(object)
	if err != nil {
		return &Refusal{object, err}
	}
	_, err = collection.Create(ctx, body(object), metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict, DryRun: []string{metav1.DryRunAll}})
	if err == nil || apierrors.IsAlreadyExists(err) {
		return nil
	}
	return refusal(object, err)
}

// SetStatus writes the status that the absent kubelet or controller would.
func (w *World) SetStatus(ctx context.Context, object, status *source.Node) error {
	collection, err := w.collection(object)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"status": %s}`, status.Compact())
	_, err = collection.Patch(ctx, object.Ref().Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

func (w *World) put(ctx context.Context, object *source.Node) error {
	ref := object.Ref().Placed()
	h := w.find(ref)
	if h != nil && h.object.Equal(object) {
		return nil
	}
	collection, err := w.collection(object)
	if err != nil {
		return &Refusal{object, err}
	}
	if h != nil {
		stored, err := replace(ctx, collection, body(object))
		if err == nil {
			h.object, h.collection = object, collection
			w.wrote(object, stored)
			return nil
		}
		if !apierrors.IsInvalid(err) {
			return refusal(object, err)
		}
		// Only the change may be at fault, as with an immutable field. What counts is whether it can be created.
		if err := w.remove(ctx, h); err != nil {
			return fmt.Errorf("removing %s: %w", object.Ref(), err)
		}
	}
	return w.create(ctx, &held{ref: ref, object: object, collection: collection})
}

func (w *World) create(ctx context.Context, h *held) error {
	stored, err := h.collection.Create(ctx, body(h.object), metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	if apierrors.IsAlreadyExists(err) {
		if h.original, err = h.collection.Get(ctx, h.ref.Name, metav1.GetOptions{}); err != nil {
			return err
		}
		stored, err = replace(ctx, h.collection, body(h.object))
	}
	if err != nil {
		return refusal(h.object, err)
	}
	w.held = append(w.held, h)
	w.wrote(h.object, stored)
	if status := h.object.Get("status"); rankOf(h.object) == ordinary && len(status.Entries()) > 0 {
		// A create drops the status of a kind that has a subresource for it.
		stored.Object["status"] = status.Value()
		stored, err = h.collection.UpdateStatus(ctx, stored, metav1.UpdateOptions{FieldValidation: metav1.FieldValidationStrict})
		if err == nil {
			w.wrote(h.object, stored)
		} else if !apierrors.IsNotFound(err) {
			return errors.Join(refusal(h.object, err), w.remove(ctx, h))
		}
	}
	return nil
}

func refusal(object *source.Node, err error) error {
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return &Refusal{object, err}
	}
	return fmt.Errorf("writing %s: %w", object.Ref(), err)
}

func replace(ctx context.Context, collection dynamic.ResourceInterface, object *unstructured.Unstructured) (stored *unstructured.Unstructured, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		current, err := collection.Get(ctx, object.GetName(), metav1.GetOptions{})
		if err != nil {
			return err
		}
		object.SetResourceVersion(current.GetResourceVersion())
		stored, err = collection.Update(ctx, object, metav1.UpdateOptions{FieldValidation: metav1.FieldValidationStrict})
		return err
	})
	return stored, err
}

func (w *World) wrote(object *source.Node, stored *unstructured.Unstructured) {
	last := write{namespace: object.Ref().Placed().Namespace, name: object.Ref().Name}
	if stored != nil {
		last.version = stored.GetResourceVersion()
	}
	w.lastWrite[KindOf(object).GroupKind()] = last
	w.unsettleReaders(object)
	if rankOf(object) != ordinary {
		w.unsettled[object.Ref().Kind] = true
	}
}

func (w *World) remove(ctx context.Context, h *held) error {
	if IsCRD(h.object) {
		// A finalizer on any of its objects would hold the CRD for good.
		for _, instance := range slices.Clone(w.held) {
			if Defines(h.object, instance.object) {
				if err := w.remove(ctx, instance); err != nil {
					return err
				}
			}
		}
	}
	var stored *unstructured.Unstructured
	var err error
	if h.original != nil {
		stored, err = replace(ctx, h.collection, h.original)
	} else {
		err = erase(ctx, h.collection, h.object)
	}
	if err != nil {
		return err
	}
	w.held = slices.DeleteFunc(w.held, func(other *held) bool { return other == h })
	w.wrote(h.object, stored)
	return nil
}
