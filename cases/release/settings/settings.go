// Package settings reads a repository's settings from the answers of GitHub's
// API, and says which checks and reviewers are in effect.
package settings

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// Settings is what some answers of the API say. The zero value knows nothing.
type Settings struct {
	// KnowsRules and KnowsEnvironments say whether an answer covers those, even if it lists none.
	KnowsRules, KnowsEnvironments bool
	// Plan is the owner's, in lower case.
	Plan string

	repository *source.Node
	// protections are classic branch protections, and rules those that the API has already matched to the branch.
	protections, rulesets, rules []*source.Node
	environments                 []*source.Node
	// branches names the branch of a protection, where the answer does.
	branches map[*source.Node]string
}

// Is reports whether a document is an answer of GitHub's API that says something of a gate.
func Is(document *source.Node) bool {
	return document.Get("apiVersion") == nil && new(Settings).add(document)
}

// Read gathers the documents that are settings.
func Read(documents []*source.Node) (*Settings, error) {
	s := &Settings{}
	for _, document := range documents {
		if Is(document) {
			s.add(document)
		}
	}
	for _, ruleset := range s.rulesets {
		if ruleset.Get("rules") == nil {
			return nil, ruleset.Errorf("save `gh api repos/OWNER/REPO/rules/branches/BRANCH`, or each ruleset by its id",
				"this is only the summary of the ruleset %q, without its rules", ruleset.Get("name").Text())
		}
	}
	return s, nil
}

var protectionURL = regexp.MustCompile(`/branches/(.+)/protection`)

// add tells the answers apart by their fields, since they carry no type.
func (s *Settings) add(n *source.Node) bool {
	has := func(keys ...string) bool {
		return !slices.ContainsFunc(keys, func(key string) bool { return n.Get(key) == nil })
	}
	switch {
	case n.Shape == source.List:
		s.KnowsRules = s.KnowsRules || len(n.Items) == 0
		return !slices.ContainsFunc(n.Items, func(item *source.Node) bool { return item.Get("apiVersion") != nil || !s.add(item) })
	case has("enforcement"):
		s.KnowsRules, s.rulesets = true, append(s.rulesets, n)
	case has("type", "ruleset_id"), has("type", "parameters"):
		s.KnowsRules, s.rules = true, append(s.rules, n)
	case has("name", "protected"):
		s.protect(n.Get("protection"), n.Get("name").Text())
	case has("required_status_checks"), has("enforce_admins"), n.Get("message").Text() == "Branch not protected":
		branch := ""
		if match := protectionURL.FindStringSubmatch(n.Get("url").Text()); match != nil {
			branch, _ = url.PathUnescape(match[1])
		}
		s.protect(n, branch)
	case has("environments"):
		s.KnowsEnvironments, s.environments = true, append(s.environments, n.Get("environments").Elements()...)
	case has("name", "protection_rules"):
		s.KnowsEnvironments, s.environments = true, append(s.environments, n)
	case has("private"), has("visibility"), has("default_branch"):
		s.repository = n
		s.Plan = strings.ToLower(cmp.Or(s.Plan, n.Get("owner", "plan", "name").Text(), n.Get("organization", "plan", "name").Text()))
	case has("login"), n.Get("plan", "name") != nil:
		s.Plan = strings.ToLower(cmp.Or(n.Get("plan", "name").Text(), s.Plan))
	default:
		return false
	}
	return true
}

func (s *Settings) protect(protection *source.Node, branch string) {
	if s.KnowsRules = true; s.branches == nil {
		s.branches = map[*source.Node]string{}
	}
	s.protections, s.branches[protection] = append(s.protections, protection), branch
}

// Name is OWNER/NAME, or empty if no answer has it.
func (s *Settings) Name() string { return s.repository.Get("full_name").Text() }

// DefaultBranch is the repository's, or empty if no answer names it.
func (s *Settings) DefaultBranch() string { return s.repository.Get("default_branch").Text() }

// visibility is public, private, internal, or empty if no answer says.
func (s *Settings) visibility() string {
	return cmp.Or(s.repository.Get("visibility").Text(), map[string]string{"true": "private", "false": "public"}[s.repository.Get("private").Text()])
}
