package release_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
)

const (
	merge   = "fences: [tests], required: [all-green]"
	release = "fences: [tests], protects: [release]"
)

var (
	tests    = job("tests")
	changes  = job("changes", `outputs: {code: "${{ steps.filter.outputs.code }}"}`, "steps: [{id: filter, uses: dorny/paths-filter@v3}]")
	filtered = job("tests", "needs: changes", "if: needs.changes.outputs.code == 'true'")
)

type gateTest struct {
	name, gate, workflow string
	verdict              proof.Verdict
	text                 string
}

func runGates(t *testing.T, all []gateTest) {
	t.Helper()
	for _, test := range all {
		t.Run(test.name, func(t *testing.T) { expect(t, judge(t, test.gate, test.workflow), test.verdict, test.text) })
	}
}

func TestPublicFaults(t *testing.T) {
	runGates(t, []gateTest{
		{"the summary has no status function, so a failure skips it", merge, ci(tests, job("all-green", "needs: tests", strict)),
			proof.Leaks, "`tests` fails, so `all-green` is skipped, which satisfies a required check: the merge goes through"},
		{"the same with always()", merge, ci(tests, summary("tests", strict)), proof.Holds, ""},
		{"the release does not need the tests", release, ci(tests, job("build"), job("release", "needs: build")),
			proof.Leaks, "`tests` fails, but `release` does not need `tests`: the release goes out"},
		{"the same with the tests in needs", release, ci(tests, job("build"), job("release", "needs: [build, tests]")), proof.Holds, ""},
	})
}

func TestGraphs(t *testing.T) {
	runGates(t, []gateTest{
		{"a fence covered through another job", merge, ci(tests, job("e2e", "needs: tests"), summary("e2e", strict)), proof.Holds, ""},
		{"but not if that job always runs", merge, ci(tests, job("e2e", "needs: tests", "if: always()"), summary("e2e", strict)), proof.Leaks, "so `e2e` passes"},
		{"a fence that is required itself can be skipped", "fences: tests, required: tests", ci(tests), proof.Leaks, "`tests` is skipped, which satisfies"},
		{"a summary that a cancelled run skips", merge, ci(tests, job("all-green", "needs: tests", `if: "!cancelled()"`, strict)), proof.Leaks, "the run is cancelled during `tests`"},
		{"a summary that runs only to fail", merge, ci(tests, job("all-green", "needs: tests", "if: always() && needs.tests.result != 'success'", "steps: [{run: exit 1}]")), proof.Holds, ""},
		{"a time-out is neither failure() nor cancelled()", merge + ", maySkip: tests",
			ci(tests, job("all-green", "needs: tests", "if: failure() || cancelled()", "steps: [{run: exit 1}]")), proof.Leaks, "`tests` is cancelled"},
		{"failure() in a step does not see other jobs", merge, ci(tests, summary("tests", "steps: [{if: failure(), run: exit 1}]")), proof.Leaks, "`tests` fails"},
		{"a release that tolerates a skip", release, ci(tests, job("release", "needs: tests", `if: "!failure() && !cancelled()"`)), proof.Leaks, "but `release` runs"},
		{"a release that asks for success", release, ci(tests, job("release", "needs: tests", "if: always() && needs.tests.result == 'success'")), proof.Holds, ""},
		{"a summary that never passes", merge, ci(tests, summary("tests", "steps: [{run: exit 1}]")), proof.Stuck, "never opens"},
		{"a release that never runs", release, ci(tests, job("release", "needs: tests", "if: github.event_name == 'release'")), proof.Stuck, "never opens"},
		{"a fence with a false if", merge, ci(job("tests", "if: false"), summary("tests", strict)), proof.Holds, ""},
		{"which hides no other leak", "fences: [tests, lint], required: all-green", ci(job("tests", "if: false"), job("lint"), summary("tests", strict)), proof.Leaks, "does not need `lint`"},
		{"ids compare without case", "fences: Tests, required: all-green", ci(tests, summary("TESTS", strict)), proof.Holds, ""},
	})
}

