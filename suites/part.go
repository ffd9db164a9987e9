package suites

import (
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

// part is a suite's cases of one kind and one view. The part that sees all policies has the kind's mutants.
type part struct {
	kind *cases.Kind
	view
	// phased holds each policy as it is in the view's phase, so that it is the same one in every variant.
	phased map[*source.Node]*source.Node
	// foreign tells the objects that are other kinds' to install.
	foreign []func(*source.Node) bool
	judge   cases.Judge
	stages  []cases.Stage
	rules   []mutants.Mutant
	// fine generates the fine mutants when they are first needed, for there can be thousands.
	fine func() []mutants.Mutant
}

func (p *part) mutants(depth reports.Depth) []mutants.Mutant {
	switch depth {
	case reports.NoMutants:
		return nil
	case reports.RuleMutants:
		return p.rules
	default:
		return slices.Concat(p.rules, p.fine())
	}
}

// partFor returns the suite's part for a kind and a view, which it adds if there is none.
func (s *suite) partFor(kind *cases.Kind, v view) *part {
	if i := slices.IndexFunc(s.parts, func(p *part) bool { return p.kind == kind && p.is(v) }); i >= 0 {
		return s.parts[i]
	}
	p := &part{kind: kind, view: v, phased: map[*source.Node]*source.Node{}}
	for _, other := range kinds {
		used := slices.Contains(s.used, other) || slices.ContainsFunc(s.rows, func(row *source.Node) bool {
			return slices.ContainsFunc(other.Verbs, func(verb string) bool { return row.Get(verb) != nil })
		})
		if other != kind && other.Reads != nil {
			p.foreign = append(p.foreign, other.Reads)
		}
		if other != kind && other.Owns != nil && used {
			p.foreign = append(p.foreign, other.Owns)
		}
	}
	p.judge = kind.New(&cases.Suite{Policies: p.sees(s.policies), Setup: p.share(s.setup), Objects: s.caseObjects, File: s.named, Inspect: s.inspect, Conceal: s.conceal})
	s.parts, s.used = append(s.parts, p), append(s.used, kind)
	return p
}

// sees returns the policies as the part's cases are judged by them.
func (p *part) sees(policies []*source.Node) []*source.Node {
	policies = slices.DeleteFunc(p.share(policies), func(n *source.Node) bool { return p.alone != nil && !slices.Contains(p.alone, n.Label()) })
	for i := 0; p.phase != "" && i < len(policies); i++ {
		if p.phased[policies[i]] == nil {
			p.phased[policies[i]] = p.kind.Phased(policies[i], p.phase)
		}
		policies[i] = p.phased[policies[i]]
	}
	return policies
}

// share returns those of the objects that are not another kind's.
func (p *part) share(objects []*source.Node) []*source.Node {
	objects = slices.Clone(objects)
	for _, foreign := range p.foreign {
		objects = slices.DeleteFunc(objects, foreign)
	}
	return objects
}
