package admission

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// diagnose says why requests that should have met an objection did not. It
// only explains: no verdict depends on it.
func (t *trial) diagnose(rulings []ruling) []proof.Note {
	// A rule that objected in vain, or a broken link, is the answer; a missed match only may be.
	var sure, likely []proof.Note
	for _, r := range rulings {
		for _, f := range r.findings {
			sure = append(sure, t.diagnoseFinding(f)...)
		}
		likely = append(likely, t.diagnoseEngines(r)...)
		for _, policy := range t.variant.Policies {
			name := policy.Ref().Name
			switch {
			case policy.Is(world.AdmissionGroup, validatingBinding):
				sure = append(sure, t.diagnoseBinding(policy)...)
			case r.by != "" && r.by != name && !strings.HasSuffix(r.by, "/"+name):
			case policy.Is(world.AdmissionGroup, validating) && len(bindingsOf(policy, t.installed)) == 0:
				sure = append(sure, unbound(policy))
			case policy.Is(world.AdmissionGroup, validating):
				likely = append(likely, t.diagnoseMatch(policy, r.request)...)
			case policy.Is("", "Namespace", "LimitRange"):
				likely = append(likely, diagnosePlace(policy, r.request)...)
			}
		}
	}
	if slices.ContainsFunc(rulings, func(r ruling) bool { return len(r.findings) > 0 }) && len(sure) > 0 {
		likely = nil
	}
	var notes []proof.Note
	for _, n := range slices.Concat(sure, likely) {
		if !slices.Contains(notes, n) {
			notes = append(notes, n)
		}
	}
	return notes
}

// diagnoseMutations says why an object may have been admitted unchanged.
func (t *trial) diagnoseMutations(r *request) (notes []proof.Note) {
	for _, policy := range t.variant.Policies {
		switch {
		case policy.Is(world.AdmissionGroup, mutatingBinding):
			notes = append(notes, t.diagnoseBinding(policy)...)
		case !policy.Is(world.AdmissionGroup, mutating):
		case len(bindingsOf(policy, t.installed)) == 0:
			notes = append(notes, unbound(policy))
		default:
			notes = append(notes, t.describe(r).Miss(policy, source.Keys("spec", "matchConstraints"))...)
		}
	}
	return notes
}

func unbound(policy *source.Node) proof.Note {
	return proof.Remark(policy, nil, "no binding names policy %q, so it does nothing", policy.Ref().Name)
}

func (t *trial) diagnoseFinding(f proof.Finding) []proof.Note {
	binding := t.named(validatingBinding, f.Binding)
	at := source.Keys("spec", "validationActions")
	actions := binding.At(at).Texts()
	switch {
	case !f.UnderTest:
		return []proof.Note{{Position: f.Position, Text: fmt.Sprintf("%s objects, but it is not among the policies", f.Policy)}}
	case binding == nil:
		return nil
	case f.Effect == proof.FailsOpen:
		return []proof.Note{{Position: f.Position, Text: fmt.Sprintf("%s cannot be evaluated: %s", f.Policy, f.Message)}}
	case f.Effect == proof.Audits && slices.Contains(actions, "Warn"):
		return []proof.Note{{Position: f.Position, Text: "the rule objects, but the server drops a warning of several lines; give it a `message`"}}
	case f.Effect == proof.Audits:
		return []proof.Note{proof.Remark(binding, at, "%s objects, but binding %q is audit-only: its action is Audit, not Deny", f.Rule, f.Binding)}
	}
	return []proof.Note{proof.Remark(binding, at, "%s objects, but the action of binding %q is Warn, not Deny", f.Rule, f.Binding)}
}

func (t *trial) diagnoseBinding(binding *source.Node) []proof.Note {
	at := source.Keys("spec", "policyName")
	wanted, kind := binding.At(at).Text(), strings.TrimSuffix(binding.Ref().Kind, "Binding")
	if t.named(kind, wanted) != nil {
		return nil
	}
	n := proof.Remark(binding, at, "binding %q is dangling: it names policy %q, which does not exist", binding.Ref().Name, wanted)
	for _, other := range t.installed {
		if name := other.Ref().Name; other.Is(world.AdmissionGroup, kind) && strings.Contains(name, wanted) {
			n.Text += fmt.Sprintf("; a prefix or suffix may have renamed it to %q", name)
		}
	}
	return []proof.Note{n}
}

func (t *trial) diagnoseMatch(policy *source.Node, r *request) []proof.Note {
	if miss := t.describe(r).Miss(policy, source.Keys("spec", "matchConstraints")); miss != nil {
		return miss
	}
	var notes []proof.Note
	for _, binding := range bindingsOf(policy, t.installed) {
		if miss := t.describe(r).Miss(binding, source.Keys("spec", "matchResources")); miss != nil {
			notes = append(notes, miss...)
			continue
		}
		text := fmt.Sprintf("policy %q matches the request, and none of its validations objects", policy.Ref().Name)
		if len(policy.Get("spec", "matchConditions").Elements()) > 0 {
			text += "; one of its matchConditions may be false"
		}
		if binding.Get("spec", "paramRef", "parameterNotFoundAction").Text() == "Allow" {
			text += "; its parameter may be missing, which parameterNotFoundAction: Allow lets pass"
		}
		if policy.Get("spec", "failurePolicy").Text() == "Ignore" {
			text += "; it may have failed, which failurePolicy: Ignore lets pass"
		}
		return []proof.Note{proof.Remark(policy, source.Keys("spec", "validations"), "%s", text)}
	}
	return notes
}

// diagnosePlace explains the policies that hold for one namespace.
func diagnosePlace(policy *source.Node, r *request) []proof.Note {
	ref, where := policy.Ref().Placed(), r.resource.Namespace(r.object)
	if ref.Kind == "Namespace" {
		if ref.Namespace = ref.Name; len(removePodSecurity(policy)) == 0 {
			return nil
		}
	}
	switch {
	case ref.Namespace != where:
		return []proof.Note{proof.Remark(policy, nil, "%s holds in namespace %q, and the request is in %q", policy.Ref(), ref.Namespace, where)}
	case !r.object.Is("", "Pod", "PersistentVolumeClaim"):
		return []proof.Note{proof.Remark(policy, nil, "%s refuses only Pods, not the workloads that make them", policy.Ref())}
	}
	return nil
}
