package expression

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"
)

// Equal is GitHub's `==`: strings compare without case, and values of different types as numbers.
func (f *Facts) Equal(a, b Value) Truth {
	a, b = f.flatten(a), f.flatten(b)
	if vagueness(b) > vagueness(a) {
		a, b = b, a
	}
	switch a := a.(type) {
	case Open:
		if s, known := b.(String); known && a.Among != nil && !slices.Contains(a.Among, strings.ToLower(string(s))) {
			return No
		}
		return Truth{Question: a.Question}
	case Unknown:
		return f.equalUnknown(a, b)
	case *Array, *Object:
		return Known(a == b)
	}
	order, comparable := compare(a, b)
	return Known(comparable && order == 0)
}

func vagueness(v Value) int {
	switch v.(type) {
	case Open:
		return 2
	case Unknown:
		return 1
	}
	return 0
}

func (f *Facts) equalUnknown(u Unknown, other Value) Truth {
	switch other := other.(type) {
	case Unknown:
		if u.Name == other.Name {
			return Yes
		}
		if other.Name < u.Name {
			u, other = other, u
		}
		return f.ask(u, relates, "== "+other.Name)
	case *Array, *Object:
		return No
	case String:
		if u.decoded {
			return f.ask(u, relates, "decoded == "+string(other))
		}
		if u.Type != Boolean {
			return f.ask(u, is, string(other))
		}
	}
	n := number(other)
	_, isBool := other.(Bool)
	switch {
	case u.Type == Boolean, isBool && (u.decoded || u.Type == Anything):
		truthy := f.Truthy(u)
		return truthy.And(Known(n == 1)).Or(truthy.Not().And(Known(n == 0)))
	case n == 0:
		return f.ask(u, is, "").Or(f.ask(u, is, "0"))
	}
	return f.ask(u, is, text(Number(n)))
}

func compare(a, b Value) (order int, comparable bool) {
	if x, ok := a.(String); ok {
		if y, ok := b.(String); ok {
			return strings.Compare(strings.ToUpper(string(x)), strings.ToUpper(string(y))), true
		}
	}
	x, y := number(a), number(b)
	return cmp.Compare(x, y), !math.IsNaN(x) && !math.IsNaN(y)
}

var orderings = map[actionlint.CompareOpNodeKind]struct {
	sign   string
	orders []int
}{
	actionlint.CompareOpNodeKindLess:      {"<", []int{-1}},
	actionlint.CompareOpNodeKindLessEq:    {"<=", []int{-1, 0}},
	actionlint.CompareOpNodeKindGreater:   {">", []int{1}},
	actionlint.CompareOpNodeKindGreaterEq: {">=", []int{0, 1}},
}

func (f *Facts) relate(kind actionlint.CompareOpNodeKind, a, b Value) Truth {
	ordering, ordered := orderings[kind]
	switch {
	case kind == actionlint.CompareOpNodeKindEq:
		return f.Equal(a, b)
	case !ordered:
		return f.Equal(a, b).Not()
	}
	a, b = f.flatten(a), f.flatten(b)
	if t, vague := f.askOfEither(ordering.sign, a, b); vague {
		return t
	}
	order, comparable := compare(a, b)
	return Known(comparable && slices.Contains(ordering.orders, order))
}

// askOfEither turns a relation that the facts cannot reason about into a question of its own.
func (f *Facts) askOfEither(relation string, a, b Value) (t Truth, vague bool) {
	vaguest := a
	if vagueness(b) > vagueness(a) {
		vaguest = b
	}
	switch v := vaguest.(type) {
	case Open:
		return Truth{Question: v.Question}, true
	case Unknown:
		return f.ask(v, relates, describe(a)+" "+relation+" "+describe(b)), true
	}
	return No, false
}

func describe(v Value) string {
	if u, unknown := v.(Unknown); unknown {
		return u.Name
	}
	return text(v)
}

// match is contains, startsWith and endsWith on texts.
func (f *Facts) match(t test, subject, operand Value) Truth {
	operand = f.flatten(operand)
	if t == contains && vagueness(operand) == 0 {
		// What is known of the text may be enough.
		known := f.Render(subject, func(Value, bool) string { return "\x00" })
		if passes, _ := t.passes(known, text(operand)); passes {
			return Yes
		}
	}
	subject = f.flatten(subject)
	if u, unknown := subject.(Unknown); unknown && vagueness(operand) == 0 {
		return f.ask(u, t, text(operand))
	}
	if truth, vague := f.askOfEither(string(t), subject, operand); vague {
		return truth
	}
	passes, _ := t.passes(text(subject), text(operand))
	return Known(passes)
}
