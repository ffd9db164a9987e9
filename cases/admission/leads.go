package admission

import (
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/admission/vary"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/cases/mutants/cel"
	"github.com/proof-of-teeth/teeth/cases/mutants/pattern"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// leads lists the fields and constants that the weakened rule mentions.
func (j *judge) leads(m mutants.Mutant) (all []vary.Lead) {
	var example []*source.Node
	if m.Example != nil {
		example = append(example, source.FromValue(*m.Example))
	}
	policy := m.Policy
	if bound := slices.IndexFunc(j.suite.Policies, func(p *source.Node) bool { return len(bindingsOf(p, []*source.Node{m.Policy})) > 0 }); bound >= 0 {
		policy = j.suite.Policies[bound]
	}
	scope, written := cel.Scope{}, expressions(policy)
	inside := func(e expression) bool {
		return len(m.Path) > 0 && len(e.at) >= len(m.Path) && slices.Equal(e.at[:len(m.Path)], m.Path)
	}
	// A change to anything but one rule shows only once some rule objects, and a removed rule only once no other does.
	whole := !world.IsCRD(policy) && (m.Operator.Level == proof.Rule ||
		!slices.ContainsFunc(written, func(e expression) bool { return inside(e) && e.name == "" && !strings.Contains(e.place, "Conditions") }))
	for _, e := range written {
		if world.IsCRD(policy) {
			scope.Bind("self", schemaField(e.at))
		}
		if !whole && !inside(e) && e.name == "" && !strings.Contains(e.place, "Conditions") {
			continue
		}
		for _, mention := range cel.Parse(policy.At(e.at).Text()).Mentions(scope, e.name) {
			if mention.Field[0] == "object" || mention.Field[0] == "oldObject" {
				all = append(all, vary.Lead{Field: mention.Field[1:], Values: j.hints(policy, mention, example)})
			}
		}
	}
	if world.IsCRD(policy) {
		all = append(all, schemaLead(m, example))
	}
	return all
}

func (j *judge) hints(policy *source.Node, mention *cel.Mention, example []*source.Node) (values []*source.Node) {
	for _, constant := range mention.Constants {
		values = append(values, source.FromValue(constant))
	}
	for _, p := range mention.Patterns {
		values = append(values, source.FromValue(pattern.Example(p)))
	}
	for _, other := range mention.Others {
		for _, object := range slices.Concat(j.suite.Policies, j.suite.Setup) {
			if other[0] == "params" && world.KindOf(object) == world.KindOf(policy.Get("spec", "paramKind")) {
				values = append(values, parameter(object, other[1:])...)
			}
		}
	}
	if len(values) > 0 {
		values = append(values, example...)
	}
	return values
}

// parameter returns the first few values at a field. A text that holds a list counts as one.
func parameter(n *source.Node, field cel.Field) (values []*source.Node) {
	const few = 2
	switch {
	case n == nil:
	case n.Shape == source.List:
		for _, item := range n.Items[:min(few, len(n.Items))] {
			values = append(values, parameter(item, field[min(1, len(field)):])...)
		}
	case len(field) > 0 && n.Shape == source.Map:
		return parameter(n.Get(field[0]), field[1:])
	case n.Shape == source.Scalar:
		first, _, several := strings.Cut(n.Text(), ",")
		if values = append(values, n); several {
			values = append(values, source.FromValue(first))
		}
	}
	return values
}

// schemaField turns a path in a CRD into the field of an object that it is about.
func schemaField(at source.Path) cel.Field {
	field := cel.Field{"object"}
	for i := len(schemaPath(0)); i < len(at); i++ {
		switch at[i].Name() {
		case "properties":
			i++
			field = append(field, at[i].Name())
		case "items", "additionalProperties":
			field = append(field, cel.Each)
		default:
			return field
		}
	}
	return field
}

func schemaLead(m mutants.Mutant, example []*source.Node) vary.Lead {
	lead := vary.Lead{Field: schemaField(m.Path)[1:], Values: example}
	switch weakened := m.Policy.At(m.Path); {
	case m.Operator.Name == "drop-required":
		lead.Field = append(lead.Field, weakened.Text())
	case weakened.Shape == source.Scalar && m.Example == nil && m.Operator.Name == "loosen-bound":
		lead.Values = []*source.Node{weakened}
	}
	return lead
}
