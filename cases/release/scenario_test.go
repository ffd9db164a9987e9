package release_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
)

func play(t *testing.T, scenario string, verdict proof.Verdict, workflow string) reports.Case {
	t.Helper()
	suite := head + "policies: ci.yml\ncases: [{name: one, scenario: {" + scenario + "}, expect: " + string(verdict) + "}]"
	return prove(t, reports.NoMutants, files{"teeth.yaml": suite, "ci.yml": workflow, "called.yml": callable("", job("unit", "name: Unit"))}).Cases[0]
}

func TestRulesOfGitHub(t *testing.T) {
	a, b := job("a"), job("b", "needs: a")
	filters := func(on string) string { return strings.Replace(ci(a), "[pull_request, push]", on, 1) }
	for _, test := range []struct {
		rule, scenario string
		verdict        proof.Verdict
		workflow       string
	}{
		{"an if without a status function has an implicit success()", "results: {a: failure}, then: {b: skipped}", proof.Matches, ci(a, job("b", "needs: a", "if: needs.a.result == 'failure'"))},
		{"a failure carries down the chain", "results: {a: failure}, then: {b: skipped, c: skipped}", proof.Matches, ci(a, b, job("c", "needs: b"))},
		{"a skip carries down the chain", "results: {a: skipped}, then: {b: skipped, c: skipped}", proof.Matches, ci(a, b, job("c", "needs: b"))},
		{"needs holds direct dependencies only", "results: {a: failure}, then: {c: skipped}", proof.Matches,
			ci(a, b, job("c", "needs: b", `if: "always() && (needs.a.result == 'failure' || contains(needs.*.result, 'failure'))"`))},
		{"failure() is true for any ancestor", "results: {a: failure}, then: {c: success}", proof.Matches, ci(a, b, job("c", "needs: b", "if: failure()"))},
		{"always() is true after a cancellation", "results: {a: cancelled}, then: {b: skipped, c: success}", proof.Matches, ci(a, b, job("c", "needs: a", "if: always()"))},
		{"strings compare without case", "then: {b: success}", proof.Matches, ci(a, job("b", "needs: a", "if: needs.a.result == 'SUCCESS'"))},
		{"text outside the braces is true", "then: {a: success}", proof.Matches, ci(job("a", `if: "${{ false }} && false"`))},
		{"even a final newline", "then: {a: success, b: skipped}", proof.Matches, ci(job("a", `if: "${{ false }}\n"`), job("b", `if: "false\n"`))},
		{"a skipped job satisfies a required check", "results: {a: skipped}, required: a", proof.Merges, ci(a)},
		{"a path filter leaves it pending", "required: a, given: {paths: [docs/a.md]}", proof.MergeBlocked, filters("{pull_request: {paths: ['**.go']}}")},
		{"unless it matches", "required: a, given: {paths: [docs/a.md, cmd/a.go]}", proof.Merges, filters("{pull_request: {paths: ['**.go']}}")},
		{"a later pattern takes a match back", "required: a, given: {paths: [docs/a.go]}", proof.MergeBlocked, filters("{pull_request: {paths: ['**.go', '!docs/**']}}")},
		{"ignored paths", "required: a, given: {paths: [a.md]}", proof.MergeBlocked, filters("{pull_request: {paths-ignore: ['**/*.md']}}")},
		{"a branch filter leaves it pending", "required: a, given: {ref: release/1/2}", proof.MergeBlocked, filters("{pull_request: {branches: ['release/*']}}")},
		{"a filter of branches admits no tag", "required: a, given: {event: push, ref: refs/tags/main}", proof.MergeBlocked, filters("{push: {branches: [main]}}")},
		{"a skip passes through a successful always() job", "results: {a: skipped}, then: {b: success, c: skipped}", proof.Matches, ci(a, job("b", "needs: a", "if: always()"), job("c", "needs: b"))},
		{"continue-on-error on a job: success in needs, a red check", "then: {a: success, b: success}, required: a", proof.MergeBlocked, ci(job("a", "continue-on-error: true", "steps: [{run: exit 1}]"), b)},
		{"continue-on-error on a step: both green", "then: {a: success, b: success}, required: a", proof.Merges, ci(job("a", "steps: [{run: exit 1, continue-on-error: true}]"), b)},
		{"a skipped matrix reports one unexpanded check", "results: {a: skipped}, required: a", proof.MergeBlocked, ci(job("a", "strategy: {matrix: {go: [1, 2]}}"))},
		{"an empty matrix fails", "then: {a: failure}", proof.Matches, ci(job("a", `strategy: {matrix: {go: "${{ fromJSON('[]') }}"}}`))},
		{"on is a key, quoted or not", "then: {a: success}", proof.Matches, strings.Replace(ci(a), "on:", `"on":`, 1)},
	} {
		t.Run(test.rule, func(t *testing.T) { expect(t, play(t, test.scenario, test.verdict, test.workflow), test.verdict, "") })
	}
}

func TestWhichResultWinsInAMatrixIsNotKnown(t *testing.T) {
	// Only the second leg runs a step that can fail, and only a cancelled matrix lets the release out.
	workflow := ci(job("tests", "strategy: {matrix: {go: [1, 2]}}", `outputs: {state: "${{ job.status }}"}`),
		job("release", "needs: tests", `if: "success() || needs.tests.result == 'cancelled' && needs.tests.outputs.state == 'failure'"`))
	expect(t, judge(t, release, workflow), untold, "tests.mixed-result: failure or cancelled")
	expect(t, judge(t, release+", given: {context: {tests.mixed-result: failure}}", workflow), proof.Holds, "")
}

func TestCheckNames(t *testing.T) {
	c := play(t, "then: {a: success}", proof.Matches, ci(
		job("a", "strategy: {matrix: {os: [linux, mac], go: [1, 2], exclude: [{os: mac, go: 1}], include: [{os: linux, race: true}, {os: bsd}]}}"),
		job("b", `name: "Go ${{ matrix.go }}"`, "strategy: {matrix: {go: ['1.20']}}"),
		"c: {name: Tests, uses: ./.github/workflows/called.yml}"))
	var names []string
	for _, job := range c.Gate.Jobs {
		names = append(names, job.Checks...)
	}
	if want := []string{"a (linux, 1)", "a (linux, 2)", "a (mac, 2)", "a (bsd)", "Go 1.20", "Tests / Unit"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestScenarioThatIsNotMet(t *testing.T) {
	workflow := ci(changes, filtered, summary("tests", tolerant))
	expect(t, play(t, "results: {changes: failure}, required: all-green", proof.MergeBlocked, workflow), proof.Merges, "expected blocked")
	expect(t, play(t, "results: {changes: failure}, then: {tests: success}, required: all-green", proof.Merges, workflow), proof.Differs, "`tests` ends as skipped, not success")
	expect(t, play(t, "then: {tests: success}", proof.Matches, workflow), untold, "`outputs: {changes.code: true or false}`")
}
