package expression

import (
	"cmp"
	"strings"

	"github.com/rhysd/actionlint"
)

// evaluator keeps the first fault, and goes on with null.
type evaluator struct {
	*Scope
	err error
}

func (e *evaluator) fail(err error) Value {
	e.err = cmp.Or(e.err, err)
	return Null{}
}

func (e *evaluator) evaluate(node actionlint.ExprNode) Value {
	switch n := node.(type) {
	case *actionlint.BoolNode:
		return Bool(n.Value)
	case *actionlint.IntNode:
		return Number(n.Value)
	case *actionlint.FloatNode:
		return Number(n.Value)
	case *actionlint.StringNode:
		return String(n.Value)
	case *actionlint.VariableNode:
		return e.Context(strings.ToLower(n.Name))
	case *actionlint.ObjectDerefNode:
		return e.index(e.evaluate(n.Receiver), String(n.Property))
	case *actionlint.IndexAccessNode:
		return e.index(e.evaluate(n.Operand), e.flatten(e.evaluate(n.Index)))
	case *actionlint.ArrayDerefNode:
		return e.filter(e.evaluate(n.Receiver))
	case *actionlint.NotOpNode:
		return e.Truthy(e.evaluate(n.Operand)).Not().value()
	case *actionlint.CompareOpNode:
		return e.relate(n.Kind, e.evaluate(n.Left), e.evaluate(n.Right)).value()
	case *actionlint.LogicalOpNode:
		return e.logical(n)
	case *actionlint.FuncCallNode:
		return e.call(n)
	}
	return Null{}
}

// logical gives one of its operands, as && and || do.
func (e *evaluator) logical(n *actionlint.LogicalOpNode) Value {
	decisive := n.Kind == actionlint.LogicalOpNodeKindOr
	left := e.evaluate(n.Left)
	truth := e.Truthy(left)
	switch truth {
	case Known(decisive):
		return left
	case Known(!decisive):
		return e.evaluate(n.Right)
	}
	// The right side may never be evaluated, so its faults do not count yet.
	trial := evaluator{Scope: e.Scope}
	open := Open{Question: truth.Question}
	if right := trial.evaluate(n.Right); trial.err == nil && e.Truthy(right) == Known(decisive) {
		open.truthy = &decisive
	}
	return open
}

func (e *evaluator) index(v, key Value) Value {
	v = e.Resolve(v)
	switch key := key.(type) {
	case Open:
		return Open{Question: key.Question}
	case Unknown:
		if object, known := v.(*Object); known && object.Rest == nil {
			return e.index(v, e.Settle(key, object.keys))
		}
		return Unknown{Name: describe(v) + "[" + key.Name + "]", Doubt: true}
	}
	switch v := v.(type) {
	case Open:
		return Open{Question: v.Question}
	case Unknown:
		return e.Resolve(v.Property(text(key)))
	case *Object:
		return e.Resolve(v.Get(text(key)))
	case *Array:
		if v.filtered {
			each := &Array{filtered: true}
			for _, item := range v.Items {
				if property := e.index(item, key); property != (Null{}) {
					each.Items = append(each.Items, property)
				}
			}
			return each
		}
		if i := number(key); i >= 0 && i < float64(len(v.Items)) {
			return v.Items[int(i)]
		}
	}
	return Null{}
}

// filter is `.*`.
func (e *evaluator) filter(v Value) Value {
	all := &Array{filtered: true}
	switch v := e.Resolve(v).(type) {
	case Open:
		return Open{Question: v.Question}
	case Unknown:
		return v.Property("*")
	case *Object:
		for _, key := range v.keys {
			all.Items = append(all.Items, v.Get(key))
		}
	case *Array:
		if !v.filtered {
			return &Array{Items: v.Items, filtered: true}
		}
		for _, item := range v.Items {
			members, known := e.filter(item).(*Array)
			if !known {
				return e.filter(item)
			}
			all.Items = append(all.Items, members.Items...)
		}
	}
	return all
}
