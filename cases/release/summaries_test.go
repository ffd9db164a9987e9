package release_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
)

func run(script string, keys ...string) string {
	return "{" + strings.Join(append(keys, "run: "+strconv.Quote(script)), ", ") + "}"
}

func TestSummaries(t *testing.T) {
	const (
		needs     = `env: {NEEDS: "${{ toJSON(needs) }}"}`
		results   = `env: {RESULTS: "${{ join(needs.*.result, ' ') }}"}`
		allsGreen = `{uses: re-actors/alls-green@release/v1, with: {jobs: "${{ toJSON(needs) }}"`
		whenBad   = `if: "needs.lint.result != 'success' || needs.tests.result != 'success'"`
		entries   = `jq -r 'to_entries[] | "\(.key) \(.value.result)"' <<< "$NEEDS"`
		loop      = `while read -r id result; do [ "$result" = success ] || bad=1; done`
	)
	for _, test := range []struct {
		name, steps string
		verdict     proof.Verdict
		text        string
	}{
		{"alls-green", allsGreen + "}}", proof.Holds, ""},
		{"alls-green that allows a skip", allsGreen + ", allowed-skips: 'docs, lint'}}", proof.Leaks, "`lint` is skipped"},
		{"alls-green that allows every skip", allsGreen + `, allowed-skips: "${{ toJSON(needs) }}"}}`, proof.Leaks, "is skipped"},
		{"alls-green that allows a failure", allsGreen + `, allowed-failures: '["tests"]'}}`, proof.Leaks, "`tests` fails"},
		{"alls-green that allows one on pushes", allsGreen + `, allowed-failures: "${{ github.event_name == 'push' && 'tests' || '' }}"}}`, proof.Holds, ""},
		{"jq over all", run(`jq --exit-status 'all(.result == "success")' <<< '${{ toJSON(needs) }}'`), proof.Holds, ""},
		{"jq without -e", run(`echo "$NEEDS" | jq 'all(.result == "success")'`, needs), proof.Leaks, "fails"},
		{"jq -e on a stream", run(`echo "$NEEDS" | jq -e '.[] | .result == "success"'`, needs), proof.Leaks, "`lint` fails"},
		{"jq that reads the environment", run(`jq -ne 'env.NEEDS | fromjson | all(.result == "success")'`, needs), proof.Holds, ""},
		{"jq and a count", run(`n=$(jq '[.[] | select(.result != "success")] | length' <<< "$NEEDS"); exit $n`, needs), proof.Holds, ""},
		{"a pipe that hides the status", run(`echo "$NEEDS" | jq -e 'all(.result == "success")' | tee -a "$GITHUB_STEP_SUMMARY"`, needs), proof.Leaks, "fails"},
		{"the same with pipefail", run(`echo "$NEEDS" | jq -e 'all(.result == "success")' | tee -a "$GITHUB_STEP_SUMMARY"`, needs, "shell: bash"), proof.Holds, ""},
		{"a loop", run("for r in $RESULTS; do\n  echo \"$r at $(date) by $GITHUB_ACTOR\"\n  [[ $r != success ]] && exit 1\ndone\necho green", results), proof.Holds, ""},
		{"a table before the decision", run("say() { echo \"$1 in $GITHUB_RUN_ID\" | tee -a $GITHUB_STEP_SUMMARY; }\n"+
			"cat <<EOF\n${{ github.actor }} at $(date)\nEOF\nfor r in $RESULTS; do say $r; [ $r = success ]; done", results), proof.Holds, ""},
		{"a loop fed by a substitution", run("bad=0; "+loop+" < <("+entries+"); exit $bad", needs), proof.Holds, ""},
		{"a loop whose variable dies with the pipe", run("bad=0; "+entries+" | "+loop+"; exit $bad", needs), proof.Leaks, "fails"},
		{"a negation, which -e ignores", run("! echo \"$RESULTS\" | grep -qE 'failure|cancelled|skipped'\necho green", results), proof.Leaks, "fails"},
		{"grep", run(`if echo "$RESULTS" | tr ' ' '\n' | grep -qvx success; then exit 1; fi`, results), proof.Holds, ""},
		{"case without skipped", run(`case " $RESULTS " in *" failure "*|*" cancelled "*) exit 1;; esac`, results), proof.Leaks, "is skipped"},
		{"a misspelt variable", run(`for r in $RESULT; do test "$r" = success; done`, results), proof.Leaks, "fails"},
		{"an expression as the command", run(`${{ needs.lint.result == 'success' && needs.tests.result == 'success' }}`), proof.Holds, ""},
		{"a way out for one actor", run(`if [ "$GITHUB_ACTOR" = "renovate[bot]" ]; then exit 0; fi`+"\n"+`[ "$RESULTS" = "success success" ]`, results), proof.Leaks, "renovate[bot]"},
		{"a way out for a pattern", run(`if [[ $GITHUB_HEAD_REF =~ ^v[0-9]+x$ ]]; then exit 0; fi`+"\n"+`[ "$RESULTS" = "success success" ]`, results), untold, "against a pattern"},
		{"a way out in a case", run("case $GITHUB_HEAD_REF in\n  docs/*|wip) exit 0;;\nesac\n"+`[ "$RESULTS" = "success success" ]`, results), proof.Leaks, "docs/"},
		{"a loop over what may be empty", run(`for label in ${{ github.event.pull_request.body }}; do exit 1; done`, whenBad), proof.Leaks, "body is ''"},
		{"an output between steps", run(`echo "all=$RESULTS" >> "$GITHUB_OUTPUT"`, "id: look", results) + ", " + run("exit 1", `if: "steps.look.outputs.all != 'success success'"`), proof.Holds, ""},
		{"a variable between steps", run(`echo BAD=1 >> $GITHUB_ENV`, whenBad) + ", " + run(`exit ${BAD:-0}`), proof.Holds, ""},
		{"a message before the exit", run("curl -s localhost || true\nexit 1", whenBad), proof.Holds, ""},
		{"PowerShell that only exits", run("Write-Host \"no\"\nexit 1", whenBad, "shell: pwsh"), proof.Holds, ""},
		{"github-script that only fails", `{` + whenBad + `, uses: actions/github-script@v7, with: {script: "core.setFailed('no')"}}`, proof.Holds, ""},
		{"a notification and no decision", `{uses: example/slack-notify@v1, with: {status: "${{ needs.tests.result }}"}}`, proof.Leaks, "fails"},
		{"an action that is not known", `{uses: example/judge@v1, with: {jobs: "${{ toJSON(needs) }}"}}`, untold, "example/judge"},
		{"a program that is not known", run(`./judge.sh`, needs), untold, "./judge.sh"},
		{"an exit that hangs on a program", run(`if ./enforced.sh; then exit 1; fi`, whenBad), untold, "./enforced.sh"},
		{"Python", run(`import sys; sys.exit(1)`, whenBad, "shell: python"), untold, "python"},
		{"bash syntax under sh", run(`if [[ $RESULTS != "success success" ]]; then exit 1; fi`, results, "shell: sh"), untold, "needs bash"},
		{"a script without end", run(`while true; do :; done`, results), untold, "does not end"},
		{"a summary that asks the API", run(`gh run view --json jobs | jq -e '.jobs | all(.conclusion != "failure")'`), untold, "gh"},
	} {
		t.Run(test.name, func(t *testing.T) {
			all := files{
				"teeth.yaml": gateSuite("fences: [lint, tests], required: all-green"),
				"ci.yml":     ci(job("lint"), tests, summary("lint, tests", "steps: ["+test.steps+"]")),
			}
			s := prove(t, reports.RuleMutants, all)
			if expect(t, s.Cases[0], test.verdict, test.text); test.verdict == proof.Holds && (s.Result != reports.Pass || len(s.Mutants) == 0) {
				t.Errorf("%s with the mutants %+v", s.Result, s.Mutants)
			}
		})
	}
}

