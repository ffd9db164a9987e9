// Package clusters hands out the disposable clusters of a run.
package clusters

import (
	"context"
	"sync"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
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
	// None stands for no cluster at all, where a case needs none.
	None Name = "none"
)

// Names lists what --cluster accepts, from the lightest.
var Names = []Name{Auto, Envtest, Sandbox}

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
	Plugin sandbox.Plugin
	// Egress lets the policies of an engine reach beyond this machine.
	Egress bool

	servers envtest.Pool
	// sandbox is lent to one suite at a time, under its lock: starting a second takes longer than waiting.
	sandbox     *sandbox.Sandbox
	sandboxLock sync.Mutex
	mu          sync.Mutex
	fetched     map[string]func() (components.Installed, error)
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
func (f *Fleet) ReturnServer(s *envtest.Server) { f.servers.Return(s) }

// BorrowSandbox returns the sandbox, once no other suite has it.
func (f *Fleet) BorrowSandbox(ctx context.Context) (_ *sandbox.Sandbox, err error) {
	if f.sandboxLock.Lock(); f.sandbox == nil {
		if f.sandbox, err = f.startSandbox(ctx); err != nil {
			f.sandboxLock.Unlock()
			return nil, err
		}
	}
	return f.sandbox, nil
}

func (f *Fleet) startSandbox(ctx context.Context) (*sandbox.Sandbox, error) {
	programs, err := f.component(ctx, components.Kubernetes(f.Minor))
	if err != nil {
		return nil, err
	}
	cilium, err := f.component(ctx, components.Cilium())
	if err != nil {
		return nil, err
	}
	server, err := envtest.Start(ctx, programs)
	if err != nil {
		return nil, err
	}
	return sandbox.Start(ctx, server, cilium, f.Plugin)
}

// ReturnSandbox gives the sandbox back. One that is not sound is stopped.
func (f *Fleet) ReturnSandbox(sound bool) {
	defer f.sandboxLock.Unlock()
	if !sound {
		f.sandbox.Stop()
		f.sandbox = nil
	}
}

// Close stops every cluster that has been returned.
func (f *Fleet) Close() {
	f.servers.Close()
	if f.sandbox != nil {
		f.sandbox.Stop()
	}
}
