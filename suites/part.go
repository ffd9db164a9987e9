package suites

import (
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

// part is a suite's cases and mutants of one kind.
type part struct {
	kind *cases.Kind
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
	}
	return slices.Concat(p.rules, p.fine())
}

// newPart returns the kind's part of a suite that has the given cases.
func newPart(kind *cases.Kind, rows []*source.Node) *part {
	p := &part{kind: kind}
	for _, other := range kinds {
		used := slices.ContainsFunc(rows, func(row *source.Node) bool {
			return slices.ContainsFunc(other.Verbs, func(verb string) bool { return row.Get(verb) != nil })
		})
		if other != kind && other.Reads != nil {
			p.foreign = append(p.foreign, other.Reads)
		}
		if other != kind && other.Owns != nil && used {
			p.foreign = append(p.foreign, other.Owns)
		}
	}
	return p
}

// share returns those of the objects that the part sees.
func (p *part) share(objects []*source.Node) []*source.Node {
	objects = slices.Clone(objects)
	for _, foreign := range p.foreign {
		objects = slices.DeleteFunc(objects, foreign)
	}
	return objects
}
