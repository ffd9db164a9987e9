package mutants

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Mutant is a generated change to one policy.
type Mutant struct {
	ID       string
	Operator Operator
	Policy   *source.Node
	Change
}

// Position is where the weakened part is written.
func (m Mutant) Position() source.Position { return cmp.Or(m.At, m.Policy.PositionOf(m.Path)) }

// Diff shows the mutant against the author's text.
func (m Mutant) Diff() (string, error) {
	mutated, err := Apply([]*source.Node{m.Policy}, m)
	if err != nil || len(mutated) == 0 {
		return source.Diff(m.Policy, nil), err
	}
	return source.Diff(m.Policy, mutated[0]), nil
}

// Apply returns the policies with all the given mutants in them. Untouched
// policies are returned as they are, so callers can compare pointers.
func Apply(policies []*source.Node, all ...Mutant) ([]*source.Node, error) {
	var result []*source.Node
	for _, policy := range policies {
		var edits []source.Edit
		deleted := false
		for _, m := range all {
			if m.Policy == policy {
				edits = append(edits, m.Edits...)
				deleted = deleted || len(m.Edits) == 0
			}
		}
		if deleted {
			continue
		}
		// From the end, so that a removal never moves what a later edit points at.
		slices.SortStableFunc(edits, func(a, b source.Edit) int { return b.Path.Compare(a.Path) })
		mutated, err := policy.Apply(edits)
		if err != nil {
			return nil, fmt.Errorf("mutating %s: %w", policy.Ref(), err)
		}
		result = append(result, mutated)
	}
	return result, nil
}

// Covers returns the sets of rule mutants that might remove whatever covers
// for m without switching m's own rule off, the smallest set first.
func Covers(m Mutant, all []Mutant) [][]Mutant {
	var peers, foreign []Mutant
	for _, other := range all {
		switch {
		case other.ID == m.ID, other.Operator.Level != proof.Rule:
		case other.Operator.Name == m.Operator.Name && other.Operator.Engine == m.Operator.Engine:
			peers = append(peers, other)
		case other.Operator.Engine != m.Operator.Engine:
			foreign = append(foreign, other)
		}
	}
	var sets [][]Mutant
	if len(peers) > 0 {
		sets = append(sets, peers)
	}
	if len(foreign) > 0 {
		sets = append(sets, slices.Concat(peers, foreign))
	}
	return sets
}

// Fingerprint is n as written, without layout, comments or the order of keys.
func Fingerprint(n *source.Node) string {
	var parts []string
	n.Walk(func(at source.Path, part *source.Node) {
		if part.Shape == source.Scalar {
			parts = append(parts, at.String()+"="+strings.Join(strings.Fields(part.Written()), " "))
		}
	})
	slices.Sort(parts)
	return strings.Join(parts, "\n")
}
