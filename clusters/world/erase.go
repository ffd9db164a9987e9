package world

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// Erase deletes an object that the world does not hold, if it exists.
func (w *World) Erase(ctx context.Context, object *source.Node) error {
	collection, err := w.collection(object)
	if err != nil {
		return err
	}
	// Asked first, because a deletion also says "not found" of an object whose namespace has gone.
	if _, err := collection.Get(ctx, object.Ref().Name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return nil
	}
	return erase(ctx, collection, object)
}

// Revert undoes a write that was not the world's. Without what was there before, the object goes.
func (w *World) Revert(ctx context.Context, written, before *source.Node) error {
	if before == nil {
		return w.Erase(ctx, written)
	}
	collection, err := w.collection(before)
	if err != nil {
		return err
	}
	if _, err = replace(ctx, collection, body(before)); apierrors.IsInvalid(err) { // some changes go only one way
		if err = erase(ctx, collection, before); err == nil {
			_, err = collection.Create(ctx, body(before), metav1.CreateOptions{})
		}
	}
	return err
}

// erase deletes an object and clears the finalizers that no controller is there to clear.
func erase(ctx context.Context, collection dynamic.ResourceInterface, object *source.Node) error {
	name := object.Ref().Name
	err := collection.Delete(ctx, name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		PropagationPolicy:  new(metav1.DeletePropagationBackground),
	})
	if err != nil {
		return err
	}
	return Await(ctx, "it to go", func() (bool, error) {
		current, err := collection.Get(ctx, name, metav1.GetOptions{})
		switch {
		case err != nil:
		case IsCRD(object) && len(object.Get("metadata", "finalizers").Elements()) == 0: // the server finishes these itself
		case len(current.GetFinalizers()) > 0:
			_, err = collection.Patch(ctx, name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
		case rankOf(object) == namespaces:
			unstructured.RemoveNestedField(current.Object, "spec", "finalizers")
			_, err = collection.Update(ctx, current, metav1.UpdateOptions{}, "finalize")
		}
		if apierrors.IsNotFound(err) || apierrors.IsConflict(err) { // on a whole cluster, controllers are at it too
			return apierrors.IsNotFound(err), nil
		}
		return false, err
	})
}
