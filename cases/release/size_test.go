package release_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
)

var styles = map[string]string{
	"expression": tolerant,
	"alls-green": `steps: [{uses: re-actors/alls-green@release/v1, with: {jobs: "${{ toJSON(needs) }}", allowed-skips: "${{ toJSON(needs) }}"}}]`,
	"jq":         "steps: [" + run(`jq -e 'all(.result == "success" or .result == "skipped")' <<< "$NEEDS"`, `env: {NEEDS: "${{ toJSON(needs) }}"}`) + "]",
}

// monorepo has a filter job, fences of which the first few each have a filter of their own, a summary and a release.
func monorepo(jobs, filters int, style string) files {
	var ids, outputs, fences []string
	for i := range jobs - 3 {
		id, keys := fmt.Sprint("job", i), []string{"steps: [{uses: actions/checkout@v5}, {run: make build}, {run: make test}]"}
		switch {
		case i < filters:
			outputs = append(outputs, fmt.Sprintf(`%s: "${{ steps.filter.outputs.%[1]s }}"`, id))
			keys = append(keys, "needs: changes", "if: needs.changes.outputs."+id+" == 'true'")
		case i >= filters+10:
			keys = append(keys, fmt.Sprintf("needs: [job%d, job%d]", i-10, filters))
		}
		ids, fences = append(ids, id), append(fences, job(id, keys...))
	}
	all := strings.Join(ids, ", ")
	filter := job("changes", "outputs: {"+strings.Join(append(outputs, "any: yes"), ", ")+"}", "steps: [{id: filter, uses: dorny/paths-filter@v3}]")
	return files{
		"teeth.yaml": gateSuite("fences: [" + all + "], maySkip: [" + all + "], required: all-green, protects: release"),
		"ci.yml": ci(append(fences, filter, summary("changes, "+all, styles[style]),
			job("release", "needs: all-green", "if: always() && needs.all-green.result == 'success'"))...),
	}
}

func TestManyFilters(t *testing.T) {
	for style, filters := range map[string]int{"expression": 30, "alls-green": 30, "jq": 4} {
		t.Run(style, func(t *testing.T) {
			expect(t, prove(t, reports.NoMutants, monorepo(filters+3, filters, style)).Cases[0], proof.Holds, "")
		})
	}
}

// BenchmarkHundredJobs reads, lints and judges a gate on a pull request and on a push.
func BenchmarkHundredJobs(b *testing.B) {
	for _, style := range []string{"expression", "alls-green", "jq"} {
		b.Run(style, func(b *testing.B) {
			all := monorepo(100, 0, style)
			for b.Loop() {
				if c := prove(b, reports.NoMutants, all).Cases[0]; c.Observed != proof.Holds {
					b.Fatal(c.Detail)
				}
			}
		})
	}
}
