// Package engine is what admission cases know of a policy engine: a program
// beside the API server, with policies of its own language.
package engine

import (
	"context"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Engine is one policy engine. Only Start touches a cluster.
type Engine struct {
	// Name is what a `stop` sabotage calls it.
	Name      string
	Component func() components.Component
	// Owns tells the objects that the engine installs itself. A suite that holds one gets the engine.
	Owns  func(object *source.Node) bool
	Start func(ctx context.Context, host Host) (Running, error)
	// FixedKinds means that it must start after a suite's CRDs, and cannot serve a suite with others.
	FixedKinds bool
	// KnownCrash is part of the last output of a crash that says nothing of the policies.
	KnownCrash string
	// Generates means that what Start returns is a Generator.
	Generates bool

	Operators []mutants.Operator
	// Phased returns one of its objects as it is in a phase of its rollout.
	Phased func(object *source.Node, phase proof.Phase) *source.Node
	// Metered is set if what Start returns is a Meter.
	Metered *Metered
	// Rules names the rules of one of its policies, for `by`. It may be nil.
	Rules func(policy *source.Node) []string
	// RuleVerdicts lists what a case may expect of one of its policies alone. If it is nil, a case may expect anything.
	RuleVerdicts func(policy *source.Node) []proof.Verdict
	// Check finds the faults in a suite's objects that need no cluster to be seen. It may be nil.
	Check func(objects []*source.Node) error
	// Diagnose says why one of its policies did not act on a request. No verdict depends on it, and it may be nil.
	Diagnose func(policy *source.Node, request Request, report Report) []proof.Note
	// Hint says which case is missing if one of its rule mutants survives. It may be nil.
	Hint func(m mutants.Mutant) string
	// NotObserved lists what stays unproven of its objects among the policies. It may be nil.
	NotObserved func(policies []*source.Node) []string
}

// Host is where an engine starts.
type Host struct {
	// Server holds nothing of any suite but, for FixedKinds, its CRDs. The
	// engine's programs are started with Server.Run, and end with the server.
	Server   *envtest.Server
	Programs components.Installed
	// Egress lets policies reach beyond this machine.
	Egress bool
}

// Running is an engine at work on one server, for one goroutine at a time. It
// reports a policy that would not install as a *world.Refusal, and can go on
// after that. Any other error is the end of the server.
type Running interface {
	// Clear takes every suite's object of the engine's away. Once it returns, the engine objects to no write.
	envtest.Guest
	// Component has the version that the running program reports.
	Component() proof.Component
	// Install makes exactly these objects of the engine's live. The others are on the server already.
	Install(ctx context.Context, own, others []*source.Node) error
	// Review calls request.Send once, and says what each rule made of that request.
	Review(ctx context.Context, request Request) (Report, error)
	// Ping fails unless the engine still answers. A webhook that fails open would hide its death.
	Ping(ctx context.Context) error
	// Kill ends the engine as a crash would, and leaves its webhooks. The server is not used again.
	Kill()
}

// Meter is an engine that serves metrics.
type Meter interface {
	// Metrics returns them in Prometheus's text format.
	Metrics(ctx context.Context) ([]byte, error)
}

// Metered says which pods of a stock installation serve an engine's metrics.
type Metered struct {
	Namespace, Selector string
	Port                int
}

// Auditor is an engine that also judges objects that exist already.
type Auditor interface {
	// Audit returns a report for each object, from a scan that began after the last Install.
	Audit(ctx context.Context, objects []*source.Node) ([]Report, error)
}

// Generator is an engine that makes objects in answer to real writes.
type Generator interface {
	// Generate calls write, which returns the stored object or nil, and returns when the engine has done all that it will.
	Generate(ctx context.Context, write func() (*source.Node, error)) (Generation, error)
	// Restore deletes a generated object, and returns it as it has come back, or nil if it will not.
	Restore(ctx context.Context, object *source.Node) (*source.Node, error)
	// Retract calls undo, which takes the write back, and removes all that was generated.
	Retract(ctx context.Context, undo func() error) error
}

// Generation is what an engine made for one write.
type Generation struct {
	Objects []*source.Node
	// Doubt, if it is not empty, is why the case can have no verdict.
	Doubt string
}

// Screener is an engine that can judge many variants without installing each.
type Screener interface {
	// Screen tells done, for each variant that it can vouch for, the report
	// that Review would give of each request, or the *world.Refusal that Install
	// would. The other variants are then tried alone. Before the first call
	// of done it must have sent each request, the last time to policies that
	// mutate as written and object to nothing. It may leave anything installed.
	Screen(ctx context.Context, batch Batch, done func(variant int, reports []Report, refusal error)) error
}

// Batch is variants of the engine's objects, and the requests that they are to judge.
type Batch struct {
	// Written is the suite's own. A variant shares the pointers of what it leaves as it is.
	Written  []*source.Node
	Variants [][]*source.Node
	Others   []*source.Node
	Requests []Request
}
