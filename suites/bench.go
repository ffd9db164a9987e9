package suites

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// bench tries variants on a suite's stages, with one stage open at a time.
type bench struct {
	fleet   *clusters.Fleet
	isolate bool

	stage   cases.Stage
	session cases.Session
	// lost is the first fault after which nothing more is tried, such as a dead server.
	lost     error
	clusters map[cases.Stage]clusters.Description
	known    map[attempt]cases.Outcome
	digests  map[*source.Node][sha256.Size]byte
}

// attempt identifies a variant on a stage by content, since mutants and sabotages often coincide.
type attempt struct {
	stage  cases.Stage
	digest [sha256.Size]byte
}

func newBench(fleet *clusters.Fleet, isolate bool) *bench {
	return &bench{
		fleet: fleet, isolate: isolate, clusters: map[cases.Stage]clusters.Description{},
		known: map[attempt]cases.Outcome{}, digests: map[*source.Node][sha256.Size]byte{},
	}
}

// try returns an outcome for each variant. Where there is no other, its error is why.
func (b *bench) try(ctx context.Context, stage cases.Stage, variants []cases.Variant, step func(done, of int)) []cases.Outcome {
	attempts := make([]attempt, len(variants))
	var fresh []cases.Variant
	var pending []attempt
	for i, variant := range variants {
		attempts[i] = b.attempt(stage, variant)
		if _, known := b.known[attempts[i]]; known {
			continue
		}
		b.known[attempts[i]] = cases.Outcome{Err: errNotTried}
		fresh, pending = append(fresh, variant), append(pending, attempts[i])
	}
	done := 0
	err := b.tryFresh(ctx, stage, fresh, func(i int, outcome cases.Outcome) {
		b.known[pending[i]] = outcome
		done++
		step(done, len(fresh))
	})
	outcomes := make([]cases.Outcome, len(variants))
	for i := range outcomes {
		if outcomes[i] = b.known[attempts[i]]; errors.Is(outcomes[i].Err, errNotTried) && err != nil {
			outcomes[i].Err = err
		}
	}
	return outcomes
}

var errNotTried = errors.New("it was not tried")

func (b *bench) attempt(stage cases.Stage, variant cases.Variant) attempt {
	text := fmt.Appendf(nil, "%t %q %q", variant.Baseline, variant.Stopped, variant.Only)
	for _, policy := range variant.Policies {
		digest, known := b.digests[policy]
		if !known {
			digest = sha256.Sum256([]byte(policy.Compact()))
			b.digests[policy] = digest
		}
		text = append(text, digest[:]...)
	}
	return attempt{stage, sha256.Sum256(text)}
}

func (b *bench) tryFresh(ctx context.Context, stage cases.Stage, variants []cases.Variant, done func(int, cases.Outcome)) error {
	if len(variants) == 0 {
		return nil
	}
	if err := b.open(ctx, stage); err != nil {
		return b.fault(ctx, err)
	}
	if batcher, ok := b.session.(cases.Batcher); ok && !b.isolate {
		return b.fault(ctx, batcher.TryAll(ctx, variants, done))
	}
	return b.fault(ctx, cases.TryEach(ctx, b.session, variants, done))
}

func (b *bench) open(ctx context.Context, stage cases.Stage) (err error) {
	switch {
	case b.lost != nil:
		return b.lost
	case ctx.Err() != nil:
		return ctx.Err()
	case b.stage == stage:
		return nil
	}
	b.close()
	session, err := stage.Open(ctx, b.fleet)
	if err == nil {
		b.stage, b.session, b.clusters[stage] = stage, session, session.Cluster()
	}
	return err
}

func (b *bench) fault(ctx context.Context, err error) error {
	if cases.Recoverable(err) {
		return err
	}
	if b.lost == nil {
		b.lost = err
		if ctx.Err() != nil {
			b.lost = errors.New("the run was stopped first")
		}
	}
	return b.lost
}

func (b *bench) close() {
	if b.session != nil {
		b.session.Close()
	}
	b.stage, b.session = nil, nil
}
