package admission

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Mutating policies cannot warn, and each changes what the next sees. So their
// copies are installed together, and a request switches on those of one mutant.

const mostStandIns = 40

// standIns are the copies that act for one variant's mutating policies.
type standIns struct {
	switches []string
	// objects is keyed by the name of the copy, and so is originals.
	objects   map[string]*source.Node
	originals map[string]string
}

func newStandIns(installed []*source.Node) *standIns {
	s := &standIns{objects: map[string]*source.Node{}, originals: map[string]string{}}
	for _, policy := range installed {
		bindings := bindingsOf(policy, installed)
		if !policy.Is(world.AdmissionGroup, mutating) || len(bindings) == 0 {
			continue
		}
		name := digest(policy.Compact(), (&source.Node{Shape: source.List, Items: bindings}).Compact())
		s.switches, s.originals[name] = append(s.switches, name), policy.Ref().Name
		s.objects[name] = copyOf(policy, name, map[string]any{"matchConditions": switched(policy.Get("spec"), name)})
		for i, binding := range bindings {
			s.originals[digest(name, i)], s.objects[digest(name, i)] = binding.Ref().Name, copyOf(binding, digest(name, i), map[string]any{"policyName": name})
		}
	}
	return s
}

// unmask puts the originals' names into an answer. It reports false if another variant's copy failed the request.
func (s *standIns) unmask(answer *response) bool {
	for i, cause := range answer.causes() {
		if m := mutationFailure.FindStringSubmatch(cause.Message); m != nil && s.originals[m[1]] == "" {
			return false
		}
		for name, original := range s.originals {
			answer.causes()[i].Message = strings.ReplaceAll(answer.causes()[i].Message, name, original)
		}
	}
	return true
}

// standIn judges variants that differ only in mutating policies.
func (s *session) standIn(ctx context.Context, entries []*entry) error {
	for batch := range slices.Chunk(entries, mostStandIns) {
		if _, err := s.refuseUnviable(ctx, batch); err != nil {
			return err
		}
		batch = slices.DeleteFunc(slices.Clone(batch), func(e *entry) bool { return e.settled })
		copies, plain := map[string]*source.Node{}, s.newTrial(cases.Variant{Policies: s.judge.suite.Policies})
		validators := newTracers(plain.subjects, func(unit) bool { return false })
		for _, e := range batch {
			e.standIns, e.tracers = newStandIns(e.installed), validators
			maps.Copy(copies, e.standIns.objects)
		}
		if err := s.server.World.Become(ctx, slices.AppendSeq(slices.Concat(s.without(mutating), validators.objects()), maps.Values(copies))); err != nil {
			return err
		}
		for _, e := range batch {
			if observations, err := e.ask(ctx); err == nil {
				e.settle(cases.Outcome{Observations: observations})
			} else if !errors.Is(err, errInterference) {
				return err
			}
		}
	}
	return nil
}
