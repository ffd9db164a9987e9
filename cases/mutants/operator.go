// Package mutants turns policies into their weakened copies. It knows no
// policy language: each kind of case brings a table of operators.
package mutants

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Operator is one way to weaken a policy.
type Operator struct {
	Name  string
	Level proof.Level
	// Engine is what enforces the policies that the operator weakens. Rules
	// of one engine depend on each other, as a validation does on its
	// binding; rules of different engines can only cover for each other.
	Engine string
	// Find lists the changes that the operator can make to one policy. It is a pure function.
	Find func(policy *source.Node) []Change
}

// Change is one weakening of one policy.
type Change struct {
	// Name takes the place of the operator's, where one operator has several ways.
	Name string
	// Path leads to what is weakened, and is empty for the whole policy.
	Path source.Path
	// Edits make the change. Without any, the policy is deleted.
	Edits []source.Edit
	// Identity tells this change from the operator's others in the same
	// policy. It holds no line or index, so that ids outlive unrelated edits.
	Identity string
	// Description completes "... and all cases still pass".
	Description string
	// At is where the change is written, if that is further down than Path starts.
	At source.Position
	// Example is a string that tells the mutant from the original, where one is known.
	Example *string
}

// Delete is the Find of an operator that deletes whole objects of the given kinds.
func Delete(group string, kinds ...string) func(*source.Node) []Change {
	return func(policy *source.Node) []Change {
		if !policy.Is(group, kinds...) {
			return nil
		}
		return []Change{{Description: fmt.Sprintf("%s can be deleted", policy.Ref())}}
	}
}

// RemoveItems is the changes that each take one item out of a list.
func RemoveItems(policy *source.Node, list source.Path) []Change {
	var changes []Change
	for i, item := range policy.At(list).Elements() {
		at := list.Index(i)
		changes = append(changes, Change{
			Path:        at,
			Edits:       []source.Edit{{Path: at}},
			Identity:    list.String() + Fingerprint(item),
			Description: fmt.Sprintf("%s can be deleted", at),
		})
	}
	return changes
}

// Generate applies each operator of the level to each policy, in the order of the policies.
func Generate(operators []Operator, level proof.Level, policies []*source.Node) []Mutant {
	operators = slices.DeleteFunc(slices.Clone(operators), func(o Operator) bool { return o.Level != level })
	var all []Mutant
	repeats := map[string]int{}
	for _, policy := range policies {
		for _, operator := range operators {
			for _, change := range operator.Find(policy) {
				m := Mutant{Operator: operator, Policy: policy, Change: change}
				m.Operator.Name = cmp.Or(change.Name, operator.Name)
				m.ID = id(m.Operator, policy, change)
				if repeats[m.ID]++; repeats[m.ID] > 1 {
					m.ID = fmt.Sprintf("%s-%d", m.ID, repeats[m.ID])
				}
				all = append(all, m)
			}
		}
	}
	return all
}

// id is built from the text as written, so that --set does not change it.
func id(operator Operator, policy *source.Node, change Change) string {
	name := cmp.Or(policy.Get("metadata", "name").Written(), path.Base(policy.Position().File))
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q",
		policy.Get("kind").Written(), policy.Get("metadata", "namespace").Written(), name, change.Identity))
	name = strings.NewReplacer("${", "", "}", "").Replace(name)
	return fmt.Sprintf("%s/%s/%x", operator.Name, name, sum[:4])
}
