package cases

import (
	"context"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Adviser is a Judge that can search for the cases that its suite lacks.
type Adviser interface {
	// Suggest returns cases, as a suite writes them, that the policies pass
	// today and some of the survivors would not. Their names need not be unique.
	Suggest(ctx context.Context, fleet *clusters.Fleet, survivors []mutants.Mutant, progress func(string)) ([]*source.Node, error)
}

// Prober is a Judge that knows the usual ways round a rule.
type Prober interface {
	// Holes tries them on each case that is refused.
	Holes(ctx context.Context, fleet *clusters.Fleet) ([]Hole, error)
}

// Hole is a refused request that got through in another form.
type Hole struct {
	// Case is the refused case, and Way completes "it is admitted ...".
	Case, Way string
	// Row is a case that fails until the hole is closed.
	Row *source.Node
}

// Start is the beginning of a suite for policies that have none.
type Start struct {
	Setup, Rows []*source.Node
	// Guessed means that the rows' verdicts are to be replaced by the observed ones.
	Guessed bool
}

// Row builds a case from keys and their values, in order. A nil value is left out.
func Row(pairs ...any) *source.Node {
	row := &source.Node{Shape: source.Map}
	for i := 0; i < len(pairs); i += 2 {
		value, isNode := pairs[i+1].(*source.Node)
		if !isNode && pairs[i+1] != nil {
			value = source.FromValue(pairs[i+1])
		}
		if value != nil {
			row.Fields = append(row.Fields, source.Field{Key: source.FromValue(pairs[i]), Value: value})
		}
	}
	return row
}
