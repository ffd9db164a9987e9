package release_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
)

// The search asks only the questions that matter. It must find a leak exactly
// when trying every combination of the outputs, each given in a case of its own, does.
func TestSearchAgreesWithEveryCombination(t *testing.T) {
	leaking := 0
	const graphs = 120
	for seed := range uint64(graphs) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		flag := func() string { return "needs.changes.outputs." + pick("x", "y") + pick(" == ", " != ") + "'true'" }
		jobs := []string{job("changes", `outputs: {x: "${{ steps.f.outputs.x }}", y: "${{ steps.f.outputs.y }}"}`, "steps: [{id: f, uses: dorny/paths-filter@v3}]")}
		needs := []string{"changes"}
		for _, id := range []string{"a", "b", "c"} {
			jobs = append(jobs, job(id, "needs: [changes, "+pick(needs...)+"]", `if: "`+pick("", "", "always() && ")+pick(flag(), flag()+pick(" && ", " || ")+flag())+`"`,
				`continue-on-error: "${{ `+pick("false", "false", "false", "false", "false", flag())+` }}"`))
			needs = append(needs, id)
		}
		decision := pick(styles["expression"], styles["alls-green"], styles["jq"], `steps: [{if: "(`+flag()+" || "+flag()+") && ("+anyBad+`)", run: exit 1}]`)
		drop := 1 + random.IntN(8)
		jobs = append(jobs, summary(strings.Join(slices.DeleteFunc(slices.Clone(needs), func(id string) bool { return slices.Index(needs, id) == drop }), ", "), decision))

		const gate = "fences: [a, b, c], maySkip: [a, b, c], required: all-green"
		suite := gateSuite(gate)
		for i := range 4 {
			suite += fmt.Sprintf("  - {name: given %d, gate: {%s, given: {outputs: {changes.x: %t, changes.y: %t}}}, expect: holds}\n", i, gate, i&1 > 0, i&2 > 0)
		}
		cases := prove(t, reports.NoMutants, files{"teeth.yaml": suite, "ci.yml": ci(jobs...)}).Cases
		leaks := func(c reports.Case) bool { return c.Observed == proof.Leaks }
		if leaks(cases[0]) != slices.ContainsFunc(cases[1:], leaks) || cases[0].Status == proof.CaseError {
			t.Fatalf("graph %d: %s: %s\n%s", seed, cases[0].Observed, cases[0].Detail, ci(jobs...))
		}
		if leaks(cases[0]) {
			leaking++
		}
	}
	if leaking < graphs/5 || leaking > graphs*4/5 {
		t.Errorf("%d of %d graphs leak, which tests only one side", leaking, graphs)
	}
}
