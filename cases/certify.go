package cases

import (
	"context"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/live"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

// Certifier is a Judge whose cases can be put to a live cluster's own policies.
type Certifier interface {
	// Namespaces lists the namespace of each request or pod of its cases.
	Namespaces() []string
	// Intends says what Certify would create, and which rights it needs.
	Intends(on live.Site) live.Intent
	// Certify judges each case once. It installs no policy there.
	Certify(ctx context.Context, on live.Site, fleet *clusters.Fleet) (Certificate, error)
}

// Copier is a Certifier whose certificates have a Copy.
type Copier interface {
	// IntendsCopy says which rights that takes.
	IntendsCopy(ctx context.Context, on live.Site) live.Intent
}

// Certificate is what a live cluster made of some cases. One without an observation does not concern that cluster.
type Certificate struct {
	Observations []proof.Observation
	Concerns     []proof.Concern
	NotObserved  []string
	// Copy reads what decided the cases that passed. It is nil where nothing did.
	Copy func(ctx context.Context) (*Twin, error)
}

// Twin is a live cluster's policies, and cases that must be judged beside them as they were there.
type Twin struct {
	Suite
	Cases []proof.Case
	// Judge returns the judge of the cases, once the suite's policies have been given a place in a file.
	Judge func(*Suite) Judge
	// Decided reports whether a mutant is of a policy that decided one of the cases. The cluster's other policies are not the suite's to prove.
	Decided func(m mutants.Mutant, records []proof.Record) bool
}
