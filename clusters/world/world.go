// Package world keeps the objects of a disposable API server equal to a wanted
// set, and knows when a change has taken effect. It also does the little that
// absent controllers would: it finishes deletions and aggregates ClusterRoles.
package world

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	rbacv1 "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/rest"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// World is the objects that teeth has put on one API server. It is for one goroutine at a time.
type World struct {
	client       dynamic.Interface
	discovery    *discovery.DiscoveryClient
	clusterRoles rbacv1.ClusterRoleInterface
	resources    map[schema.GroupVersionKind]Resource
	// builtIn is the kinds that the server served before any CRD.
	builtIn map[schema.GroupVersionKind]bool

	held []*held
	// unsettled is the kinds written since the server was last seen to be up to date.
	unsettled map[string]bool
	lastWrite map[schema.GroupKind]write
	nonce     int
	sentinels map[string]*policySentinel
	// watchesCRDs is set once the sentinel CRD is served.
	watchesCRDs bool
	// hosted is what the server may have cached about earlier suites' CRDs.
	hosted []string
	// adopted is the API groups whose CRDs are an engine's.
	adopted []string
}

// Connect returns a world that has written nothing, not even a sentinel.
func Connect(config *rest.Config) (*World, error) {
	w := &World{unsettled: map[string]bool{}, lastWrite: map[schema.GroupKind]write{}, sentinels: map[string]*policySentinel{}}
	var err error
	if w.client, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	if w.discovery, err = discovery.NewDiscoveryClientForConfig(config); err != nil {
		return nil, err
	}
	rbac, err := rbacv1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	w.clusterRoles = rbac.ClusterRoles()
	return w, w.discover()
}

// Open prepares a new server.
func Open(ctx context.Context, config *rest.Config) (*World, error) {
	w, err := Connect(config)
	if err != nil {
		return nil, err
	}
	if err := Await(ctx, "the API server to be ready", func() (bool, error) {
		return w.REST().Get().AbsPath("/readyz").Do(ctx).Error() == nil, nil
	}); err != nil {
		return nil, err
	}
	if err := w.discover(); err != nil {
		return nil, err
	}
	w.builtIn = w.customKinds()
	return w, w.postSentinels(ctx)
}

// REST is a client for any path of the server.
func (w *World) REST() rest.Interface { return w.discovery.RESTClient() }

// Version is the version that the server reports.
func (w *World) Version(ctx context.Context) (string, error) {
	body, err := w.REST().Get().AbsPath("/version").DoRaw(ctx)
	if err != nil {
		return "", err
	}
	var info version.Info
	err = json.Unmarshal(body, &info)
	return info.GitVersion, err
}

// Become makes the server hold exactly the wanted objects, and returns when
// requests are judged by them. After a *Refusal it can be called again.
func (w *World) Become(ctx context.Context, want []*source.Node) error {
	changed := w.changes(want)
	first := lastRank + 1
	for kind := range w.unsettled { // a refusal may have left some
		first = min(first, ranks[kind])
	}
	for _, object := range changed {
		first = min(first, rankOf(object))
	}
	// Live webhooks and policies would judge these writes, and hide the sentinels: take them down first.
	exposed := w.mayIntercept(changed)
	for r := lastRank; exposed && r > first && r >= webhooks; r-- {
		if err := w.prune(ctx, r, nil); err != nil {
			return err
		}
		if err := w.settle(ctx, r); err != nil {
			return err
		}
	}
	for r := ordinary; r >= first; r-- {
		if err := w.prune(ctx, r, want); err != nil {
			return err
		}
	}
	for r := first; r <= lastRank; r++ {
		if err := w.fill(ctx, r, want); err != nil {
			return err
		}
	}
	return nil
}

func (w *World) fill(ctx context.Context, r rank, want []*source.Node) error {
	if err := w.prune(ctx, r, want); err != nil {
		return err
	}
	for _, object := range want {
		if rankOf(object) == r {
			if err := w.put(ctx, object); err != nil {
				return err
			}
		}
	}
	return w.settle(ctx, r)
}

// Retain removes all but what the next ground has just so, and no default of an earlier suite can have changed.
func (w *World) Retain(ctx context.Context, ground []*source.Node) error {
	return w.Become(ctx, slices.DeleteFunc(slices.Clone(ground), func(object *source.Node) bool {
		h := w.find(object.Ref().Placed())
		return rankOf(object) > defaults || h == nil || !h.object.Equal(object) || object.Is("", "LimitRange")
	}))
}

// HoldsOnly reports whether the server holds exactly these objects, apart from
// admission policies. A suite with the same ground can then go on from there and save a reload.
func (w *World) HoldsOnly(ground []*source.Node) bool {
	return len(w.unsettled) == 0 && !slices.ContainsFunc(w.changes(ground), func(object *source.Node) bool { return rankOf(object) != policies })
}

// Holds reports whether exactly these objects are live.
func (w *World) Holds(objects []*source.Node) bool {
	return len(w.unsettled) == 0 && len(w.changes(objects)) == 0
}

// changes lists the objects that must be written or removed.
func (w *World) changes(want []*source.Node) (changed []*source.Node) {
	wanted := index(want)
	for _, h := range w.held {
		if !h.object.Equal(wanted[h.ref]) {
			changed = append(changed, h.object)
		}
		delete(wanted, h.ref)
	}
	return slices.AppendSeq(changed, maps.Values(wanted))
}

func (w *World) prune(ctx context.Context, r rank, want []*source.Node) error {
	wanted := index(want)
	for _, h := range slices.Backward(slices.Clone(w.held)) {
		if rankOf(h.object) == r && wanted[h.ref] == nil {
			if err := w.remove(ctx, h); err != nil {
				return fmt.Errorf("removing %s: %w", h.object.Ref(), err)
			}
		}
	}
	return nil
}

func index(objects []*source.Node) map[source.Ref]*source.Node {
	byRef := make(map[source.Ref]*source.Node, len(objects))
	for _, object := range objects {
		byRef[object.Ref().Placed()] = object
	}
	return byRef
}
