//go:build conformance

package release_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/proof-of-teeth/teeth/internal/proof"
)

// generate makes a graph of what act is known to get right, which leaves out
// cancellation, `continue-on-error` on a job, and matrices whose legs differ.
func generate(random *rand.Rand, size int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var jobs []string
	for i := range size {
		var needs, keys []string
		for earlier := max(0, i-5); earlier < i; earlier++ {
			if random.IntN(4) == 0 {
				needs = append(needs, fmt.Sprint("j", earlier))
			}
		}
		condition, last := pick("", "", "", "false", "github.event_name == 'push'", "github.event_name != 'PUSH'"), run("exit 0")
		if len(needs) > 0 {
			need, result := "needs."+pick(needs...), pick("success", "failure", "skipped")
			keys = append(keys, "needs: ["+strings.Join(needs, ", ")+"]")
			condition = pick("", "", "always()", "always()", "failure()", "success()", "!cancelled()", "!failure()", "success() || failure()",
				need+".result == '"+result+"'", "always() && "+need+".result != '"+result+"'",
				"always() && contains(needs.*.result, '"+result+"')", need+".outputs.word == 'yes'")
			last = pick(last, run("exit 1", `if: "contains(needs.*.result, '`+result+`')"`), run("test ${{ "+need+".result }} != "+result))
		}
		if condition != "" {
			keys = append(keys, `if: "${{ `+condition+` }}"`)
		}
		if random.IntN(8) == 0 {
			keys = append(keys, "strategy: {fail-fast: false, matrix: {leg: [1, 2]}}")
		}
		steps := []string{
			run("echo word="+pick("yes", "no")+" >> $GITHUB_OUTPUT", "id: say"),
			run(pick("exit 0", "exit 0", "exit 1"), "id: work", "continue-on-error: "+pick("true", "false")),
			pick(run("exit 0"), run("exit 0", "if: failure()"), run("exit 1", `if: "steps.work.outcome == 'failure'"`)), last,
		}
		jobs = append(jobs, job(fmt.Sprint("j", i), append(keys, `outputs: {word: "${{ steps.say.outputs.word }}"}`, "steps: ["+strings.Join(steps, ", ")+"]")...))
	}
	return ci(jobs...)
}

// act runs the workflow's steps as processes, with no container, and returns the results of the jobs that ran.
func act(t *testing.T, workflow string) map[string]proof.JobResult {
	t.Helper()
	dir, home := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "ci.yml"), []byte(workflow), 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), "act", "push", "--json", "--workflows", "ci.yml", "--platform", "ubuntu-latest=-self-hosted",
		"--no-cache-server", "--action-offline-mode", "--container-daemon-socket", "-")
	command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "ACT_DISABLE_VERSION_CHECK=1"}
	output, err := command.CombinedOutput() // it fails whenever a job does
	results := map[string]proof.JobResult{}
	for line := range strings.Lines(string(output)) {
		var entry struct {
			JobID     string
			JobResult proof.JobResult
		}
		if json.Unmarshal([]byte(line), &entry) == nil && entry.JobResult != "" {
			results[entry.JobID] = entry.JobResult
		}
	}
	if len(results) == 0 {
		t.Fatalf("act ran no job: %v\n%s", err, output)
	}
	return results
}

func TestConformanceOfTheJobGraphWithAct(t *testing.T) {
	const graphs, size = 40, 16
	if _, err := exec.LookPath("act"); err != nil {
		t.Fatal(err)
	}
	seen := map[proof.JobResult]int{}
	for seed := range uint64(graphs) {
		workflow := generate(rand.New(rand.NewPCG(seed, 0)), size)
		ran := act(t, workflow)
		for _, job := range play(t, "then: {j0: success}", proof.Matches, workflow).Gate.Jobs {
			want := ran[job.ID]
			if want == "" {
				want = proof.JobSkipped
			}
			if seen[want]++; job.Result != want {
				t.Fatalf("graph %d: act ends %s as %s, and the model as %q\n%s", seed, job.ID, want, job.Result, workflow)
			}
		}
	}
	if t.Log(seen); len(seen) != 3 {
		t.Errorf("the graphs do not have every result: %v", seen)
	}
}
