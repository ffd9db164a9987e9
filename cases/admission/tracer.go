package admission

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// A denial names one validating policy, chosen by chance, and no rule. So each
// policy gets a tracer: a copy that warns with the index of every rule that
// objects. Tracers answer only a second request that asks for them, so the
// verdict itself comes from the author's policies, unaltered.

const (
	// traceKey is the user's extra attribute that lists the tracers to switch on.
	traceKey = "teeth-trace"
	// tracedRules is as many of the longest warnings as fit in one answer, with room to spare.
	tracedRules = 12
	// ruleVariable holds a rule's expression, so that its errors name the
	// index and stay on one line: the server drops a warning that does not.
	ruleVariable = "teethRule"
)

// tracers are the copies of one variant's validating policies.
type tracers struct {
	objects []*source.Node
	names   []string
	// originals maps the name of each copy to the policy or binding that it copies.
	originals map[string]*source.Node
}

func newTracers(installed []*source.Node) tracers {
	t := tracers{originals: map[string]*source.Node{}}
	for _, policy := range installed {
		bindings := bindingsOf(policy, installed)
		if !policy.Is(world.AdmissionGroup, validating) || len(bindings) == 0 {
			continue
		}
		for first := 0; first < len(policy.Get("spec", "validations").Elements()); first += tracedRules {
			name := tracerName(policy.Compact(), first)
			t.names = append(t.names, name)
			t.add(name, policy, tracePolicy(policy, name, first))
			for _, binding := range bindings {
				t.add(tracerName(name, binding.Compact()), binding, withSpec(binding.Get("spec"),
					map[string]any{"policyName": name, "validationActions": []any{"Warn"}}))
			}
		}
	}
	return t
}

// tracerName is short, because warnings have a budget, and changes with the content.
func tracerName(parts ...any) string {
	return fmt.Sprintf("teeth-%.5x", sha256.Sum256(fmt.Append(nil, parts...)))
}

func (t *tracers) add(name string, original *source.Node, spec map[string]any) {
	t.originals[name] = original
	t.objects = append(t.objects, source.FromValue(map[string]any{
		"apiVersion": original.Get("apiVersion").Value(), "kind": original.Get("kind").Value(),
		"metadata": map[string]any{"name": name}, "spec": spec,
	}))
}

func tracePolicy(policy *source.Node, name string, first int) map[string]any {
	spec := policy.Get("spec")
	variables, _ := spec.Get("variables").Value().([]any)
	conditions, _ := spec.Get("matchConditions").Value().([]any)
	all := spec.Get("validations").Elements()
	var validations []any
	for i := first; i < min(first+tracedRules, len(all)); i++ {
		variable := fmt.Sprint(ruleVariable, i)
		variables = append(variables, map[string]any{"name": variable, "expression": all[i].Get("expression").Text()})
		validation := map[string]any{"expression": "variables." + variable, "message": fmt.Sprintf("[%d]", i)}
		if message := all[i].Get("messageExpression").Text(); message != "" {
			validation["messageExpression"] = fmt.Sprintf("'[%d] ' + (%s\n).trim()", i, message)
		}
		validations = append(validations, validation)
	}
	asked := fmt.Sprintf(`has(request.userInfo.extra) && %q in request.userInfo.extra && %q in request.userInfo.extra[%[1]q]`, traceKey, name)
	return withSpec(spec, map[string]any{
		"variables": variables, "validations": validations, "auditAnnotations": nil,
		"matchConditions": append(conditions, map[string]any{"name": traceKey, "expression": asked}),
	})
}

func withSpec(spec *source.Node, changes map[string]any) map[string]any {
	for _, f := range spec.Entries() {
		if _, changed := changes[f.Key.Text()]; !changed {
			changes[f.Key.Text()] = f.Value.Value()
		}
	}
	return changes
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
