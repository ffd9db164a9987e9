package kyverno

import (
	"context"
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/proof-of-teeth/teeth/internal/source"
)

const (
	backgroundPath = "/teeth/background"
	policyLabel    = "generate.kyverno.io/policy-name"
	// lastRetry is when Kyverno gives up. A first failure may only mean that the trigger was not stored yet.
	lastRetry = 4
)

// handiwork is what the background controller has done, as the tap was told.
type handiwork struct {
	made     []*source.Node
	failures []string
}

func (t *tap) keepHandiwork(request *admissionv1.AdmissionRequest) error {
	object, err := source.FromJSON(request.Object.Raw)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	retries, _ := object.Get("status", "retryCount").Value().(int64)
	switch {
	case request.Kind.Kind == "UpdateRequest":
		if object.Get("status", "state").Text() == "Failed" && retries >= lastRetry {
			t.failures = append(t.failures, object.Get("status", "message").Text())
		}
	case object.Get("metadata", "labels", policyLabel) == nil:
	case request.Operation == admissionv1.Create:
		t.made = append(t.made, object)
	case !slices.ContainsFunc(t.made, func(n *source.Node) bool { return n.Ref() == object.Ref() }):
		t.failures = append(t.failures, fmt.Sprintf("it overwrote %s, which exists already", object.Ref()))
	}
	return nil
}

func (t *tap) readHandiwork(forget bool) handiwork {
	t.mu.Lock()
	defer t.mu.Unlock()
	done := t.handiwork
	if forget {
		t.handiwork = handiwork{}
	}
	return done
}

// sweep ends the background controller, which remembers what it has generated, and removes all that.
func (k *running) sweep(ctx context.Context) error {
	if k.background == nil {
		return nil
	}
	k.background.Kill()
	k.background = nil
	return k.eraseHandiwork(ctx)
}

func (k *running) eraseHandiwork(ctx context.Context) error {
	err := k.world.Client().Resource(updateRequests).Namespace(name).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
	for _, object := range k.tap.readHandiwork(true).made {
		err = errors.Join(err, k.world.Erase(ctx, object))
	}
	return err
}

// handiworkNow returns the generated objects that exist.
func (k *running) handiworkNow(ctx context.Context) (objects []*source.Node, err error) {
	for _, made := range k.tap.readHandiwork(false).made {
		stored, err := k.world.Stored(ctx, made)
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		if stored != nil && !slices.ContainsFunc(objects, stored.Equal) {
			objects = append(objects, stored)
		}
	}
	return objects, nil
}
