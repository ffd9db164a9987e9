package kyverno

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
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

const backgroundController = "kyverno-background-controller"

var updateRequests = schema.GroupVersionResource{Group: policy.ClassicGroup, Version: "v2", Resource: "updaterequests"}

// busy holds the packages that a goroutine is in while it works on a request.
var busy = []string{"kyverno/pkg/webhooks/resource", "kyverno/pkg/webhooks/updaterequest", "alitto/pond"}

// awaitIdle returns when the admission controller has finished all that earlier requests set off.
func (k *running) awaitIdle(ctx context.Context) error {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return world.Await(ctx, "Kyverno to finish with a request", func() (bool, error) {
		stacks, err := fetch(ctx, client, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/debug/pprof/goroutine?debug=2", k.profilePort), nil)
		return !slices.ContainsFunc(busy, func(in string) bool { return bytes.Contains(stacks, []byte(in)) }), err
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
			k.background, err = k.run(ctx, components.KyvernoBackground, backgroundController, nil, "--controllerRuntimeMetricsAddress=0", "--enableReporting=validate")
		}
	}
	return err
}

// dropLease spares a controller the wait for its killed forerunner's.
func (k *running) dropLease(ctx context.Context, controller string) error {
	return k.world.Erase(ctx, world.Object(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: %s, namespace: %s}}`, controller, name))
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
	// Unlike teeth's other writes, this one is for Kyverno to see.
	_, err = k.tap.during(func(r *admissionv1.AdmissionRequest) bool { return r.UserInfo.Username == envtest.Admin }, true, func() error {
		return k.world.Client().Resource(collection.GroupVersionResource).Namespace(collection.Namespace(object)).Delete(ctx, object.Ref().Name, metav1.DeleteOptions{})
	})
	if err == nil {
		err = k.awaitWork(ctx)
	}
	if err != nil {
		return nil, err
	}
	promised := k.watchesHandiwork(object.Get("metadata", "labels", policyLabel).Text())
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

// Retract removes what was generated first, since nothing can be deleted from a namespace that has gone.
func (k *running) Retract(ctx context.Context, undo func() error) error {
	tidy := k.eraseHandiwork
	if done := k.tap.readHandiwork(false); len(done.made) > 0 && k.watchesHandiwork("") || len(done.failures) > 0 {
		tidy = k.sweep
	}
	if err := tidy(ctx); err != nil {
		return err
	}
	return undo()
}
