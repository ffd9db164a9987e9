package cel

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/parser/gen"
)

// Each is the step of a field that stands for every item of a list.
const Each = "[]"

// Field is the steps from a variable, such as object or params, to a value.
type Field []string

// Mention is a field that an expression reads, and what it holds the field against.
type Mention struct {
	Field Field
	// Constants are strings, numbers and booleans.
	Constants []any
	// Patterns are the regular expressions among them.
	Patterns []string
	// Others are the fields that it is compared with.
	Others []Field
}

// term is what a part of an expression may stand for.
type term struct {
	fields    []Field
	constants []any
}

// Scope maps a name, such as variables.pods, to what it stands for.
type Scope map[string]term

// Mentions lists the fields that the expression reads. If name is not empty, the scope learns it as that of the expression.
func (e *Expression) Mentions(scope Scope, name string) []*Mention {
	if len(e.nodes) == 0 {
		return nil
	}
	r := &reader{}
	if t := r.read(e.nodes[0], scope); name != "" {
		scope[name] = t
	}
	return r.mentions
}

type reader struct{ mentions []*Mention }

func (r *reader) mention(field Field) *Mention {
	i := slices.IndexFunc(r.mentions, func(m *Mention) bool { return slices.Equal(m.Field, field) })
	if i < 0 {
		i, r.mentions = len(r.mentions), append(r.mentions, &Mention{Field: field})
	}
	return r.mentions[i]
}

func (r *reader) step(t term, steps ...string) term {
	var next term
	for _, field := range t.fields {
		for _, step := range steps {
			next.fields = append(next.fields, append(slices.Clip(field), step))
			r.mention(next.fields[len(next.fields)-1])
		}
	}
	if slices.Equal(steps, []string{Each}) {
		next.constants = t.constants
	}
	return next
}

// compare notes that the two terms meet.
func (r *reader) compare(a, b term) {
	for _, pair := range [][2]term{{a, b}, {b, a}} {
		for _, field := range pair[0].fields {
			m := r.mention(field)
			for _, constant := range pair[1].constants {
				if !slices.Contains(m.Constants, constant) {
					m.Constants = append(m.Constants, constant)
				}
			}
			m.Others = append(m.Others, pair[1].fields...)
		}
	}
}

func join(a, b term) term {
	return term{slices.Concat(a.fields, b.fields), slices.Concat(a.constants, b.constants)}
}

func (r *reader) read(n node, scope Scope) term {
	if text, ok := stringValue(n); ok {
		return term{constants: []any{text}}
	}
	switch n := bare(n).(type) {
	case *gen.IntContext, *gen.DoubleContext:
		number, _ := strconv.ParseFloat(n.GetText(), 64)
		return term{constants: []any{number}}
	case *gen.IdentContext:
		if t, bound := scope[n.GetText()]; bound {
			return t
		}
		return term{fields: []Field{{n.GetText()}}}
	case *gen.SelectContext:
		if t, bound := scope[n.GetText()]; bound {
			return t
		}
		return r.step(r.read(n.Member(), scope), strings.Trim(n.GetId().GetText(), "`"))
	case *gen.IndexContext:
		return r.index(r.read(n.Member(), scope), r.read(n.GetIndex(), scope))
	case *gen.MemberCallContext:
		return r.method(n, scope)
	case *gen.RelationContext:
		left, right := r.read(n.Relation(0), scope), r.read(n.Relation(1), scope)
		if n.GetOp().GetText() == "in" {
			r.index(right, left)
			right = r.step(right, Each)
		}
		r.compare(left, right)
		return term{}
	case *gen.LogicalNotContext, *gen.ConditionalOrContext, *gen.ConditionalAndContext:
		r.parts(n, scope)
		return term{}
	default:
		return r.parts(n, scope)
	}
}

func (r *reader) parts(n node, scope Scope) (all term) {
	for _, child := range children(n) {
		all = join(all, r.read(child, scope))
	}
	if isHas(n) {
		return term{}
	}
	return all
}

// index steps into a map by each key that is known, and otherwise into a list.
func (r *reader) index(whole, key term) term {
	var keys []string
	for _, constant := range key.constants {
		if text, ok := constant.(string); ok {
			keys = append(keys, text)
		}
	}
	if len(keys) == 0 {
		r.compare(r.step(whole, Each), term{fields: key.fields})
		keys = []string{Each}
	}
	return r.step(whole, keys...)
}

func (r *reader) method(n *gen.MemberCallContext, scope Scope) term {
	receiver := r.read(n.Member(), scope)
	if c, args := call(n, "all", "exists", "exists_one", "existsOne", "filter", "map"); c != nil {
		inner := maps.Clone(scope)
		for _, name := range args[:len(args)-1] {
			inner[name.GetText()] = r.step(receiver, Each)
		}
		switch result := r.read(args[len(args)-1], inner); c.GetId().GetText() {
		case "filter":
			return receiver
		case "map":
			return result
		}
		return term{}
	}
	var args term
	if n.GetArgs() != nil {
		args = r.parts(n.GetArgs(), scope)
	}
	switch name := n.GetId().GetText(); {
	case name == "orValue":
		return receiver
	case name == "matches" || strings.HasPrefix(name, "find"):
		for _, field := range receiver.fields {
			for _, constant := range args.constants {
				if text, ok := constant.(string); ok {
					r.mention(field).Patterns = append(r.mention(field).Patterns, text)
				}
			}
		}
	default:
		r.compare(receiver, args)
	}
	return receiver
}

// Bind makes a name stand for a field, as self does in a CRD's rule.
func (s Scope) Bind(name string, field Field) { s[name] = term{fields: []Field{field}} }
