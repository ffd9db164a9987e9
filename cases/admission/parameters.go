package admission

import (
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/cases/mutants/cel"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// mostSettings bounds the other parameters under which the search is repeated.
const mostSettings = 6

// setting is a parameter object of the setup with one value changed, which may switch a rule on.
type setting struct {
	policy, parameters *source.Node
	at                 source.Path
	value              *source.Node
}

// settings lists the constants that the survivors' policies hold their parameters against.
func (j *judge) settings(survivors []mutants.Mutant) (all []setting) {
	for _, policy := range j.suite.Policies {
		if !slices.ContainsFunc(survivors, func(m mutants.Mutant) bool { return m.Policy == policy }) {
			continue
		}
		scope := cel.Scope{}
		for _, e := range expressions(policy) {
			for _, mention := range cel.Parse(policy.At(e.at).Text()).Mentions(scope, e.name) {
				for _, s := range j.settingsOf(policy, mention) {
					if !slices.ContainsFunc(all, func(other setting) bool { return other.given().Equal(s.given()) }) {
						all = append(all, s)
					}
				}
			}
		}
	}
	return all[:min(len(all), mostSettings)]
}

func (j *judge) settingsOf(policy *source.Node, mention *cel.Mention) (all []setting) {
	var at source.Path
	for _, step := range mention.Field[1:] {
		if step == cel.Each {
			at = at.Index(0)
		} else {
			at = at.Key(step)
		}
	}
	for _, object := range j.suite.Setup {
		if mention.Field[0] != "params" || world.KindOf(object) != world.KindOf(policy.Get("spec", "paramKind")) {
			continue
		}
		for _, constant := range mention.Constants {
			if text, ok := constant.(string); ok && text != "" && text != object.At(at).Text() && (object.At(at) == nil || object.At(at).Shape == source.Scalar) {
				all = append(all, setting{policy, object, at, source.FromValue(text)})
			}
		}
	}
	return all
}

// given is the setting as a case writes it.
func (s setting) given() *source.Node {
	return &source.Node{Shape: source.List, Items: []*source.Node{cases.Row("edit", s.parameters.Label(), "set", cases.Row(s.at.String(), s.value))}}
}

// under is the judge of the same cases with the setting in its setup. It is nil if the value has no place there.
func (j *judge) under(s setting) *judge {
	edited, err := s.parameters.Set(s.at, s.value)
	if err != nil {
		return nil
	}
	suite := *j.suite
	suite.Setup = overlay(suite.Setup, []*source.Node{edited})
	return &judge{suite: &suite, cases: j.cases}
}
