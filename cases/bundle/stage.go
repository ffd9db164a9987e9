package bundle

import (
	"context"
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

// stage is an admission stage that is given checks in the place of policies.
type stage struct {
	cases.Stage
	judge *judge
}

type session struct {
	cases.Session
	judge *judge
}

func (st *stage) Open(ctx context.Context, fleet *clusters.Fleet) (cases.Session, error) {
	inner, err := st.Stage.Open(ctx, fleet)
	if err != nil {
		return nil, err
	}
	return &session{inner, st.judge}, nil
}

func (s *session) Try(ctx context.Context, variant cases.Variant) ([]proof.Observation, error) {
	variant.Policies = s.judge.asPolicies(variant.Policies)
	return s.Session.Try(ctx, variant)
}

func (s *session) TryAll(ctx context.Context, variants []cases.Variant, done func(int, cases.Outcome)) error {
	variants = slices.Clone(variants)
	for i := range variants {
		variants[i].Policies = s.judge.asPolicies(variants[i].Policies)
	}
	return s.Session.(cases.Batcher).TryAll(ctx, variants, done)
}
