package kyverno

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/images"
	"github.com/proof-of-teeth/teeth/clusters/kyverno/policy"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// installation is what a suite has given Kyverno.
type installation struct {
	// policies holds the suite's objects and the copies of its exceptions, and traces the tracers.
	policies, traces *world.Annex
	// own is the suite's objects, as Install was given them.
	own []*source.Node
	// heard holds the hearings since it was, so that a batch need not hold them again.
	heard map[string]*hearing
	// live means that all that is stored is in effect.
	live bool
	// grounded means that Kyverno has seen the namespaces and role bindings as they are.
	grounded bool
	config   *source.Node
	// inert holds the classic policies that Kyverno does not call ready, and single those that it makes no rules for Pod controllers of.
	inert, single map[source.Ref]bool
	// generating means that objects may have been generated since the last sweep.
	generating bool
}

// Clear waits for nothing, since the tap lets the world's writes pass.
func (k *running) Clear(ctx context.Context) error {
	k.own, k.live, k.grounded = nil, false, false
	return errors.Join(k.keep(ctx, k.traces, nil), k.keep(ctx, k.policies, nil), k.sweep(ctx))
}

func (k *running) Install(ctx context.Context, own, _ []*source.Node) error {
	if k.live && slices.Equal(own, k.own) {
		return nil
	}
	k.heard = map[string]*hearing{}
	k.own, k.live = own, false
	stored, err := k.gateway.Stock(own)
	if err != nil {
		return err
	}
	err = k.store(ctx, stored)
	// A policy with one of the gateway's keys is stored as a copy.
	if refusal := new(world.Refusal); errors.As(err, &refusal) && slices.Contains(stored, refusal.Object) {
		refusal.Object = own[slices.Index(stored, refusal.Object)]
	}
	k.live = err == nil
	return err
}

func (k *running) store(ctx context.Context, objects []*source.Node) error {
	config := k.stockConfig
	var policies, exceptions, rest []*source.Node
	for _, object := range objects {
		switch {
		case images.IsStandIn(object):
		case isConfig(object):
			config = object
		case policy.IsException(object):
			exceptions = append(exceptions, object, tracedException(object))
		case policy.FamilyOf(object) != "":
			policies = append(policies, object)
		default:
			rest = append(rest, object)
		}
	}
	if err := k.configure(ctx, config); err != nil {
		return err
	}
	// A policy reads its exceptions when it arrives, and what a policy generated must go with it.
	held := slices.DeleteFunc(k.policies.Objects(), func(n *source.Node) bool { return !policy.IsException(n) })
	if k.generating {
		if err := errors.Join(k.keep(ctx, k.policies, slices.DeleteFunc(k.policies.Objects(), policy.Generates)), k.sweep(ctx)); err != nil {
			return err
		}
	}
	if !slices.EqualFunc(held, exceptions, (*source.Node).Equal) {
		if err := errors.Join(k.keep(ctx, k.traces, nil), k.keep(ctx, k.policies, nil)); err != nil {
			return err
		}
		if err := k.write(ctx, k.policies, exceptions); err != nil {
			return err
		}
		if err := k.settle(ctx); err != nil {
			return err
		}
	}
	k.generating = slices.ContainsFunc(policies, policy.Generates)
	if err := k.write(ctx, k.policies, slices.Concat(exceptions, rest, policies)); err != nil {
		return err
	}
	if err := k.awaitReady(ctx, policies); err != nil {
		return err
	}
	if err := k.write(ctx, k.traces, k.tracers(policies)); err != nil {
		return err
	}
	return k.settle(ctx)
}

// write makes the annex hold exactly the objects. One that differs is made
// anew: an update would leave it Ready before it is, and some fields are immutable.
func (k *running) write(ctx context.Context, annex *world.Annex, objects []*source.Node) error {
	if err := k.keep(ctx, annex, objects); err != nil {
		return err
	}
	held := annex.Objects()
	for _, object := range objects {
		if err := k.confine(object); err != nil {
			return err
		}
		if !slices.ContainsFunc(held, object.Equal) {
			k.touch(object)
			if err := annex.Put(ctx, object); err != nil {
				return err
			}
		}
	}
	return nil
}