func TestSkips(t *testing.T) {
	runGates(t, []gateTest{
		{"a filtered fence", merge, ci(changes, filtered, summary("changes, tests", tolerant)), proof.Leaks, "`tests` is skipped"},
		{"that may be skipped", merge + ", maySkip: tests", ci(changes, filtered, summary("changes, tests", tolerant)), proof.Holds, ""},
		{"but not because its filter failed", merge + ", maySkip: tests", ci(changes, filtered, summary("tests", tolerant)),
			proof.Leaks, "`changes` fails, so `tests` is skipped, so `all-green` passes: the merge goes through"},
		{"nor because its filter was skipped", merge + ", maySkip: tests",
			ci(job("changes", "if: github.actor != 'bot'"), job("tests", "needs: changes"), summary("changes, tests", tolerant)), proof.Leaks, "`changes` is skipped"},
		{"unless that may be skipped too", merge + ", maySkip: [changes, tests]",
			ci(job("changes", "if: github.actor != 'bot'"), job("tests", "needs: changes"), summary("changes, tests", tolerant)), proof.Holds, ""},
		{"a summary that passes only when the fence is skipped", merge + ", maySkip: tests",
			ci(changes, filtered, summary("changes", `steps: [{if: "needs.changes.result != 'success' || needs.changes.outputs.code == 'true'", run: exit 1}]`)), proof.Stuck, ""},
		{"a fence that survives what it needs", merge, ci(job("cache"), job("tests", "needs: cache", "if: always()"), summary("tests", strict)), proof.Holds, ""},
		{"a summary that looks only when there is code", merge + ", maySkip: tests", ci(changes, filtered, summary("changes, tests",
			`steps: [{if: "needs.changes.result != 'success' || needs.changes.outputs.code == 'true' && needs.tests.result != 'success'", run: exit 1}]`)), proof.Holds, ""},
	})
}

func TestContinueOnError(t *testing.T) {
	flaky := job("tests", "steps: [{run: make}, {id: coverage, name: Upload, run: make upload, continue-on-error: true}]")
	experimental := job("tests", "strategy: {matrix: {go: [1], new: [false], include: [{go: 2, new: true}]}}", `continue-on-error: "${{ matrix.new }}"`)
	runGates(t, []gateTest{
		{"on a step", merge, ci(flaky, summary("tests", strict)), proof.Leaks, "step \"Upload\" of `tests` fails and `continue-on-error`"},
		{"intended, by id", merge + ", mayFail: coverage", ci(flaky, summary("tests", strict)), proof.Holds, ""},
		{"intended, by job and name", merge + ", mayFail: tests/Upload", ci(flaky, summary("tests", strict)), proof.Holds, ""},
		{"on a step that would not run", merge, ci(job("tests", "steps: [{run: make}, {if: failure(), run: make logs, continue-on-error: true}]"), summary("tests", strict)), proof.Holds, ""},
		{"made up for by a later step", merge, ci(job("tests",
			`steps: [{id: t, run: make, continue-on-error: true}, {if: "steps.t.outcome == 'failure'", run: exit 1}]`), summary("tests", strict)), proof.Holds, ""},
		{"but not by its conclusion", merge, ci(job("tests",
			`steps: [{id: t, run: make, continue-on-error: true}, {if: "steps.t.conclusion == 'failure'", run: exit 1}]`), summary("tests", strict)), proof.Leaks, "continue-on-error"},
		{"on a job", merge, ci(job("tests", "continue-on-error: true"), summary("tests", strict)), proof.Leaks, "`tests` fails and `continue-on-error`"},
		{"on one leg", merge, ci(experimental, summary("tests", strict)), proof.Leaks, `"tests (2, true)"`},
		{"on one leg, intended", merge + ", mayFail: tests", ci(experimental, summary("tests", strict)), proof.Holds, ""},
		{"on the summary, whose check stays red", merge, ci(tests, summary("tests", strict, "continue-on-error: true")), proof.Holds, ""},
	})
}

