package admission

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

var quotedKind = regexp.MustCompile(`['"]([A-Z][A-Za-z]+)['"]`)

func (j *judge) Hint(m mutants.Mutant) string {
	sends := func(matches func(*source.Node) bool) bool {
		return slices.ContainsFunc(j.cases, func(c *admissionCase) bool { return slices.ContainsFunc(c.objects, matches) })
	}
	switch engine, owner := m.Operator.Engine, engineOf(m.Policy); {
	case m.Operator.Level == proof.Fine:
		return ""
	case owner != nil && owner.Hint != nil:
		return owner.Hint(m)
	case m.Policy.Is("", "ResourceQuota"):
		return "a quota needs its controller, which this cluster does not run; move it to `setup`"
	case engine == rbac:
		return "no case with `as` is admitted only because of it"
	case engine == mutating:
		return "no case's `has` or `lacks` depends on it"
	case world.IsCRD(m.Policy) && !sends(func(object *source.Node) bool { return world.Defines(m.Policy, object) }):
		return "no case sends " + article(m.Policy.Get("spec", "names", "kind").Text())
	case !slices.ContainsFunc(j.cases, func(c *admissionCase) bool {
		return effects[c.Expect] != "" && c.Expect != proof.Errored || c.Expect == proof.Violated
	}):
		return "no case expects a denial or a warning"
	}
	var unsent []string
	for _, quoted := range quotedKind.FindAllStringSubmatch(m.Policy.At(m.Path).Get("expression").Text(), -1) {
		if kind := quoted[1]; isBuiltInKind(kind) && !sends(func(object *source.Node) bool { return object.Ref().Kind == kind }) {
			unsent = append(unsent, article(kind))
		}
	}
	if len(unsent) > 0 {
		return "no case sends " + strings.Join(slices.Compact(unsent), " or ")
	}
	if message := m.Policy.At(m.Path).Get("message").Text(); message != "" {
		return fmt.Sprintf("add a case that only this rule objects to: %q", strings.TrimSpace(message))
	}
	return "add a case that only this objects to"
}

func isBuiltInKind(kind string) bool {
	for known := range scheme.Scheme.AllKnownTypes() {
		if known.Kind == kind {
			return true
		}
	}
	return false
}

func article(kind string) string {
	if strings.ContainsAny(kind[:min(1, len(kind))], "AEIO") {
		return "an " + kind
	}
	return "a " + kind
}
