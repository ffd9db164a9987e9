package kaptest

import (
	"cmp"
	"fmt"
	"regexp"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/suites/importers"
)

var verdicts = map[string]proof.Verdict{
	"admit": proof.Admitted, "skip": proof.Admitted, "mutate": proof.Admitted, "deny": proof.Denied, "error": proof.Errored,
}

func (m manifest) translate(r source.Reader, policy *source.Node) importers.Case {
	r.Require("expect", "deny")
	choices := []string{"admit", "deny", "error", "skip"}
	if policy.Ref().Kind == mutating {
		choices = []string{"mutate", "error", "skip"}
	}
	expect := source.Choice(r, "expect", choices...)
	var has, lacks *source.Node
	object, old := m.find(r, "object", ""), m.find(r, "oldObject", "")
	if !r.Has("oldObject") {
		r.Require("object", "{kind: Pod, name: bad}")
	}
	var param importers.Object
	if kind := policy.Get("spec", "paramKind", "kind").Text(); kind != "" {
		r.Require("param", "{name: my-parameters}")
		param = m.find(r, "param", kind)
	}
	if expect == "mutate" {
		r.Require("object", "{kind: Pod, name: plain}")
		r.Require("expectObject", "{kind: Pod, name: mutated}")
		if mutated := m.find(r, "expectObject", ""); r.Err() == nil {
			name := source.Keys("metadata", "name") // which only tells the two apart in the file
			has, lacks = importers.Difference(object.Without(name), mutated.Without(name))
		}
	}
	user := r.Enter(r.Node.Get("userInfo"), "`userInfo`", "name", "groups", "extra")
	if r.Err() != nil {
		return importers.Case{}
	}
	subject := cmp.Or(object.Node, old.Node).Ref()
	c := importers.Case{Name: fmt.Sprintf("%s: %s", subject, expect), At: r.Node}
	switch {
	case len(user.Node.Get("extra").Entries()) > 0:
		c.Skip = "it fakes the user's `extra` attributes, which a case cannot send"
	case expect == "error" && policy.Get("spec", "failurePolicy").Text() == "Ignore":
		c.Skip = "with failurePolicy: Ignore, a server admits the request and does not say that the policy failed"
	case policy.Ref().Kind == mutating && expect != "error" && has == nil && lacks == nil:
		c.Skip = "it expects no change, and a server changes every object by its defaults; say what must not appear with `lacks`"
	}

	given := []*source.Node{binding(policy, param.Node)}
	for _, resource := range m.resources {
		if ref := resource.Ref(); resource.Node == param.Node || resource.Is("", "Namespace") && ref.Name == subject.Placed().Namespace && ref != subject {
			given = append(given, resource.Entry)
		}
	}
	row := append(importers.Request(old, object), "given", importers.List(given...))
	if user.Node != nil {
		row = append(row, "as", cases.Row("user", cmp.Or(user.Node.Get("name").Text(), "kaptest"), "groups", importers.List(user.Node.Get("groups").Elements()...)))
	}
	row = append(row, "expect", string(verdicts[expect]), "has", has, "lacks", lacks)
	if message := r.Node.Get("deniedMessage").Text(); message != "" && expect == "deny" {
		row = append(row, "message", regexp.QuoteMeta(message))
	}
	c.Row = cases.Row(row...)
	return c
}

// binding stands in for the one that kaptest does without. It denies, everywhere.
func binding(policy, param *source.Node) *source.Node {
	ref := policy.Ref()
	var actions, paramRef *source.Node
	if ref.Kind == validating {
		actions = source.FromValue([]any{"Deny"})
	}
	if param != nil {
		paramRef = cases.Row("name", param.Ref().Name, "namespace", param.Get("metadata", "namespace"), "parameterNotFoundAction", "Deny")
	}
	return cases.Row("apiVersion", policy.Get("apiVersion").Text(), "kind", ref.Kind+"Binding", "metadata", cases.Row("name", ref.Name),
		"spec", cases.Row("policyName", ref.Name, "paramRef", paramRef, "validationActions", actions))
}
