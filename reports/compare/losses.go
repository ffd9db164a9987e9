package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
)

// Loss is something that an earlier run showed, and a later one does not.
type Loss struct {
	// Result is what the loss alone would make of a run.
	Result reports.Result
	Suite  *reports.Suite
	reports.Position
	Text string
}

// Losses lists what has lost its teeth, or its proof, between two runs.
func Losses(earlier, later *reports.Evidence) (all []Loss) {
	for i := range earlier.Suites {
		was := &earlier.Suites[i]
		j := slices.IndexFunc(later.Suites, func(s reports.Suite) bool {
			return s.Name == was.Name && (s.Minor == was.Minor || s.Minor == "" || was.Minor == "")
		})
		if j < 0 {
			all = append(all, Loss{Result: reports.Incomplete, Suite: was, Text: "the later run does not have this suite"})
			continue
		}
		l := &ledger{was: was, is: &later.Suites[j]}
		l.cases()
		l.rules()
		l.mutants(earlier.Mutants, later.Mutants)
		all = append(all, l.all...)
	}
	return all
}

type ledger struct {
	was, is *reports.Suite
	all     []Loss
}

func (l *ledger) add(result reports.Result, at reports.Position, format string, args ...any) {
	l.all = append(l.all, Loss{result, l.is, at, fmt.Sprintf(format, args...)})
}

func (l *ledger) cases() {
	for _, was := range l.was.Cases {
		switch i := slices.IndexFunc(l.is.Cases, func(c reports.Case) bool { return c.Name == was.Name }); {
		case was.Status != proof.Passed:
		case i < 0:
			l.add(reports.Toothless, reports.Position{}, "the case %q is gone", was.Name)
		case l.is.Cases[i].Status == proof.Failed:
			l.add(reports.Fail, l.is.Cases[i].Position, "%q passed, and now fails: %s", was.Name, l.is.Cases[i].Detail)
		case l.is.Cases[i].Status != proof.Passed:
			l.add(reports.Incomplete, l.is.Cases[i].Position, "%q passed, and now is not judged: %s", was.Name, l.is.Cases[i].Detail)
		case l.is.Cases[i].Expected != was.Expected:
			l.add(reports.Toothless, l.is.Cases[i].Position, "%q expected %s, and now expects %s", was.Name, was.Expected, l.is.Cases[i].Expected)
		}
	}
}

func (l *ledger) rules() {
	results := map[reports.RuleStatus]reports.Result{reports.RuleFailed: reports.Fail, reports.NotObserved: reports.Incomplete, reports.Met: reports.Incomplete}
	for _, was := range l.was.Rules {
		is := reports.Rule{Status: "gone"}
		if i := slices.IndexFunc(l.is.Rules, func(r reports.Rule) bool { return r.ID == was.ID }); i >= 0 {
			is = l.is.Rules[i]
		}
		if was.Status == reports.Proven && is.Status != was.Status {
			l.add(cmp.Or(results[is.Status], reports.Toothless), reports.Position{}, "%s was proven, and is now %s", was.ID, is.Status)
		} else if was.SignOff != nil && is.SignOff == nil {
			l.add(reports.Incomplete, reports.Position{}, "%s is no longer signed off", was.ID)
		}
	}
}

func (l *ledger) mutants(then, now reports.Depth) {
	before := map[string]reports.Mutant{}
	for _, m := range l.was.Mutants {
		before[m.ID] = m
	}
	if len(l.is.Mutants) == 0 && len(before) > 0 || then == reports.AllMutants && now != then {
		l.add(reports.Incomplete, reports.Position{}, "the later run has not tried the mutants that the earlier one did")
	}
	for _, m := range l.is.Mutants {
		was, known := before[m.ID]
		delete(before, m.ID)
		switch tried := len(l.was.Mutants) > 0 && (m.Level != proof.Fine || then == reports.AllMutants); {
		case was.Status == proof.Caught && (m.Status == proof.MutantError || m.Status == proof.Unviable):
			l.add(reports.Incomplete, m.Position, "%s was caught, and now is not judged: %s", m.ID, m.Detail)
		case was.Status == proof.Caught && m.Status != proof.Caught, was.Status == proof.Redundant && m.Status == proof.Survived:
			l.add(reports.Toothless, m.Position, "%s was %s, and is now %s: %s", m.ID, was.Status, m.Status, m.Description)
		case !known && tried && m.Status == proof.Survived:
			l.add(reports.Toothless, m.Position, "%s is new, and survived: %s", m.ID, m.Description)
		}
	}
	for _, was := range l.was.Mutants {
		if _, gone := before[was.ID]; gone && was.Level == proof.Sabotage && len(l.is.Mutants) > 0 {
			l.add(reports.Toothless, reports.Position{}, "the sabotage %q is gone", was.ID)
		}
	}
}