// keep removes all that is not one of the objects just as it is.
func (k *running) keep(ctx context.Context, annex *world.Annex, objects []*source.Node) error {
	return annex.Keep(ctx, slices.DeleteFunc(annex.Objects(), func(held *source.Node) bool {
		stale := !slices.ContainsFunc(objects, func(n *source.Node) bool { return n.Ref() == held.Ref() && n.Equal(held) })
		if stale {
			k.touch(held)
		}
		return stale
	}))
}

// confine refuses a policy that would use a cloud's own client, which need not go through the gateway.
func (k *running) confine(object *source.Node) (err error) {
	object.Walk(func(at source.Path, _ *source.Node) {
		if n := len(at); !k.Egress && n > 1 && slices.Contains(cloudFields, at[n-2].Name()+"."+at[n-1].Name()) {
			err = &world.Refusal{Object: object, Reason: fmt.Errorf("teeth keeps it from the cloud service that %s needs; --allow-egress lets it go there", at)}
		}
	})
	return err
}

var cloudFields = []string{"keys.kms", "key.kms", "imageRegistryCredentials.providers", "credentials.providers"}

// awaitReady learns which classic policies Kyverno takes up: it applies none before it has called it ready.
func (k *running) awaitReady(ctx context.Context, policies []*source.Node) error {
	k.inert, k.single = map[source.Ref]bool{}, map[source.Ref]bool{}
	for _, p := range policies {
		if len(policy.Rules(p)) == 0 {
			continue
		}
		var status *source.Node
		ready := func() *source.Node { return readyCondition(status) }
		read := func() (bool, error) {
			stored, err := k.world.Stored(ctx, p)
			status = stored.Get("status")
			return ready() != nil, err
		}
		if err := world.Await(ctx, fmt.Sprintf("Kyverno to take up %s", p.Ref()), read); err != nil {
			return err
		}
		// It may have said no only because the policy came while it built its webhooks. Each
		// round has it build them again, and the second shows that the first has said all it will.
		for round := 0; round < 2 && ready().Text() != "True"; round++ {
			k.touch(p)
			if err := k.settle(ctx); err != nil {
				return err
			}
			if _, err := read(); err != nil {
				return err
			}
			k.touch(p)
		}
		k.inert[p.Ref()], k.single[p.Ref()] = ready().Text() != "True", len(status.Get("autogen", "rules").Elements()) == 0
	}
	return nil
}

func readyCondition(status *source.Node) *source.Node {
	for _, condition := range status.Get("conditions").Elements() {
		if condition.Get("type").Text() == "Ready" {
			return condition.Get("status")
		}
	}
	return nil
}

// configure gives Kyverno a ConfigMap, with a label for its webhooks that shows when it has been read.
func (k *running) configure(ctx context.Context, config *source.Node) error {
	if k.config == nil {
		k.config = k.stockConfig
	}
	if config.Equal(k.config) {
		return nil
	}
	k.config, k.nonce = k.stockConfig.Without(source.Keys("data")), k.nonce+1
	marked, err := config.Set(source.Keys("data", "webhookLabels"), source.FromValue(fmt.Sprintf(`{"teeth-mark": %q}`, k.mark())))
	if err == nil {
		err = k.posted.Put(ctx, marked)
	}
	if refusal := new(world.Refusal); errors.As(err, &refusal) {
		refusal.Object = config
	}
	if err != nil {
		return err
	}
	webhooks := world.Object(`{apiVersion: %s/v1, kind: ValidatingWebhookConfiguration, metadata: {name: kyverno-resource-validating-webhook-cfg}}`, world.AdmissionGroup)
	k.config, k.grounded = config, false
	return world.Await(ctx, "Kyverno to read its configuration", func() (bool, error) {
		stored, err := k.awaitStored(ctx, webhooks)
		return stored.Get("metadata", "labels", "teeth-mark").Text() == k.mark(), err
	})
}
