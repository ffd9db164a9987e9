package cel

import (
	"fmt"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Changes weakens the expression at a path of a policy. The place tells it from
// the same text elsewhere in the policy, and prefixed is the tree's Prefixed.
func Changes(policy *source.Node, at source.Path, place string, prefixed func(kind string) bool) (changes []mutants.Change) {
	text := policy.At(at)
	parsed := Parse(text.Text())
	parsed.Prefixed = prefixed
	counts := map[string]int{}
	for _, w := range parsed.Weaken() {
		counts[w.Operator]++
		changes = append(changes, mutants.Change{
			Name: w.Operator, Path: at, At: text.PositionIn(w.Offset), Example: w.Example, Description: w.Description,
			Edits:    []source.Edit{{Path: at, Value: source.FromValue(w.Text)}},
			Identity: fmt.Sprint(place, mutants.Fingerprint(text), counts[w.Operator]),
		})
	}
	return changes
}
