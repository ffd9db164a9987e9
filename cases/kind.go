// Package cases is what the runner knows of a kind of case. Each kind lives
// in a folder below.
package cases

import (
	"context"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Kind is one kind of case.
type Kind struct {
	Name string
	// Verbs are the keys that make a case one of this kind, and Keys the others that it may have.
	Verbs, Keys []string
	Verdicts    []proof.Verdict
	Operators   []mutants.Operator
	// New returns the judge of one suite's cases of this kind.
	New func(*Suite) Judge
}

// Suite is what a judge may know of its suite.
type Suite struct {
	Policies, Setup []*source.Node
	// Objects returns the object that n is, or those in the file that it names.
	Objects func(n *source.Node) ([]*source.Node, error)
	// Conceal keeps texts out of the evidence.
	Conceal func(secrets ...string)
}

// Judge holds one suite's cases of one kind. Only its stages touch a cluster.
type Judge interface {
	// Add reads the rest of a case, and reports faults to r.
	Add(c proof.Case, verb string, r source.Reader)
	// Plan checks the suite as a whole, and splits the cases into stages.
	Plan() ([]Stage, error)
	// Hint says which case is missing if m survives, where that can be seen.
	Hint(m mutants.Mutant) string
	// NotObserved lists what the cases and mutants of this kind leave unproven.
	NotObserved() []string
}

// Stage is a set of cases that can be judged in one world.
type Stage interface {
	// Cases returns the names of the stage's cases.
	Cases() []string
	// Open sets the world up, without the policies. It returns a *Skip if this machine cannot.
	Open(ctx context.Context, fleet *clusters.Fleet) (Session, error)
}

// Session is a stage on a running cluster.
type Session interface {
	Cluster() clusters.Description
	// Try makes the variant live and judges each case once. After a *Refusal
	// or a *Misfit the session can go on; after any other error it cannot.
	Try(ctx context.Context, variant Variant) ([]proof.Observation, error)
	Close()
}

// Variant is the policies under test, as written or weakened.
type Variant struct {
	Policies []*source.Node
	// Baseline marks the policies as written.
	Baseline bool
	// Narrow lets a session leave out the cases that the change cannot reach.
	Narrow bool
}

// Refusal means that a policy under test would not install.
type Refusal struct{ error }

// Refuse wraps the reason why a policy would not install.
func Refuse(err error) error { return &Refusal{err} }

// Misfit means that the rest of the world could not be set up around a variant.
type Misfit struct{ error }

// Unfit wraps the reason why the world could not be set up.
func Unfit(err error) error { return &Misfit{err} }

// Skip means that this machine cannot judge a stage. It names the cure.
type Skip struct{ Reason string }

func (s *Skip) Error() string { return s.Reason }
