// Package cases is what the runner knows of a kind of case. Each kind lives
// in a folder below.
package cases

import (
	"context"
	"slices"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/images"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Kind is one kind of case.
type Kind struct {
	Name string
	// Verbs are the keys that make a case one of this kind, and Keys the others that it may have.
	Verbs, Keys []string
	Verdicts    []proof.Verdict
	// Reads reports whether a document that is no Kubernetes object is one of
	// this kind's policies, such as a workflow. It may be nil.
	Reads func(document *source.Node) bool
	// Owns reports whether only this kind's stages install an object, in a
	// suite that has cases of this kind. It may be nil.
	Owns func(object *source.Node) bool
	// Expand returns the further cases that one stands for. It may be nil.
	Expand func(row source.Reader, objects func(*source.Node) ([]*source.Node, error)) []*source.Node
	// Phased returns a policy as it is in a phase of its rollout. It is nil if this kind's policies have none.
	Phased func(policy *source.Node, phase proof.Phase) *source.Node
	// Start begins a suite for those of the policies that are this kind's. It returns no rows if none is.
	Start func(policies []*source.Node) Start
	// New returns the judge of one suite's cases of this kind.
	New func(*Suite) Judge
}

// Suite is what a judge may know of its suite.
type Suite struct {
	Policies, Setup []*source.Node
	// Objects returns the object that n is, or those in the file that it names.
	Objects func(n *source.Node) ([]*source.Node, error)
	// File reads a file whose path n gives, relative to the suite, and lists it among the inputs.
	File func(n *source.Node) (*source.File, error)
	// Inspect reads an image. If it is nil, the suite's own Images are all that there are.
	Inspect func(reference string) (images.Facts, error)
	// Conceal keeps texts out of the evidence.
	Conceal func(secrets ...string)
}

// Judge holds one suite's cases of one kind. Only its stages touch a cluster.
type Judge interface {
	// Add reads the rest of a case, and reports faults to r.
	Add(c proof.Case, verb string, r source.Reader)
	// Plan checks the suite as a whole, and splits the cases into stages.
	Plan() ([]Stage, error)
	// Check finds the faults in a sabotage that need no cluster to be seen.
	Check(s mutants.Sabotage) error
	// Mutants generates the mutants of the policies that this kind of case can prove. It is called after Plan.
	Mutants(level proof.Level) []mutants.Mutant
	// Hint says which case is missing if m survives, where that can be seen.
	Hint(m mutants.Mutant) string
	// NotObserved lists what the cases and mutants of this kind leave unproven.
	NotObserved() []string
}

// Stopper is a Judge whose cases rely on programs that a sabotage may stop.
type Stopper interface{ Programs() []string }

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
	// Stopped names a program that must not be at work, or is empty.
	Stopped string
	// Narrow lets a session leave out the cases that the change cannot reach.
	Narrow bool
	// Only, if it is not empty, lets a session leave out the cases that it does not name.
	Only []string
}

// Wants reports whether the case called name must be judged, as far as Only says.
func (v Variant) Wants(name string) bool { return len(v.Only) == 0 || slices.Contains(v.Only, name) }

// Outcome is what trying one variant gave. With an Err it has no observations.
type Outcome struct {
	Observations []proof.Observation
	Err          error
}

// Batcher is a Session that can judge many variants faster than one after another.
type Batcher interface {
	// TryAll gives each variant the outcome that Try would, and tells done of each.
	TryAll(ctx context.Context, variants []Variant, done func(index int, outcome Outcome)) error
}

// TryEach is TryAll for any session: one variant after another.
func TryEach(ctx context.Context, s Session, variants []Variant, done func(index int, outcome Outcome)) error {
	for i, variant := range variants {
		observations, err := s.Try(ctx, variant)
		if !Recoverable(err) {
			return err
		}
		done(i, Outcome{observations, err})
	}
	return nil
}
