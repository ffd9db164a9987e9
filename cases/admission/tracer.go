package admission

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// A denial names one validating policy, chosen by chance, and no rule. So each
// policy gets a tracer: a copy that warns with the index of every rule that
// objects. Tracers answer only a request that asks for them, so beside the
// author's own policies they change no verdict.

const (
	// traceKey is the user's extra attribute that lists the tracers to switch on.
	traceKey = engine.SwitchKey
	// tracedRules is as many of the longest warnings as fit in one answer, with room to spare.
	tracedRules = 12
	// ruleVariable holds a rule's expression, so that its errors name the
	// index and stay on one line: the server drops a warning that does not.
	ruleVariable = "teethRule"
)

// subject is a validating policy that is bound.
type subject struct {
	policy   *source.Node
	bindings []*source.Node
	// frame identifies all that decides whether and how its validations are evaluated.
	frame string
	// rules identifies each validation within the frame, and places each binding.
	rules  []unit
	places []string
}

// unit is one validation in one frame. Mutants share all their units but a few.
type unit struct{ frame, rule string }

func subjects(objects []*source.Node) (all []*subject) {
	for _, policy := range objects {
		if bindings := bindingsOf(policy, objects); len(bindings) > 0 && policy.Is(world.AdmissionGroup, validating) {
			all = append(all, newSubject(policy, bindings))
		}
	}
	return all
}

func newSubject(policy *source.Node, bindings []*source.Node) *subject {
	s := &subject{policy: policy, bindings: bindings}
	for _, binding := range bindings {
		s.places = append(s.places, digest(binding.Get("spec").Without(source.Keys("validationActions")).Compact()))
	}
	s.frame = digest(policy.Get("spec").Without(source.Keys("validations")).Compact(), s.places)
	for _, validation := range policy.Get("spec", "validations").Elements() {
		s.rules = append(s.rules, unit{s.frame, digest(validation.Get("expression").Text(), "\x00", validation.Get("messageExpression").Text())})
	}
	return s
}

// digest is short, because warnings have a budget.
func digest(parts ...any) string {
	return fmt.Sprintf("t%.6x", sha256.Sum256(fmt.Append(nil, parts...)))
}

// tracer is a copy of a frame with some of its validations, which may come from many mutants.
type tracer struct {
	name string
	// of is the first subject with the frame.
	of          *subject
	units       []unit
	validations []*source.Node
	// bindings maps the name of each binding's copy to its index in the subject.
	bindings map[string]int
	objects  []*source.Node
}

// tracers are those that are installed together.
type tracers []*tracer

// newTracers copies each unit of the subjects once, unless it is known already.
func newTracers(subjects []*subject, known func(unit) bool) (all tracers) {
	seen, open := map[unit]bool{}, map[string]*tracer{}
	for _, s := range subjects {
		// Under Ignore, validations that together passed the cost limit would all fall silent.
		if s.policy.Get("spec", "failurePolicy").Text() == "Ignore" {
			delete(open, s.frame)
		}
		for i, u := range s.rules {
			if seen[u] || known(u) {
				continue
			}
			if t := open[s.frame]; t == nil || (len(t.units)+1)*len(s.bindings) > tracedRules {
				open[s.frame] = &tracer{of: s}
				all = append(all, open[s.frame])
			}
			t := open[s.frame]
			seen[u], t.units, t.validations = true, append(t.units, u), append(t.validations, s.policy.Get("spec", "validations").Items[i])
		}
	}
	for _, t := range all {
		t.build()
	}
	return all
}

func (t *tracer) build() {
	t.name, t.bindings = digest(t.units), map[string]int{}
	spec := t.of.policy.Get("spec")
	variables, _ := spec.Get("variables").Value().([]any)
	var validations []any
	for i, original := range t.validations {
		variable := fmt.Sprint(ruleVariable, i)
		variables = append(variables, map[string]any{"name": variable, "expression": original.Get("expression").Text()})
		validation := map[string]any{"expression": "variables." + variable, "message": fmt.Sprintf("[%d]", i)}
		if message := original.Get("messageExpression").Text(); message != "" {
			validation["messageExpression"] = fmt.Sprintf("'[%d] ' + (%s\n).trim()", i, message)
		}
		validations = append(validations, validation)
	}
	t.objects = []*source.Node{copyOf(t.of.policy, t.name, map[string]any{
		"variables": variables, "validations": validations, "matchConditions": switched(spec, t.name),
	})}
	for i, binding := range t.of.bindings {
		name := digest(t.name, i)
		t.bindings[name] = i
		t.objects = append(t.objects, copyOf(binding, name, map[string]any{"policyName": t.name, "validationActions": []any{"Warn"}}))
	}
}

// switched is a policy's match conditions, and one that only a request which asks for name meets.
func switched(spec *source.Node, name string) []any {
	conditions, _ := spec.Get("matchConditions").Value().([]any)
	asked := fmt.Sprintf(`has(request.userInfo.extra) && %q in request.userInfo.extra && %q in request.userInfo.extra[%[1]q]`, traceKey, name)
	return append(conditions, map[string]any{"name": traceKey, "expression": asked})
}

// copyOf is the object under another name, with some fields of its spec changed.
func copyOf(original *source.Node, name string, spec map[string]any) *source.Node {
	for _, f := range original.Get("spec").Entries() {
		if _, changed := spec[f.Key.Text()]; !changed {
			spec[f.Key.Text()] = f.Value.Value()
		}
	}
	return source.FromValue(map[string]any{
		"apiVersion": original.Get("apiVersion").Value(), "kind": original.Get("kind").Value(),
		"metadata": map[string]any{"name": name}, "spec": spec,
	})
}

func (all tracers) objects() (objects []*source.Node) {
	for _, t := range all {
		objects = append(objects, t.objects...)
	}
	return objects
}

func (all tracers) named(name string) *tracer {
	if i := slices.IndexFunc(all, func(t *tracer) bool { return t.name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// bindingsOf returns the bindings that name the policy.
func bindingsOf(policy *source.Node, objects []*source.Node) []*source.Node {
	ref := policy.Ref()
	if ref.Group != world.AdmissionGroup {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(objects), func(n *source.Node) bool {
		return !n.Is(ref.Group, ref.Kind+"Binding") || n.Get("spec", "policyName").Text() != ref.Name
	})
}