func TestUnknownValues(t *testing.T) {
	guarded := func(condition string) string {
		return ci(changes, tests, summary("changes, tests", `steps: [{if: "`+condition+` && needs.tests.result != 'success'", run: exit 1}]`))
	}
	onTags := strings.Replace(ci(tests, job("release", "needs: tests", `if: "startsWith(github.ref, 'refs/tags/v')"`)), "[pull_request, push]", "{push: {branches: [main], tags: ['v[0-9]+.*']}}", 1)
	runGates(t, []gateTest{
		{"an output is tried both ways", merge, guarded("needs.changes.outputs.code == 'true'"), proof.Leaks, "when changes.outputs.code is 'false'"},
		{"unless it is given", merge + ", given: {outputs: {changes.code: true}}", guarded("needs.changes.outputs.code == 'true'"), proof.Holds, ""},
		{"in any spelling", merge + ", given: {outputs: {changes: {code: 'true'}, needs.changes.outputs.code: 'true'}}", guarded("needs.changes.outputs.code == 'true'"), proof.Holds, ""},
		{"a variable has one value, and the model cannot tell which", merge, guarded("vars.STRICT == 'on'"), untold, "`vars: {STRICT: …}` under `given`"},
		{"given as on", merge + ", given: {vars: {STRICT: on}}", guarded("vars.STRICT == 'on'"), proof.Holds, ""},
		{"given as off", merge + ", given: {vars: {STRICT: off}}", guarded("vars.STRICT == 'on'"), proof.Leaks, "`tests` fails"},
		{"a variable without which nothing is released", release, ci(tests, job("release", "needs: tests", "if: always() && vars.PUBLISH == 'on'")), proof.Leaks, "when vars.publish is 'on'"},
		{"a variable that forces a release", release, ci(tests, job("release", "needs: tests", "if: success() || vars.FORCE")), untold, "vars: {FORCE"},
		{"the repository is the one that is named", merge, guarded("github.repository == 'acme/shop'"), proof.Holds, ""},
		{"unless it is given", merge + ", given: {context: {github.repository: acme/fork}}", guarded("github.repository == 'acme/shop'"), proof.Leaks, ""},
		{"an output that hangs on a program", merge + ", maySkip: tests", ci(job("changes", `outputs: {code: "${{ steps.diff.outputs.code }}"}`,
			"steps: ["+run("if git diff --quiet; then echo code=false; else echo code=true; fi >> $GITHUB_OUTPUT", "id: diff")+"]"),
			filtered, summary("changes", strict)), proof.Leaks, "does not need `tests`"},
		{"a variable that a program may replace", merge, ci(tests, summary("tests", "env: {STRICT: 'true'}", "steps: ["+run(`./lenient && echo STRICT=false >> $GITHUB_ENV`)+
			`, {if: "env.STRICT == 'true' && needs.tests.result != 'success'", run: exit 1}]`)), untold, "all-green.env.strict"},
		{"a key of an event that GitHub ignores", merge, strings.Replace(ci(tests, summary("tests", strict)), "[pull_request, push]", "{pull_request: {branch: dev}}", 1), proof.Holds, ""},
		{"a draft", merge, guarded("!github.event.pull_request.draft"), proof.Leaks, "draft is 'true'"},
		{"no draft", merge + ", given: {context: {github.event.pull_request.draft: false}}", guarded("!github.event.pull_request.draft"), proof.Holds, ""},
		{"a release on tags", release, onTags, proof.Holds, ""},
		{"on a ref that does not release", release + ", given: {ref: main}", onTags, proof.Stuck, ""},
		{"a leak on tags alone", release, ci(tests, job("release", "needs: tests", `if: "success() || github.ref_type == 'tag'"`)), proof.Leaks, "the ref is 'refs/tags/"},
		{"an event that does not start the workflow", merge, strings.Replace(ci(tests, summary("tests", strict)), "pull_request, ", "", 1), untold, "given: {event: push}"},
	})
}

