package world

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

// The server judges requests from caches that lag behind its writes. Each
// cache takes changes in order, so a sentinel written after a change, once it
// is seen to act, shows that the change does too.

// liveLimit outlasts the slowest cache, that of parameter kinds, which is renewed every 30 s.
const liveLimit = 75 * time.Second

// watcher is one cache of the server, and the way to know that it is up to date.
type watcher struct {
	kinds []string
	// post writes the sentinel, and returns the wait for it.
	post func(*World, context.Context) (wait func() error, err error)
}

var watchers = []watcher{
	{[]string{"CustomResourceDefinition"}, (*World).watchDefinitions},
	{[]string{"Namespace", "ServiceAccount", "LimitRange", "PriorityClass", "RuntimeClass", "StorageClass", "IngressClass"}, (*World).watchPodDefaults},
	{[]string{"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"}, (*World).watchRBAC},
	{[]string{"MutatingWebhookConfiguration"}, watchWebhooks("MutatingWebhookConfiguration")},
	{[]string{"ValidatingWebhookConfiguration"}, watchWebhooks("ValidatingWebhookConfiguration")},
	{[]string{mutating, mutating + "Binding"}, watchPolicies(mutating)},
	{[]string{validating, validating + "Binding"}, watchPolicies(validating)},
}

// settle returns when all that was written to kinds of the given rank is in
// effect. Every sentinel is posted before any is awaited, so they share a tick.
func (w *World) settle(ctx context.Context, r rank) error {
	due := func(kind string) bool { return w.unsettled[kind] && ranks[kind] == r }
	var waits []func() error
	for _, cache := range watchers {
		if slices.ContainsFunc(cache.kinds, due) {
			w.nonce++
			wait, err := cache.post(w, ctx)
			if err != nil {
				return fmt.Errorf("writing the sentinel for %s: %w", cache.kinds[0], err)
			}
			waits = append(waits, wait)
		}
	}
	for _, wait := range waits {
		if err := wait(); err != nil {
			return err
		}
	}
	maps.DeleteFunc(w.unsettled, func(kind string, _ bool) bool { return due(kind) })
	return nil
}

// Await asks until the answer is yes. It is for liveness, never for a verdict.
func Await(ctx context.Context, what string, done func() (bool, error)) error {
	return AwaitFor(ctx, liveLimit, what, done)
}

// AwaitFor is Await for what may take longer.
func AwaitFor(ctx context.Context, limit time.Duration, what string, done func() (bool, error)) error {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("gave up after %s of waiting for %s", limit, what)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}
