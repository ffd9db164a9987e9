// Package compare holds evidence against other evidence: the shards of one run, the versions in one run, and two runs.
package compare

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

// Named is evidence, and where it was read.
type Named struct {
	Name string
	*reports.Evidence
}

// Merge joins all the shards of one run into the evidence that it would have given undivided.
func Merge(shards []Named) (*reports.Evidence, error) {
	shards, err := inOrder(shards)
	if err != nil {
		return nil, err
	}
	whole := *shards[0].Evidence
	whole.Shard, whole.Suites, whole.Reason = nil, []reports.Suite{}, ""
	for _, shard := range shards {
		if shard.Stopped() {
			whole.Reason = strings.TrimSpace(fmt.Sprintf("%s\nshard %d: %s", whole.Reason, shard.Shard.Index, shard.Reason))
		}
		whole.Volatile.Seconds = max(whole.Volatile.Seconds, shard.Volatile.Seconds)
		for _, s := range shard.Suites {
			i := slices.IndexFunc(whole.Suites, func(other reports.Suite) bool { return other.Name == s.Name && other.Minor == s.Minor })
			if i < 0 {
				s.Rules = slices.Clone(s.Rules)
				whole.Suites = append(whole.Suites, s)
			} else if err := join(&whole.Suites[i], s); err != nil && !slices.ContainsFunc(shards, Named.Stopped) {
				return nil, &source.Error{File: shard.Name, Problem: fmt.Sprintf("suite %s: %v", s.Name, err), Cure: "run the shards again, on machines that are alike"}
			}
		}
	}
	for i := range whole.Suites {
		if s := &whole.Suites[i]; s.Slice != nil && s.Slice.From == 0 && s.Slice.To == s.Slice.Of {
			s.Slice = nil
		} else if s.Slice != nil {
			whole.Reason = cmp.Or(whole.Reason, fmt.Sprintf("no shard tried some of the mutants of %s", s.Name))
		}
	}
	slices.SortFunc(whole.Suites, func(a, b reports.Suite) int {
		return cmp.Or(cmp.Compare(a.Minor, b.Minor), cmp.Compare(a.Name, b.Name))
	})
	if due := shards[0].Shard.Suites; len(whole.Suites) != due {
		whole.Reason = cmp.Or(whole.Reason, fmt.Sprintf("the shards have %d of the run's %d suites", len(whole.Suites), due))
	}
	whole.Conclude()
	return &whole, nil
}

func inOrder(shards []Named) ([]Named, error) {
	first, byIndex := shards[0], map[int]Named{}
	for _, s := range shards {
		fault := func(cure, format string, args ...any) error {
			return &source.Error{File: s.Name, Problem: fmt.Sprintf(format, args...), Cure: cure}
		}
		switch {
		case s.Shard == nil:
			return nil, fault("name only what `teeth run --shard` wrote", "this is no shard")
		case s.Shard.Count != first.Shard.Count || s.Shard.Plan != first.Shard.Plan || s.Shard.Index < 1 || s.Shard.Index > s.Shard.Count:
			return nil, fault("give every shard the same teeth, files, flags and count", "this shard belongs to another run than %s", first.Name)
		case byIndex[s.Shard.Index].Evidence != nil:
			return nil, fault("name it once", "shard %d is repeated; it is also in %s", s.Shard.Index, byIndex[s.Shard.Index].Name)
		}
		byIndex[s.Shard.Index] = s
	}
	var ordered []Named
	for index := 1; index <= first.Shard.Count; index++ {
		if byIndex[index].Evidence == nil {
			return nil, fmt.Errorf("shard %d/%d is missing\n  run it with --shard %[1]d/%[2]d, and name its folder too", index, first.Shard.Count)
		}
		ordered = append(ordered, byIndex[index])
	}
	return ordered, nil
}

// join appends the next slice of a suite's mutants.
func join(to *reports.Suite, next reports.Suite) error {
	same := func(a, b reports.Case) bool {
		return a.Name == b.Name && a.Status == b.Status && a.Observed == b.Observed
	}
	idle := func(s *reports.Slice) bool { return s != nil && s.From == s.To }
	switch {
	case to.Kubernetes != next.Kubernetes || !slices.Equal(to.Components, next.Components):
		return errors.New("another shard ran it with other versions")
	case !slices.EqualFunc(to.Cases, next.Cases, same):
		return errors.New("its cases have other verdicts in another shard")
	case idle(next.Slice), next.Slice == nil && len(next.Mutants)+len(to.Mutants) == 0 && to.Slice == nil:
		return nil
	case idle(to.Slice):
		to.Slice = next.Slice
	case to.Slice == nil || next.Slice == nil || to.Slice.To != next.Slice.From:
		return errors.New("its mutants do not follow on from those of the shard before")
	default:
		to.Slice = &reports.Slice{From: to.Slice.From, To: next.Slice.To, Of: to.Slice.Of}
	}
	to.Mutants = append(slices.Clip(to.Mutants), next.Mutants...)
	to.NotObserved = slices.Compact(slices.Sorted(slices.Values(slices.Concat(to.NotObserved, next.NotObserved))))
	to.Volatile.Seconds += next.Volatile.Seconds
	return nil
}
