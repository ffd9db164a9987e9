package release_test

import (
	"errors"
	"path"
	"strings"
	"testing"

	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

func TestBadInput(t *testing.T) {
	sound := summary("tests", strict)
	for _, test := range []struct {
		gate, workflow, file string
		line                 int
		text                 string
	}{
		{merge, ci(job("tests", "needs: all-green"), sound), "ci.yml", 3, "cyclic"},
		{merge, strings.Replace(ci(job("tests", "needs: tests"), sound), "[pull_request, push]", "{push: {branch: a}}", 1), "ci.yml", 3, "cyclic"},
		{merge, ci(tests, summary("test", strict)), "ci.yml", 4, `did you mean "tests"?`},
		{merge, ci(tests, sound, job("docs", "need: tests")), "ci.yml", 5, `"need"`},
		{merge, ci(tests, sound, job("docs", "if: a ==")), "ci.yml", 5, "correct the expression"},
		{merge, ci(tests, sound, job("docs", "if: canceled()")), "ci.yml", 5, "undefined function"},
		{merge, ci(tests, sound, job("docs", "if: env.A")), "ci.yml", 5, "not allowed here"},
		{merge, ci(tests, sound, "docs: {steps: [{run: make}]}"), "ci.yml", 5, "runs-on"},
		{merge, ci(tests, sound, "docs:"), "ci.yml", 5, "docs"},
		{merge, ci(tests, sound, "docs: {uses: ./.github/workflows/gone.yml}"), "ci.yml", 5, "there is no workflow"},
		{merge, ci(tests, sound, "docs: {uses: ./.github/workflows/ci.yml}"), "ci.yml", 5, "calling itself"},
		{merge, ci(strings.Replace(tests, ": ", ": &t ", 1), sound, "docs: {<<: *t}"), "ci.yml", 5, "merge key"},
		{merge, "on: push\n", "ci.yml", 1, `"jobs" section is missing`},
		{"fences: test, required: all-green", ci(tests, sound), "teeth.yaml", 6, `did you mean "tests"?`},
		{"required: all-green", ci(tests, sound), "teeth.yaml", 6, "without fences"},
		{"fences: tests", ci(tests, sound), "teeth.yaml", 6, "guards nothing"},
		{merge + ", maySkip: all-green", ci(tests, sound), "teeth.yaml", 6, "is no fence"},
		{merge + ", mayFail: upload", ci(tests, sound), "teeth.yaml", 6, "continue-on-error"},
		{merge + ", given: {event: pull-request}", ci(tests, sound), "teeth.yaml", 6, `"pull_request"`},
		{merge + ", given: {outputs: {tests.code: 1}}", ci(tests, sound), "teeth.yaml", 6, "has no output"},
		{merge + ", fetch: ../x", ci(tests, sound), "teeth.yaml", 6, "names no repository"},
	} {
		t.Run(test.text, func(t *testing.T) {
			_, err := load(t, reports.NoMutants, files{"teeth.yaml": gateSuite(test.gate), "ci.yml": test.workflow})
			fault, ok := errors.AsType[*source.Error](err)
			if !ok || path.Base(fault.File) != test.file || fault.Line != test.line || fault.Cure == "" || !strings.Contains(fault.Error(), test.text) {
				t.Errorf("want %s:%d, got %v", test.file, test.line, err)
			}
		})
	}
}
