package suites

import (
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
)

// candidate is a sabotage or a generated mutant, with its entry in the evidence.
type candidate struct {
	reports.Mutant
	sabotage *mutants.Sabotage
	// generated and part are set unless it is a sabotage.
	generated mutants.Mutant
	part      *part
}

// candidates lists those that are this run's to try, each with its diff.
func (s *suite) candidates(depth reports.Depth) []*candidate {
	all := s.allCandidates(depth)
	if s.slice != nil && depth != reports.NoMutants {
		all = all[s.slice.From:s.slice.To]
	}
	for _, c := range all {
		var err error
		if c.sabotage == nil {
			c.Diff, err = c.generated.Diff()
		}
		if err != nil && c.Status == "" {
			c.Status, c.Detail = proof.MutantError, err.Error()
		}
	}
	return all
}

// allCandidates lists the sabotages, then the generated mutants.
func (s *suite) allCandidates(depth reports.Depth) []*candidate {
	if depth == reports.NoMutants || s.touches != nil && s.touches.nothing {
		return nil
	}
	var all []*candidate
	for _, sabotage := range s.sabotages {
		all = append(all, &candidate{sabotage: &sabotage, Mutant: reports.Mutant{
			ID: sabotage.Name, Level: proof.Sabotage, Operator: sabotage.Operator, Position: sabotage.At,
			Description: sabotage.Description(), CaughtBy: []string{}, Diff: sabotage.Diff,
		}})
	}
	for _, p := range s.parts {
		for _, m := range p.mutants(depth) {
			if _, may := s.claims(m.Policy.Label()); !may || !s.touches.reaches(m) {
				continue
			}
			c := &candidate{generated: m, part: p, Mutant: reports.Mutant{
				ID: m.ID, Level: m.Operator.Level, Operator: m.Operator.Name, Position: m.Position(),
				Policy: m.Policy.Label(), Path: m.Path.String(), Description: m.Description, CaughtBy: []string{},
			}}
			if reason, ignored := s.ignored[m.ID]; ignored {
				c.Status, c.Detail = proof.Ignored, reason
			}
			all = append(all, c)
		}
	}
	return all
}
