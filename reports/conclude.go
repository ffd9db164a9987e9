package reports

import (
	"cmp"
	"math"
	"slices"

	"github.com/proof-of-teeth/teeth/internal/proof"
)

const nothingJudged = "no case was judged at all"

// Conclude draws each score, each rule's status and each result from the cases and the mutants.
// A Reason that the evidence has already keeps it from passing.
func (e *Evidence) Conclude() {
	if !e.Stopped() {
		e.Reason = ""
	}
	e.Result = Pass
	judged := false
	for i := range e.Suites {
		s := &e.Suites[i]
		s.Score = score(s.Mutants)
		whole := e.Mutants != NoMutants && e.Live == nil && e.Since == "" && s.Slice == nil &&
			!slices.ContainsFunc(s.Cases, func(c Case) bool { return c.Status == proof.Failed || c.Status == proof.CaseError })
		for j := range s.Rules {
			s.Rules[j].Status, s.Rules[j].Detail = s.Rules[j].judge(s, whole)
		}
		// A suite that was skipped whole never says pass, but --allow-skips lets the others decide the run.
		if s.Result = e.resultOf(s); s.anyJudged() || !e.AllowSkips {
			e.Result = Worst(e.Result, s.Result)
		}
		judged = judged || s.anyJudged()
	}
	if !judged {
		e.Reason = cmp.Or(e.Reason, nothingJudged)
	}
	if e.Reason != "" {
		e.Result = Worst(e.Result, Incomplete)
	}
}

func score(mutants []Mutant) *float64 {
	counts := map[MutantStatus]float64{}
	for _, m := range mutants {
		if m.Level != proof.Sabotage {
			counts[m.Status]++
		}
	}
	tried := counts[proof.Caught] + counts[proof.Survived]
	if tried == 0 {
		return nil
	}
	// Rounded down, so that a suite with a survivor never shows 100.
	return new(math.Floor(10000*counts[proof.Caught]/tried) / 100)
}

func (s *Suite) anyJudged() bool {
	return slices.ContainsFunc(s.Cases, func(c Case) bool { return c.Status != proof.Skipped })
}

func (e *Evidence) resultOf(s *Suite) Result {
	var found []Result
	for _, c := range s.Cases {
		switch {
		case c.Status == proof.Failed:
			found = append(found, Fail)
		case c.Status == proof.Passed, c.Status == proof.Skipped && e.AllowSkips:
		default:
			found = append(found, Incomplete)
		}
	}
	if !s.anyJudged() {
		found = append(found, Incomplete)
	}
	for _, m := range s.Mutants {
		switch {
		case m.Status == proof.MutantError, m.Status == proof.Unviable && m.Level != proof.Fine:
			found = append(found, Incomplete)
		case m.Status == proof.Survived && m.Level != proof.Fine:
			found = append(found, Toothless)
		}
	}
	if e.BelowMinScore(s) || slices.ContainsFunc(s.Rules, func(r Rule) bool { return r.Status == RuleToothless }) {
		found = append(found, Toothless)
	}
	return Worst(found...)
}

// BelowMinScore reports whether the suite's score makes it toothless. That of a slice does not, until the shards are merged.
func (e *Evidence) BelowMinScore(s *Suite) bool {
	return e.MinScore != nil && s.Score != nil && *s.Score < *e.MinScore && s.Slice == nil
}

// Stopped reports whether something other than its cases and mutants kept the run from its end.
func (e *Evidence) Stopped() bool { return e.Reason != "" && e.Reason != nothingJudged }