func TestReusableWorkflows(t *testing.T) {
	const call = "tests: {uses: ./.github/workflows/called.yml}"
	for _, test := range []struct {
		gateTest
		called string
	}{
		{gateTest{"a called fence", merge, ci(call, summary("tests", strict)), proof.Holds, ""}, callable("", job("unit"), job("e2e", "needs: unit"))},
		{gateTest{"a failure that it hides", merge, ci(call, summary("tests", strict)), proof.Leaks, "`tests/unit` fails and"}, callable("", job("unit", "continue-on-error: true"))},
		{gateTest{"a called job as the fence", "fences: tests/unit, required: all-green", ci(call, summary("tests", strict)), proof.Leaks, "`tests/unit` is skipped, so `tests` passes"}, callable("", job("unit"), job("e2e"))},
		{gateTest{"leave to skip the caller is none for that job", "fences: tests/unit, maySkip: tests, required: all-green", ci(call, summary("tests", tolerant)), proof.Leaks, "`tests/unit` is skipped"}, callable("", job("unit"), job("e2e"))},
		{gateTest{"nor the other way round", "fences: tests/unit, maySkip: tests/unit, required: all-green",
			ci(strings.Replace(call, "{", "{if: github.actor != 'bot', ", 1), summary("tests", tolerant)), proof.Leaks, "`tests` is skipped"}, callable("", job("unit"), job("e2e"))},
		{gateTest{"but it covers the caller's own skip", "fences: tests/unit, maySkip: [tests, tests/unit], required: all-green",
			ci(strings.Replace(call, "{", "{if: github.actor != 'bot', ", 1), summary("tests", tolerant)), proof.Holds, ""}, callable("", job("unit"), job("e2e"))},
		{gateTest{"all its jobs skip, with a result that is not known", merge, ci(call, summary("tests", strict)), untold, "tests.idle-result: skipped or success"}, callable("", job("unit", "if: github.actor != 'bot'"))},
		{gateTest{"that result given", merge + ", given: {context: {tests.idle-result: skipped}}", ci(call, summary("tests", strict)), proof.Holds, ""}, callable("", job("unit", "if: github.actor != 'bot'"))},
		{gateTest{"one leg of its caller hides a failure", merge,
			ci(`tests: {uses: ./.github/workflows/called.yml, strategy: {matrix: {new: [false, true]}}, with: {new: "${{ matrix.new }}"}}`, summary("tests", strict)), proof.Leaks, "continue-on-error"},
			callable("inputs: {new: {type: boolean}}", job("unit", `continue-on-error: "${{ inputs.new }}"`))},
		{gateTest{"a called summary", merge, ci(tests, `all-green: {needs: tests, if: always(), uses: ./.github/workflows/called.yml, with: {jobs: "${{ toJSON(needs) }}"}}`), proof.Holds, ""},
			callable("inputs: {jobs: {type: string}}", job("check", `steps: [{uses: re-actors/alls-green@release/v1, with: {jobs: "${{ inputs.jobs }}"}}]`))},
		{gateTest{"its outputs", release, ci(call, job("release", "needs: tests", "if: always() && needs.tests.outputs.kind == 'full'")), proof.Leaks, "but `release` runs"},
			callable(`outputs: {kind: {value: "${{ jobs.unit.outputs.kind }}"}}`, job("unit", "outputs: {kind: full}"))},
	} {
		for _, layout := range []struct{ policies, ci, called string }{
			{"ci.yml", "ci.yml", "called.yml"},
			{"ci.yml", "ci.yml", ".github/workflows/called.yml"},
			{".github/workflows/ci.yml", ".github/workflows/ci.yml", ".github/workflows/called.yml"},
			{".github/workflows", ".github/workflows/ci.yml", ".github/workflows/called.yml"},
		} {
			t.Run(test.name, func(t *testing.T) {
				suite := strings.Replace(gateSuite(test.gate), "ci.yml", layout.policies, 1)
				expect(t, prove(t, reports.NoMutants, files{"teeth.yaml": suite, layout.ci: test.workflow, layout.called: test.called}).Cases[0], test.verdict, test.text)
			})
		}
	}
}

func TestEvidenceOfALeak(t *testing.T) {
	s := prove(t, reports.NoMutants, files{"teeth.yaml": gateSuite("fences: e2e, required: all-green"), "ci.yml": ci(
		job("build", "steps: [{uses: actions/checkout@v5}]"),
		job("e2e", "needs: build", `strategy: {matrix: "${{ fromJSON(vars.MATRIX) }}"}`), job("docs"), summary("e2e", tolerant))})
	c := s.Cases[0]
	expect(t, c, proof.Leaks, "`build` fails, so `e2e` is skipped, so `all-green` passes: the merge goes through")
	var lines []int
	for _, link := range c.Gate.Leaks[0].Links {
		lines = append(lines, link.Line)
	}
	if !slices.Equal(lines, []int{3, 4, 6}) || c.Gate.Leaks[0].Results["e2e"] != proof.JobSkipped || len(c.Gate.Jobs) != 4 {
		t.Errorf("lines %v of %+v", lines, c.Gate)
	}
	if !slices.Equal(c.Gate.Unrequired, []string{"docs"}) || !mentions(c.Causes, "nothing requires `docs`") {
		t.Errorf("unrequired: %v", c.Gate.Unrequired)
	}
	for _, assumed := range []string{"actions/checkout@v5 is assumed to succeed", "computed matrix of `e2e`", "`all-green` is assumed to be required"} {
		if !mentions(c.Gate.Assumptions, assumed) {
			t.Errorf("%q is not among %v", assumed, c.Gate.Assumptions)
		}
	}
	if !strings.Contains(strings.Join(s.NotObserved, "\n"), `"required" was assumed`) {
		t.Errorf("not observed: %v", s.NotObserved)
	}
}
