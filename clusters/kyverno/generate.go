package kyverno

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/kyverno/policy"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// The admission controller answers first, and then writes an UpdateRequest for
// the background controller to carry out. Nothing says that none is coming but
// its own list of goroutines, so that is how teeth knows that all is generated.

const (
	backgroundController = "kyverno-background-controller"
	backgroundPath       = "/teeth/background"
	// lastRetry is when Kyverno gives up. A first failure may only mean that the trigger was not stored yet.
	lastRetry = 4
)

var updateRequests = schema.GroupVersionResource{Group: policy.ClassicGroup, Version: "v2", Resource: "updaterequests"}

// handiwork is what the background controller has done, as the tap was told.
type handiwork struct {
	// made holds the apiVersion, kind, namespace and name of each object.
	made     []*source.Node
	failures []string
}

func (t *tap) keepHandiwork(request *admissionv1.AdmissionRequest) error {
	var object struct {
		Metadata metav1.ObjectMeta
		Status   json.RawMessage
	}
	if err := json.Unmarshal(request.Object.Raw, &object); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	var status struct {
		State, Message string
		RetryCount     int
	}
	if request.Kind.Kind == "UpdateRequest" && json.Unmarshal(object.Status, &status) == nil && status.State == "Failed" && status.RetryCount >= lastRetry {
		t.failures = append(t.failures, status.Message)
	} else if object.Metadata.Labels["generate.kyverno.io/policy-name"] != "" && request.Operation == admissionv1.Create && request.Kind.Kind != "UpdateRequest" {
		version := schema.GroupVersion{Group: request.Kind.Group, Version: request.Kind.Version}
		t.made = append(t.made, world.Object(`{apiVersion: %q, kind: %q, metadata: {name: %q, namespace: %q}}`,
			version, request.Kind.Kind, object.Metadata.Name, object.Metadata.Namespace))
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

var busy = regexp.MustCompile(`kyverno/pkg/webhooks/(resource|updaterequest)|alitto/pond`)

// awaitIdle returns when the admission controller has finished all that earlier requests set off.
func (k *running) awaitIdle(ctx context.Context) error {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return world.Await(ctx, "Kyverno to finish with a request", func() (bool, error) {
		stacks, err := fetch(ctx, client, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/debug/pprof/goroutine?debug=2", k.profilePort), nil)
		return !busy.Match(stacks), err
	})
}

// awaitWork returns when no UpdateRequest is left to carry out. The background controller starts only if one is.
func (k *running) awaitWork(ctx context.Context) error {
	if err := k.awaitIdle(ctx); err != nil {
		return err
	}
	return world.Await(ctx, "Kyverno to generate", func() (bool, error) {
		list, err := k.world.Client().Resource(updateRequests).Namespace(name).List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		for _, item := range list.Items {
			if state := source.FromValue(item.Object).Get("status", "state").Text(); state != "Completed" && state != "Skip" {
				return false, k.startBackground(ctx)
			}
		}
		return true, nil
	})
}

func (k *running) startBackground(ctx context.Context) (err error) {
	if k.background == nil {
		if err = k.dropLease(ctx, backgroundController); err == nil {
			k.background, err = k.run(components.KyvernoBackground, backgroundController, nil, "--controllerRuntimeMetricsAddress=0", "--enableReporting=validate")
		}
	}
	return err
}

// dropLease spares a controller the wait for its killed forerunner's.
func (k *running) dropLease(ctx context.Context, controller string) error {
	return k.world.Erase(ctx, world.Object(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: %s, namespace: %s}}`, controller, name))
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

func (k *running) Generate(ctx context.Context, write func() (*source.Node, error)) (g engine.Generation, err error) {
	if i := slices.IndexFunc(k.own, policy.MutatesExisting); i >= 0 {
		return engine.Generation{Doubt: fmt.Sprintf("%s would change the objects that other cases rely on; judge it in a suite of its own", k.own[i].Ref())}, nil
	}
	k.gateway.Refused()
	trigger, err := write()
	if err != nil || trigger == nil {
		return g, err
	}
	if err := k.awaitWork(ctx); err != nil {
		return g, err
	}
	g.Objects, err = k.handiworkNow(ctx)
	// A rule with generateExisting works for other triggers too, in its own time.
	g.Objects = slices.DeleteFunc(g.Objects, func(n *source.Node) bool {
		return !n.Get("metadata", "labels", "generate.kyverno.io/trigger-uid").Equal(trigger.Get("metadata", "uid"))
	})
	if failures := k.tap.readHandiwork(false).failures; len(failures) > 0 {
		g.Doubt = "Kyverno failed to generate: " + failures[0]
	}
	if hosts := k.gateway.Refused(); len(hosts) > 0 {
		g.Doubt = egressDoubt(hosts)
	}
	return g, err
}

// overseen makes one of teeth's own writes in Kyverno's sight, and waits for what Kyverno does about it.
func (k *running) overseen(ctx context.Context, write func() error) error {
	// Finishing a deletion takes updates, which would have Kyverno generate for what is going.
	watched := func(r *admissionv1.AdmissionRequest) bool {
		var object metav1.PartialObjectMetadata
		return r.UserInfo.Username == envtest.Admin && (json.Unmarshal(r.Object.Raw, &object) != nil || object.DeletionTimestamp == nil)
	}
	if _, err := k.tap.during(watched, true, write); err != nil {
		return err
	}
	return k.awaitWork(ctx)
}

// watchesHandiwork reports whether a CEL policy of that name, or of any, keeps what it generates in step.
// It does so from a watch of its own, and writes no UpdateRequest.
func (k *running) watchesHandiwork(named string) bool {
	return slices.ContainsFunc(k.own, func(p *source.Node) bool {
		return (named == "" || p.Ref().Name == named) && p.Get("spec", "evaluation", "synchronize", "enabled").Value() == true
	})
}

func (k *running) Restore(ctx context.Context, object *source.Node) (again *source.Node, err error) {
	collection, err := k.world.Resource(object)
	if err != nil {
		return nil, err
	}
	err = k.overseen(ctx, func() error {
		return k.world.Client().Resource(collection.GroupVersionResource).Namespace(collection.Namespace(object)).Delete(ctx, object.Ref().Name, metav1.DeleteOptions{})
	})
	if err != nil {
		return nil, err
	}
	promised := k.watchesHandiwork(object.Get("metadata", "labels", "generate.kyverno.io/policy-name").Text())
	err = world.Await(ctx, fmt.Sprintf("%s to come back", object.Ref()), func() (bool, error) {
		if again, err = k.world.Stored(ctx, object); apierrors.IsNotFound(err) {
			return !promised, nil
		}
		return true, err
	})
	if again.Get("metadata", "uid").Equal(object.Get("metadata", "uid")) { // a finalizer holds it, so it never went
		return nil, err
	}
	return again, err
}

func (k *running) Retract(ctx context.Context, undo func() error) error {
	if err := k.overseen(ctx, undo); err != nil {
		return err
	}
	left, err := k.handiworkNow(ctx)
	if err != nil {
		return err
	}
	if len(left) > 0 && k.watchesHandiwork("") || len(k.tap.readHandiwork(false).failures) > 0 {
		return k.sweep(ctx)
	}
	return k.eraseHandiwork(ctx)
}
