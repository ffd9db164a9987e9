package release_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

func TestBuiltInSuite(t *testing.T) {
	plan, err := suites.Load(suites.Options{Targets: []string{"release"}, Mutants: reports.AllMutants})
	if err != nil {
		t.Fatal(err)
	}
	s, caught := plan.Run(t.Context()).Suites[0], map[string]int{}
	for _, m := range s.Mutants {
		if caught[m.Operator]++; m.Status != proof.Caught || m.Line == 0 || m.Diff == "" {
			t.Errorf("%+v", m)
		}
	}
	want := map[string]int{
		"edit": 10, "remove-failing-step": 1, "remove-needs": 1,
		"drop-need": 3, "drop-always": 1, "add-always": 1, "uncount-result": 3, "continue-on-error": 7, "exit-zero": 1,
	}
	if s.Result != reports.Pass || s.Cluster != "none" || !maps.Equal(caught, want) {
		t.Errorf("%s on %s with %v", s.Result, s.Cluster, caught)
	}
}

func TestRuleThatNoCaseNeeds(t *testing.T) {
	s := prove(t, reports.RuleMutants, files{
		"teeth.yaml": head + "policies: ci.yml\ncases: [{name: green, scenario: {required: all-green}, expect: merges}]",
		"ci.yml":     ci(tests, summary("tests", strict)),
	})
	if s.Result != reports.Toothless || len(s.Mutants) != 1 || s.Mutants[0].Line != 4 {
		t.Errorf("%s: %+v", s.Result, s.Mutants)
	}
}

func TestStepsThatCoverEachOther(t *testing.T) {
	step := run(`test ${{ needs.tests.result }} = success`)
	s := prove(t, reports.RuleMutants, files{"teeth.yaml": gateSuite(merge), "ci.yml": ci(tests, summary("tests", "steps: ["+step+", "+step+"]"))})
	if s.Result != reports.Pass || len(s.Mutants) != 2 || s.Mutants[0].Status != proof.Redundant {
		t.Errorf("%s: %+v", s.Result, s.Mutants)
	}
}

func TestMutantIDsOutliveOtherEdits(t *testing.T) {
	ids := func(jobs ...string) (all string) {
		for _, m := range prove(t, reports.AllMutants, files{"teeth.yaml": gateSuite(merge), "ci.yml": ci(jobs...)}).Mutants {
			all += m.ID + " "
		}
		return all
	}
	if before, after := ids(tests, summary("tests", strict)), ids(job("docs"), summary("docs, tests", strict), tests); before != after || before == "" {
		t.Errorf("%s\nbecame\n%s", before, after)
	}
}

func TestSabotages(t *testing.T) {
	s := prove(t, reports.RuleMutants, files{
		"teeth.yaml": gateSuite(merge, "called.yml", "rules.json") + `sabotage:
  - {name: caught workflow deleted, delete: ci.yml, flips: gate}
  - {name: caught settings deleted, delete: rules.json, flips: gate}
  - {name: caught called workflow replaced, replace: {called.yml: weak.yml}, flips: gate}
  - {name: caught cycle, edit: ci.yml, set: {jobs.tests.needs: all-green}, expect: refused}
  - {name: unviable cycle, edit: ci.yml, set: {jobs.tests.needs: tests}, flips: gate}
  - {name: unviable called workflow deleted, delete: called.yml, flips: gate}
  - {name: survived harmless edit, edit: ci.yml, set: {name: CI}, flips: gate}
`,
		"ci.yml":     ci("tests: {uses: ./.github/workflows/called.yml}", summary("tests", strict, "name: All green")),
		"called.yml": callable("", job("unit")), "weak.yml": callable("", job("unit", "continue-on-error: true")), "rules.json": "[" + rule + "]",
	})
	for _, m := range s.Mutants[:7] {
		if !strings.HasPrefix(m.ID, string(m.Status)+" ") {
			t.Errorf("%s is %s: %s", m.ID, m.Status, m.Detail)
		}
	}
}
