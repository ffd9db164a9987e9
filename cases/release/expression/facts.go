package expression

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Question asks whether an unknown value passes a test.
type Question struct {
	Subject Unknown
	test    test
	operand string
}

type test string

const (
	is         test = "is"
	startsWith test = "starts with"
	endsWith   test = "ends with"
	contains   test = "contains"
	// relates is any other test; the operand spells it out.
	relates test = "satisfies"
)

// passes tries the test on a text, if that can be done.
func (t test) passes(subject, operand string) (passes, decidable bool) {
	subject, operand = strings.ToLower(subject), strings.ToLower(operand)
	switch t {
	case is:
		return subject == operand, true
	case startsWith:
		return strings.HasPrefix(subject, operand), true
	case endsWith:
		return strings.HasSuffix(subject, operand), true
	case contains:
		return strings.Contains(subject, operand), true
	default:
		return false, false
	}
}

// Answer is a question, settled one way.
type Answer struct {
	*Question
	Yes bool
}

func (a Answer) String() string {
	verb := string(a.test)
	if !a.Yes {
		verb = map[test]string{
			is: "is not", startsWith: "does not start with", endsWith: "does not end with",
			contains: "does not contain", relates: "does not satisfy",
		}[a.test]
	}
	return fmt.Sprintf("%s %s '%s'", a.Subject, verb, a.operand)
}

// Facts is what is known of the unknown values on one path.
type Facts struct {
	// Given maps the names of unknown values to what the author says they are.
	Given   map[string]Value
	answers []Answer
	// Asked counts the times that a question was left open.
	Asked int
}

// With returns the facts with one more answer.
func (f *Facts) With(q *Question, yes bool) *Facts {
	return &Facts{Given: f.Given, answers: append(slices.Clip(f.answers), Answer{q, yes})}
}

// Answers lists what the path supposes, less what another answer implies.
func (f *Facts) Answers() []Answer {
	var all []Answer
	for _, a := range f.answers {
		value, settled := f.valueOf(a.Subject)
		if settled {
			a = Answer{&Question{a.Subject, is, value}, true}
		}
		if !settled || !slices.ContainsFunc(all, func(b Answer) bool { return b.Subject.Name == a.Subject.Name }) {
			all = append(all, a)
		}
	}
	return all
}

func (f *Facts) valueOf(u Unknown) (string, bool) {
	for _, a := range f.answers {
		if a.Yes && a.test == is && a.Subject.Name == u.Name {
			return a.operand, true
		}
	}
	if left := f.candidates(u); len(left) == 1 {
		return left[0], true
	}
	return "", false
}

func (f *Facts) candidates(u Unknown) []string {
	return slices.DeleteFunc(slices.Clone(u.among()), func(value string) bool { return !f.allows(u, value) })
}

// allows reports whether u could be value without contradicting an answer.
func (f *Facts) allows(u Unknown, value string) bool {
	for _, a := range f.answers {
		if a.Subject.Name != u.Name {
			continue
		}
		if passes, decidable := a.test.passes(value, a.operand); decidable && passes != a.Yes {
			return false
		}
	}
	return true
}

// Resolve returns v with whatever the facts say of it filled in.
func (f *Facts) Resolve(v Value) Value {
	switch v := v.(type) {
	case Unknown:
		known := f.Given[v.Name]
		if value, settled := f.valueOf(v); known == nil && settled {
			if known = String(value); v.Type == Boolean {
				known = Bool(value == "true")
			}
		}
		if known == nil {
			return v
		}
		if v.decoded {
			if decoded, err := Decode(text(known)); err == nil {
				return decoded
			}
		}
		return known
	case Open:
		f.Asked++
	}
	return v
}

// ask tests an unknown value that Resolve could not fill in.
func (f *Facts) ask(u Unknown, t test, operand string) Truth {
	if left := f.candidates(u); len(left) > 0 {
		passing := slices.DeleteFunc(slices.Clone(left), func(value string) bool {
			passes, decidable := t.passes(value, operand)
			return decidable && !passes
		})
		if t != relates && (len(passing) == 0 || len(passing) == len(left)) {
			return Known(len(passing) > 0)
		}
		t, operand = is, passing[0]
	}
	if t == is && !f.allows(u, operand) {
		return No
	}
	for _, a := range f.answers {
		if a.Subject.Name != u.Name || a.test != t {
			continue
		}
		narrower, _ := t.passes(a.operand, operand)
		wider, _ := t.passes(operand, a.operand)
		switch {
		case a.operand == operand, a.Yes && narrower, !a.Yes && wider:
			return Known(a.Yes)
		case a.Yes && !wider && (t == startsWith || t == endsWith):
			return No
		}
	}
	f.Asked++
	return Truth{Question: &Question{u, t, operand}}
}

// Settle narrows u down to one of the candidates, or else to a text that is
// none of them. It returns a String or an Open.
func (f *Facts) Settle(u Unknown, candidates []string) Value {
	u.decoded = false
	if _, unknown := f.Resolve(u).(Unknown); !unknown {
		return String(text(f.Resolve(u)))
	}
	if u.among() != nil {
		candidates = u.among()
	}
	for _, candidate := range candidates {
		if t := f.ask(u, is, candidate); t != No {
			return t.Pick(String(candidate), nil)
		}
	}
	parts := map[test]string{}
	for _, a := range f.answers {
		if a.Yes && a.Subject.Name == u.Name {
			parts[a.test] += a.operand
		}
	}
	return String(parts[startsWith] + parts[contains] + "something-else" + parts[endsWith])
}

// Truthy says whether v counts as true in a condition.
func (f *Facts) Truthy(v Value) Truth {
	switch v := f.Resolve(v).(type) {
	case Null:
		return No
	case Bool:
		return Known(bool(v))
	case Number:
		return Known(v != 0 && !math.IsNaN(float64(v)))
	case String:
		return Known(v != "")
	case Unknown:
		if v.decoded || v.Type == Boolean {
			return f.ask(v, is, "true")
		}
		return f.ask(v, is, "").Not()
	case Open:
		if v.truthy != nil {
			return Known(*v.truthy)
		}
		return Truth{Question: v.Question}
	case joined:
		some := No
		for _, part := range v {
			some = some.Or(f.Equal(f.StringOf(part), String("")).Not())
		}
		return some
	}
	return Yes
}
