package cel

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/parser"
)

func TestWeaken(t *testing.T) {
	for text, want := range map[string][]string{
		"a && (b || c)":            {"(b || c)", "a", "a && (c)", "a && (b)"},
		"a || a":                   nil,
		"!has(o.a) || // why\n b":  {"b", "!has(o.a)", "has(o.a) || // why\n b"},
		"has(o.a) ? o.a : b":       {"true ? o.a : b"},
		"n <= 5":                   {"n < 5", "n <= 6"},
		"5 <= n":                   {"5 < n", "4 <= n"},
		"size(l) > 0":              {"size(l) >= 0", "size(l) > 1"},
		"size(l) >= 0":             {"size(l) > 0"},
		"n == 0":                   {"n == 1"},
		"l.all(x, x)":              {"l.exists(x, x)"},
		"[1].exists(x, x)":         {"[].exists(x, x)"},
		"é in ['ä', 'b']":          nil,
		"k in ['ä', 'b']":          {"k in ['b']", "k in ['ä']"},
		`s.matches('^v\\d$')`:      {`s.matches('v\\d$')`, `s.matches('^v.$')`, `s.matches('^v\\d')`, `s.contains('v')`},
		`s.matches(r"ab")`:         nil,
		"s.endsWith(t)":            {"s.contains(t)"},
		"'x' != a + b":             {"!(a + b).startsWith('x')"},
		"s == 'x'":                 {"s.startsWith('x')"},
		"object.kind == 'Pod'":     nil,
		"has(o.containers)":        nil,
		"size(o.containers) == n":  {"size([]) == n"},
		"o.?containers.orValue(l)": {"[]"},
		"a &&":                     nil,
	} {
		var got []string
		for _, w := range Parse(text).Weaken() {
			got = append(got, w.Text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestMentions(t *testing.T) {
	scope := Scope{}
	Parse("object.spec.containers + object.spec.?initContainers.orValue([])").Mentions(scope, "variables.all")
	var got []string
	for _, m := range Parse(`variables.all.all(c, c.image.matches('^a') && c.name in params.names && c.env['k'] in ['x', 'y'])`).Mentions(scope, "") {
		if len(m.Constants)+len(m.Patterns)+len(m.Others) > 0 && slices.Contains(m.Field, "initContainers") {
			got = append(got, fmt.Sprint(strings.Join(m.Field[3:], "."), m.Constants, m.Patterns, m.Others))
		}
	}
	for _, want := range []string{"[].image[] [^a] []", "[].env.k[x y] [] []"} {
		if !slices.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

func FuzzWeakeningsAreCEL(f *testing.F) {
	f.Add(`!has(o.a) || o.containers.all(c, c.n <= 5 && c.i.matches("^a+") && c.k != 'é') ? [1, 2] : []`)
	check, _ := parser.NewParser(parser.EnableOptionalSyntax(true))
	valid := func(text string) bool {
		_, faults := check.Parse(common.NewTextSource(text))
		return len(faults.GetErrors()) == 0
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 200 {
			return
		}
		e := Parse(text)
		e.Mentions(Scope{}, "")
		for _, w := range e.Weaken() {
			if w.Text == text || valid(text) && Parse(w.Text).nodes == nil {
				t.Errorf("%s makes %q of %q", w.Operator, w.Text, text)
			}
		}
	})
}
