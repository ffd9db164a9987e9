package release_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
)

const (
	rule      = `{"type": "required_status_checks", "ruleset_id": 1, "parameters": {"required_status_checks": [{"context": "All green"}]}}`
	reviewers = `{"total_count": 1, "environments": [{"name": "production", "protection_rules": [{"type": "required_reviewers", "reviewers": [{"type": "User"}]}]}]}`
	private   = `{"private": true, "default_branch": "main", "owner": {"login": "acme", "type": "Organization"}}`
	both      = merge + ", protects: release"
)

var released = ci(tests, summary("tests", strict, "name: All green"), job("release", "needs: all-green", "environment: {name: production}"))

func TestSavedSettings(t *testing.T) {
	ruleset := func(enforcement, refs string) string {
		return fmt.Sprintf(`{"name": "ci", "target": "branch", "enforcement": %q, "conditions": {"ref_name": {%s}}, "rules": [%s]}`, enforcement, refs, rule)
	}
	plan := func(name string) string { return fmt.Sprintf(`{"login": "acme", "plan": {"name": %q}}`, name) }
	const unrequired, unreviewed = `no rule of main requires the check "All green"`, "have no effect in a private repository"
	for _, test := range []struct {
		name, more string
		answers    []string
		verdict    proof.Verdict
		text       string
	}{
		{"branch protection", "", []string{`{"required_status_checks": {"contexts": ["All green"]}}`}, proof.Holds, ""},
		{"the id in place of the name", "", []string{`{"required_status_checks": {"contexts": ["all-green"]}}`}, proof.Leaks, unrequired},
		{"protection of another branch", "", []string{`{"url": "x/branches/dev/protection", "required_status_checks": {"contexts": ["All green"]}}`}, proof.Leaks, unrequired},
		{"no protection", "", []string{`{"message": "Branch not protected"}`}, proof.Leaks, unrequired},
		{"the rules of the branch", "", []string{"[" + rule + "]"}, proof.Holds, ""},
		{"no rules", "", []string{"[]"}, proof.Leaks, unrequired},
		{"a ruleset", "", []string{ruleset("active", `"include": ["~DEFAULT_BRANCH"]`)}, proof.Holds, ""},
		{"a ruleset that only evaluates", "", []string{ruleset("evaluate", `"include": ["~ALL"]`)}, proof.Leaks, unrequired},
		{"a ruleset that excludes the branch", "", []string{ruleset("active", `"include": ["~ALL"], "exclude": ["refs/heads/m*"]`)}, proof.Leaks, unrequired},
		{"a ruleset of the given branch", ", given: {ref: release/1}", []string{ruleset("active", `"include": ["refs/heads/release/*"]`)}, proof.Holds, ""},
		{"rules on the Free plan", "", []string{"[" + rule + "]", private, plan("free")}, proof.Leaks, unrequired},
		{"reviewers in a public repository", "", []string{reviewers, `{"private": false}`, plan("free")}, proof.Holds, ""},
		{"private on Free", "", []string{reviewers, private, plan("free")}, proof.Leaks, unreviewed},
		{"private on Pro", "", []string{reviewers, private, plan("pro")}, proof.Leaks, unreviewed},
		{"private on Team", ", given: {plan: team}", []string{reviewers, private}, proof.Leaks, unreviewed},
		{"private on Enterprise", "", []string{reviewers, private, plan("enterprise")}, proof.Holds, ""},
		{"private on a plan that is not known", "", []string{reviewers, private}, untold, "given: {plan: team}"},
		{"reviewers that are asked for and absent", ", environment: production", []string{`{"environments": []}`}, proof.Leaks, "requires no reviewers"},
	} {
		t.Run(test.name, func(t *testing.T) {
			all := files{"teeth.yaml": gateSuite(both+test.more, "settings"), "ci.yml": released}
			for i, answer := range test.answers {
				all[fmt.Sprintf("settings/%d.json", i)] = answer
			}
			expect(t, prove(t, reports.NoMutants, all).Cases[0], test.verdict, test.text)
		})
	}
}

// serve plays GitHub. It limits each kind of rate once, and has the rule on the second page.
func serve(t *testing.T, plan string) (requests *atomic.Int32) {
	t.Helper()
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, found := map[string]string{
			"/repos/acme/shop": private, "/repos/acme/shop/branches/main": `{"name": "main", "protected": false}`,
			"/repos/acme/shop/rules/branches/main": "[" + rule + "]", "/repos/acme/shop/environments": reviewers,
			"/orgs/acme": `{"login": "acme", "plan": {"name": "` + plan + `"}}`,
		}[r.URL.Path]
		status := http.StatusOK
		switch count := requests.Add(1); {
		case count == 1:
			w.Header().Set("X-RateLimit-Remaining", "0")
			w.Header().Set("X-RateLimit-Reset", fmt.Sprint(time.Now().Unix()))
			status, answer = http.StatusForbidden, `{"message": "rate limit"}`
		case count == 3:
			w.Header().Set("Retry-After", "0")
			status, answer = http.StatusForbidden, `{"documentation_url": "x#secondary-rate-limits"}`
		case !found || r.Header.Get("Authorization") != "Bearer test-token":
			status, answer = http.StatusNotFound, `{"message": "Not Found"}`
		case strings.Contains(r.URL.Path, "/rules/") && r.URL.Query().Get("page") == "1":
			w.Header().Set("Link", `<http://`+r.Host+r.URL.Path+`?page=2>; rel="next"`)
			answer = `[{"type": "deletion", "ruleset_id": 1}]`
		}
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	t.Setenv("GITHUB_API_URL", server.URL)
	t.Setenv("GH_TOKEN", "test-token")
	return requests
}

func TestFetchedSettings(t *testing.T) {
	serve(t, "enterprise")
	c := judge(t, both+", fetch: acme/shop", released)
	if expect(t, c, proof.Holds, ""); !mentions(c.Gate.Settings, `a ruleset requires "All green" for main`) {
		t.Errorf("settings: %v", c.Gate.Settings)
	}
	expect(t, judge(t, both+", fetch: acme/other", released), untold, "404")

	serve(t, "team")
	expect(t, judge(t, both+", fetch: acme/shop", released), proof.Leaks, "on the team plan")

	requests := serve(t, "team")
	if expect(t, judge(t, both, released), proof.Holds, ""); requests.Load() > 0 {
		t.Error("settings were fetched without being asked for")
	}
}