func TestScriptThatReadsAnOutput(t *testing.T) {
	const env = `env: {CODE: "${{ needs.changes.outputs.code }}", TESTS: "${{ needs.tests.result }}", CHANGES: "${{ needs.changes.result }}"}`
	const look = "if [ \"$CODE\" = true ]; then\n  [ $TESTS = success ]\nfi"
	workflow := func(script string) string {
		return ci(changes, filtered, summary("changes, tests", "steps: ["+run(script, env)+"]"))
	}
	fromJSON := func(first string) string {
		return workflow(`jq -e '` + first + `(.changes.outputs.code != "true" or .tests.result == "success")' <<< '${{ toJSON(needs) }}'`)
	}
	runGates(t, []gateTest{
		{"and the filter's result", merge + ", maySkip: tests", workflow("[ $CHANGES = success ]\n" + look), proof.Holds, ""},
		{"from the JSON", merge + ", maySkip: tests", fromJSON(".changes.result == \"success\" and "), proof.Holds, ""},
		{"from the JSON, and nothing else", merge + ", maySkip: tests", fromJSON(""), proof.Leaks, "`changes` fails"},
		{"and nothing else", merge + ", maySkip: tests", workflow(look), proof.Leaks, "`changes` fails"},
	})
}

func TestVouchingForAStep(t *testing.T) {
	const vouched = ", given: {context: {all-green.judge.outcome: failure}}"
	workflow := ci(job("lint"), tests, summary("tests", `steps: [{id: judge, uses: example/judge@v1, with: {jobs: "${{ toJSON(needs) }}"}}]`))
	runGates(t, []gateTest{
		{"is asked for", merge, workflow, untold, "all-green.judge.outcome: failure or success"},
		{"settles it", merge + vouched, workflow, proof.Holds, ""},
		{"covers no job that it cannot see", "fences: [lint, tests], required: all-green" + vouched, workflow, proof.Leaks, "does not need `lint`"},
	})
}
