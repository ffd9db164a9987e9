package reports

import "github.com/proof-of-teeth/teeth/internal/proof"

// Concern is something on a live cluster that its owners should know. No result depends on it.
type Concern = proof.Concern

// Live is the running cluster that was certified.
type Live struct {
	Context    string    `json:"context"`
	Namespaces []string  `json:"namespaces,omitempty"`
	Concerns   []Concern `json:"concerns,omitempty"`
}

// Intent is what certifying would do to a cluster.
type Intent struct {
	// Creates describes each object that would exist for a while.
	Creates []string
	// Roles is YAML that grants just the rights that it needs, and Missing names those that the user lacks.
	Roles   string
	Missing []string
}
