package release_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

// files maps the paths of a suite's folder to their texts.
type files map[string]string

const head = "apiVersion: teeth/v1\nkind: Suite\nname: test\n"

func load(tb testing.TB, depth reports.Depth, all files) (*suites.Plan, error) {
	tb.Helper()
	dir := tb.TempDir()
	for name, text := range all {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	return suites.Load(suites.Options{Targets: []string{dir}, Mutants: depth})
}

func prove(tb testing.TB, depth reports.Depth, all files) reports.Suite {
	tb.Helper()
	plan, err := load(tb, depth, all)
	if err != nil {
		tb.Fatal(err)
	}
	return plan.Run(tb.Context()).Suites[0]
}

// gateSuite has ci.yml, any further policies, and one gate that must hold.
func gateSuite(gate string, policies ...string) string {
	return head + "policies: [" + strings.Join(append(policies, "ci.yml"), ", ") + "]\ncases:\n  - {name: gate, gate: {" + gate + "}, expect: holds}\n"
}

// ci is a workflow of the jobs. Each is one line, so the first is on line 3.
func ci(jobs ...string) string {
	return "on: [pull_request, push]\njobs:\n  " + strings.Join(jobs, "\n  ") + "\n"
}

// callable is a reusable workflow of the jobs.
func callable(declarations string, jobs ...string) string {
	return strings.Replace(ci(jobs...), "[pull_request, push]", "{workflow_call: {"+declarations+"}}", 1)
}

// job has the keys, and a step that does some work unless they give others.
func job(id string, keys ...string) string {
	text := strings.Join(keys, ", ")
	if !strings.Contains(text, "steps:") {
		keys = append(keys, "steps: [{run: make}]")
	}
	if !strings.Contains(text, "runs-on:") {
		keys = append(keys, "runs-on: ubuntu-latest")
	}
	return id + ": {" + strings.Join(keys, ", ") + "}"
}

const (
	anyBad   = "contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled')"
	strict   = `steps: [{if: "` + anyBad + ` || contains(needs.*.result, 'skipped')", run: exit 1}]`
	tolerant = `steps: [{if: "` + anyBad + `", run: exit 1}]`
)

func summary(needs string, keys ...string) string {
	return job("all-green", append(keys, "needs: ["+needs+"]", "if: always()")...)
}

// untold stands for a case that ends in an error.
const untold proof.Verdict = ""

// expect checks the verdict, and that the case's detail has the text.
func expect(t *testing.T, c reports.Case, verdict proof.Verdict, text string) {
	t.Helper()
	if c.Observed != verdict || (verdict == untold) != (c.Status == proof.CaseError) || !strings.Contains(c.Detail, text) {
		t.Errorf("want %q with %q, got %s %q: %s %v", verdict, text, c.Status, c.Observed, c.Detail, c.Causes)
	}
}

func judge(t *testing.T, gate, workflow string) reports.Case {
	t.Helper()
	return prove(t, reports.NoMutants, files{"teeth.yaml": gateSuite(gate), "ci.yml": workflow}).Cases[0]
}

func mentions(notes []proof.Note, text string) bool {
	for _, note := range notes {
		if strings.Contains(note.Text, text) {
			return true
		}
	}
	return false
}
