// Package clusters hands out the disposable clusters of a run.
package clusters

import (
	"context"
	"sync"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/kind"
	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/clusters/sandbox"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Name is a kind of cluster.
type Name string

// The kinds of cluster. Auto picks the lightest that can answer each case.
const (
	Auto    Name = "auto"
	Envtest Name = "envtest"
	Sandbox Name = "sandbox"
	Kind    Name = "kind"
	// Existing is the user's own, which is only ever certified.
	Existing Name = "existing"
	// None stands for no cluster at all, where a case needs none.
	None Name = "none"
)

// Names lists what --cluster accepts, from the lightest.
var Names = []Name{Auto, Envtest, Sandbox, Kind}

// Description says what gave a session's verdicts.
type Description struct {
	Name       Name
	Kubernetes string
	Components []proof.Component
}

// Fleet is the clusters of one Kubernetes version.
type Fleet struct {
	Store components.Store
	// Minor is one of components.KubernetesVersions.
	Minor  string
	Choice Name
	// Plugin wires the pods of network cases.
	Plugin packets.Plugin
	// Egress lets the policies of an engine reach beyond this machine.
	Egress bool

	// Kind says how a kind cluster is made.
	Kind kind.Settings

	servers envtest.Pool
	sandbox loan[*sandbox.Sandbox]
	kind    loan[*kind.Cluster]
	mu      sync.Mutex
	fetched map[string]func() (components.Installed, error)
	// definitions holds the pinned CRDs that have been read, by name.
	definitions sync.Map
}

// component gets c once, so that a failed build is not tried again by every suite.
func (f *Fleet) component(ctx context.Context, c components.Component) (components.Installed, error) {
	f.mu.Lock()
	if f.fetched == nil {
		f.fetched = map[string]func() (components.Installed, error){}
	}
	if f.fetched[c.Name] == nil {
		f.fetched[c.Name] = sync.OnceValues(func() (components.Installed, error) { return f.Store.Get(ctx, c) })
	}
	get := f.fetched[c.Name]
	f.mu.Unlock()
	return get()
}

// BorrowServer returns an API server for a suite with the given objects. It
// is empty, or holds exactly the ground and an earlier suite's admission policies.
// Its guests are the given engines, in that order, and hold no policy.
func (f *Fleet) BorrowServer(ctx context.Context, objects, ground []*source.Node, engines ...*engine.Engine) (*envtest.Server, error) {
	if f.Choice == Kind {
		return f.borrowKindServer(ctx, objects, ground, engines)
	}
	programs, err := f.component(ctx, components.Kubernetes(f.Minor))
	if err != nil {
		return nil, err
	}
	need := envtest.Need{Objects: objects, Ground: ground}
	if err := f.outfit(ctx, &need, engines); err != nil {
		return nil, err
	}
	return f.servers.Borrow(ctx, programs, need)
}

// ReturnServer gives a sound server back for the next suite.
func (f *Fleet) ReturnServer(s *envtest.Server) {
	if f.Choice == Kind {
		f.ReturnKind(true)
		return
	}
	f.servers.Return(s)
}

// DropServer stops a server that is no longer sound.
func (f *Fleet) DropServer(s *envtest.Server) {
	if f.Choice == Kind {
		f.ReturnKind(false)
		return
	}
	s.Stop()
}

// Lightest is the cluster that answers a case which needs at least the given one.
func (f *Fleet) Lightest(least Name) Name {
	if f.Choice == Kind {
		return Kind
	}
	return least
}

// Lacks says what this machine lacks for Lightest(least), and how to get it. It is empty if nothing.
func (f *Fleet) Lacks(least Name) string {
	switch f.Lightest(least) {
	case Kind:
		return kind.Lacks()
	case Sandbox:
		return sandbox.Lacks(f.Plugin)
	default:
		return ""
	}
}

// Close stops every cluster that has been returned.
func (f *Fleet) Close() {
	f.servers.Close()
	f.sandbox.close()
	if f.Kind.Keep != nil && f.kind.running {
		f.kind.cluster.Keep()
	} else {
		f.kind.close()
	}
}
