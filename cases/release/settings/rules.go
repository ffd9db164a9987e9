package settings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Requirement is a check without which a branch takes no merge.
type Requirement struct {
	Check string
	// By names the protection or the ruleset.
	By string
	At source.Position
}

// actionsApp is the id of GitHub Actions on github.com.
const actionsApp = "15368"

// Required returns the checks that are in effect for a branch, and remarks on rules that are not, or not for everyone.
func (s *Settings) Required(branch, defaultBranch string) (required []Requirement, remarks []proof.Note) {
	remark := func(at *source.Node, format string, args ...any) {
		remarks = append(remarks, proof.Note{Position: at.Position(), Text: fmt.Sprintf(format, args...)})
	}
	require := func(by string, check, app *source.Node) {
		if id := app.Text(); id != "" && id != "-1" && id != actionsApp {
			remark(app, "%q must come from the app %s, which is assumed to be GitHub Actions", check.Text(), id)
		}
		if !slices.ContainsFunc(required, func(r Requirement) bool { return r.Check == check.Text() }) {
			required = append(required, Requirement{check.Text(), by, check.Position()})
		}
	}
	requireAll := func(by string, rules []*source.Node) {
		for _, rule := range rules {
			if rule.Get("type").Text() == "required_status_checks" {
				for _, check := range rule.Get("parameters", "required_status_checks").Elements() {
					require(by, check.Get("context"), check.Get("integration_id"))
				}
			}
		}
	}
	if s.visibility() == "private" && s.Plan == "free" {
		remark(s.repository, "the Free plan enforces no branch protection and no ruleset in a private repository")
		return nil, remarks
	}
	for _, protection := range s.protections {
		checks := protection.Get("required_status_checks")
		switch level := checks.Get("enforcement_level").Text(); {
		case protection == nil, level == "off", protection.Get("enabled").Text() == "false":
			continue
		case s.branches[protection] != "" && s.branches[protection] != branch:
			remark(protection, "this protects %s, not %s", s.branches[protection], branch)
			continue
		case level == "non_admins", protection.Get("enforce_admins", "enabled").Text() == "false":
			remark(protection, "administrators can merge past the branch protection")
		}
		for _, check := range checks.Get("checks").Elements() {
			require("branch protection", check.Get("context"), check.Get("app_id"))
		}
		for _, check := range checks.Get("contexts").Elements() {
			require("branch protection", check, nil)
		}
	}
	requireAll("a ruleset", s.rules)
	for _, ruleset := range s.rulesets {
		name, refs := fmt.Sprintf("the ruleset %q", ruleset.Get("name").Text()), ruleset.Get("conditions", "ref_name")
		switch target := ruleset.Get("target").Text(); {
		case ruleset.Get("enforcement").Text() != "active":
			remark(ruleset.Get("enforcement"), "%s is not active", name)
		case target != "" && target != "branch", !covers(refs.Get("include"), branch, defaultBranch), covers(refs.Get("exclude"), branch, defaultBranch):
			remark(ruleset, "%s does not cover %s", name, branch)
		default:
			if len(ruleset.Get("bypass_actors").Elements()) > 0 {
				remark(ruleset.Get("bypass_actors"), "%s lets some actors bypass it", name)
			}
			if len(ruleset.Get("conditions").Entries()) > 1 {
				remark(ruleset.Get("conditions"), "%s is assumed to cover this repository", name)
			}
			requireAll(name, ruleset.Get("rules").Elements())
		}
	}
	return required, remarks
}

func covers(patterns *source.Node, branch, defaultBranch string) bool {
	return slices.ContainsFunc(patterns.Texts(), func(pattern string) bool {
		// To fnmatch, ** crosses folders only before a slash.
		if strings.HasSuffix(pattern, "**") {
			pattern = strings.TrimSuffix(pattern, "*")
		}
		matched, _ := doublestar.Match(pattern, "refs/heads/"+branch) // a pattern that is none matches nothing
		return matched || pattern == "~ALL" || pattern == "~DEFAULT_BRANCH" && branch == defaultBranch
	})
}

// Review says whether a deployment waits for a person.
type Review int

// The states of review.
const (
	// Unreviewed: the environment asks for no reviewers.
	Unreviewed Review = iota
	Reviewed
	// Ineffective: it asks for some, and GitHub does not wait for them.
	Ineffective
	// Undecided: it asks for some, and the plan or the visibility is not known.
	Undecided
)

// Review says whether the environment's reviewers are in effect, and why.
func (s *Settings) Review(environment string) (Review, proof.Note) {
	var reviewers *source.Node
	for _, e := range s.environments {
		for _, rule := range e.Get("protection_rules").Elements() {
			if strings.EqualFold(e.Get("name").Text(), environment) && rule.Get("type").Text() == "required_reviewers" && len(rule.Get("reviewers").Elements()) > 0 {
				reviewers = rule
			}
		}
	}
	note := func(format string, args ...any) proof.Note {
		return proof.Note{Position: reviewers.Position(), Text: fmt.Sprintf(format, args...)}
	}
	switch visibility := s.visibility(); {
	case reviewers == nil:
		return Unreviewed, note("the environment %q requires no reviewers", environment)
	case visibility == "public", visibility == "internal", strings.HasPrefix(s.Plan, "enterprise"), strings.HasPrefix(s.Plan, "business"):
		return Reviewed, note("the reviewers of the environment %q are in effect", environment)
	case visibility == "":
		return Undecided, note("whether the reviewers of %q are in effect depends on the repository's visibility: add `gh api repos/OWNER/REPO` to `policies`", environment)
	case slices.Contains([]string{"free", "pro", "team"}, s.Plan):
		return Ineffective, note("the reviewers of the environment %q have no effect in a private repository on the %s plan", environment, s.Plan)
	}
	return Undecided, note("whether the reviewers of %q are in effect depends on the owner's plan: add `given: {plan: team}`, or `gh api orgs/OWNER` to `policies`", environment)
}
