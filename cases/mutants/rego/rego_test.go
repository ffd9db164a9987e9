package rego

import (
	"slices"
	"strings"
	"testing"
)

func parse(t *testing.T, text string, v1 bool) *Module {
	t.Helper()
	m, err := Parse(text, v1)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return m
}

func TestRemoveMakesEachFormOfRuleFalse(t *testing.T) {
	for _, c := range []struct {
		rules string
		v1    bool
		count int
	}{
		{"violation[m] { m := input.a }\nviolation[m] {\n # if\n m := input.b\n}\nother { true }", false, 2},
		{"violation[m] { m := input.a } { m := input.b }", false, 2},
		{`violation[{"msg": "always"}]`, false, 1},
		{`violation[{"msg": "always"}] { true }`, false, 1},
		{"import future.keywords\nviolation contains 1 if input.a\nviolation contains 2", false, 2},
		{"violation contains 1 if not input.a\nviolation contains 2\nviolation contains x if {\n some x in input.b\n}", true, 3},
		{"violation contains 1 if # why\n input.a\nviolation contains 2 if { # only if\n input.b\n input.c\n}", true, 2},
		{"violation contains 1 if {\n input.a == \"é\" with input as {}\n}\nviolation contains 2 if every x in input.b { x }", true, 2},
	} {
		all := parse(t, "package p\n"+c.rules, c.v1).Remove("violation")
		if len(all) != c.count {
			t.Errorf("%d rules removed from\n%s", len(all), c.rules)
		}
		for i, w := range all {
			mutant := parse(t, w.Text, c.v1)
			for j, rule := range mutant.tree.Rules {
				if off := rule.Body[0].String() == "false"; off != (i == j) || !mutant.Compiles() {
					t.Errorf("removing rule %d gives\n%s", i, w.Text)
				}
			}
		}
	}
}

func TestWeaken(t *testing.T) {
	const text = `package p
violation[{"msg": msg}] {
  c := input.containers[_]
  not exempt(c)
  count(c.ports) > 2
  msg := sprintf("%v %v", ["a", "b"])
}
exempt(c) {
  name = c.name
  startswith(name, {"x", "y"}[_])
  regex.match("^a", name)
}`
	var got []string
	identities := map[string]bool{}
	before := strings.Split(text, "\n")
	for _, w := range parse(t, text, false).Weaken("violation") {
		identities[w.Operator+w.Identity] = true
		for i, line := range strings.Split(w.Text, "\n") {
			if line != before[i] {
				got = append(got, w.Operator+":"+line[1:])
			}
		}
	}
	// No edit touches the message, or leaves a variable without a value.
	want := []string{
		"first-only: c := input.containers[0]",
		"drop-condition: true", "drop-negation: exempt(c)",
		"drop-condition: true", "move-boundary: count(c.ports) >= 2",
		"remove-definition: false; name = c.name",
		"drop-condition: true", `loosen-match: contains(name, {"x", "y"}[_])`,
		`drop-element: startswith(name, {"y"}[_])`, `drop-element: startswith(name, {"x"}[_])`,
		"drop-condition: true", `loosen-anchor: regex.match("a", name)`,
	}
	if !slices.Equal(got, want) || len(identities) != len(want) {
		t.Errorf("%d identities for\n%s", len(identities), strings.Join(got, "\n"))
	}
}

func TestInPackage(t *testing.T) {
	for _, name := range []string{"p", "a.b.c", `a["b-c"]`} {
		got := parse(t, "# package q\npackage "+name+" # here\nx := 1\n", true).InPackage("lib.m")
		if got != "# package q\npackage lib.m # here\nx := 1\n" {
			t.Errorf("package %s gives %q", name, got)
		}
	}
}
