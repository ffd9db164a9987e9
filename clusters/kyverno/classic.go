package kyverno

import (
	"context"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/kyverno/policy"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// said is what the API server was told of one classic policy, by the names that Kyverno gives the rules.
type said struct{ refusals, warnings map[string]string }

func (h *hearing) saidOf(p *source.Node) said {
	s := said{map[string]string{}, map[string]string{}}
	for _, c := range h.calls {
		maps.Copy(s.warnings, warningsOf(c, p.Ref().Name))
		var policies map[string]map[string]string
		if _, list, ok := strings.Cut(c.refusal(), " was blocked due to the following policies"); ok && yaml.Unmarshal([]byte(list), &policies) == nil {
			maps.Copy(s.refusals, policies[p.Ref().Name])
		}
	}
	return s
}

// classicCall returns the first request that the API server sent under the route to a webhook which applies p.
func (h *hearing) classicCall(route string, p *source.Node) *admissionv1.AdmissionRequest {
	alone := len(p.Get("spec", "webhookConfiguration", "matchConditions").Elements()) > 0
	for _, c := range h.calls {
		_, named, fine := strings.Cut(c.path, "/finegrained/")
		if c.to(route) && (!alone || fine && named == policy.Key(p)) && policy.Admits(p) && !h.inert[p.Ref()] {
			return c.request
		}
	}
	return nil
}

func ruleResult(rule policy.Rule, effect proof.Effect, message string) engine.Result {
	if effect == proof.Passes {
		message = ""
	}
	return engine.Result{Effect: effect, Policy: rule.Policy, Path: rule.Path, Rule: rule.Name, Message: strings.TrimSpace(message)}
}

func (h *hearing) readClassic(ctx context.Context, p *source.Node) error {
	rules, s := policy.Rules(p), h.saidOf(p)
	if slices.ContainsFunc(rules, func(r policy.Rule) bool { return !r.Validates() && !r.Mutates() }) {
		h.Untold = append(h.Untold, p)
	}
	h.readImageRules(p, s)
	if request := h.classicCall("/mutate", p); request != nil && slices.ContainsFunc(rules, policy.Rule.Mutates) {
		if err := h.readMutateRules(ctx, p, request); err != nil {
			return err
		}
	}
	if request := h.classicCall("/validate", p); request != nil && slices.ContainsFunc(rules, policy.Rule.Validates) {
		return h.readValidateRules(ctx, p, s, request)
	}
	return nil
}

// readValidateRules takes each rule's outcome from the tracer, and its effect from what the policy itself said and recorded.
func (h *hearing) readValidateRules(ctx context.Context, p *source.Node, s said, request *admissionv1.AdmissionRequest) error {
	t, in, err := h.traceClassic(ctx, policy.Namespace(p), tracerName(policy.Key(p)), request)
	defer in.close()
	if err != nil {
		return err
	}
	if t.objectionsOnly {
		h.Untold = append(h.Untold, p)
	}
	for _, e := range t.entries {
		rule, _ := policy.FindRule(p, e.Rule)
		_, refused := s.refusals[e.Rule]
		_, warned := s.warnings[e.Rule]
		silent, recorded := e.objects() && !refused && !warned, false
		switch update := request.Operation == admissionv1.Update; {
		case !silent:
		case rule.Action() == policy.Enforce && update:
			e.Result, e.Message = skipped, existingViolation
		case rule.Action() == policy.Enforce:
			h.differs(p)
		case rule.Action() == policy.ByNamespace && update && !h.refused:
			recorded, err = h.recordedIfAtAll(ctx, in, p, e.Rule)
		case !h.refused && !t.objectionsOnly && policy.Reported(p):
			_, err = in.await(ctx, recordOf(p, e.Rule))
			recorded = true
		}
		if err != nil {
			return err
		}
		h.Results = append(h.Results, ruleResult(rule, effect(e.Result, refused, warned, recorded), e.Message))
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(s.refusals)), slices.Collect(maps.Keys(s.warnings))) {
		traced := slices.ContainsFunc(t.entries, func(e entry) bool { return e.Rule == name && quiet[e.Result] == "" })
		if rule, ok := policy.FindRule(p, name); ok && rule.Validates() && !traced {
			h.differs(p)
		}
	}
	return nil
}

const existingViolation = "the object broke the rule before this update, and allowExistingViolations lets that pass"

func recordOf(p *source.Node, rule string) func(entry) bool {
	return func(e entry) bool { return e.Policy == policy.Key(p) && e.Rule == rule && e.objects() }
}

// recordedIfAtAll is for a rule that may have audited the request or let an old violation pass.
func (h *hearing) recordedIfAtAll(ctx context.Context, in inbox, p *source.Node, rule string) (bool, error) {
	err := h.awaitIdle(ctx)
	return in.find(recordOf(p, rule)) != nil, err
}

// readMutateRules finds the rules that changed the object, or could not.
func (h *hearing) readMutateRules(ctx context.Context, p *source.Node, request *admissionv1.AdmissionRequest) error {
	tracer := tracerName(policy.Key(p)) + mutatingSuffix
	traced, err := h.tap.rehearse(ctx, tracerPath("/mutate", policy.Namespace(p), tracer), request)
	if err != nil {
		return err
	}
	refused := slices.ContainsFunc(h.calls, func(c call) bool { return strings.HasPrefix(c.refusal(), "mutation policy "+p.Ref().Name+" error") })
	for name, message := range warningsOf(traced, tracer) {
		result := broken
		if strings.HasPrefix(message, "mutated ") || message == "" {
			result = passed
		}
		if rule, ok := policy.FindRule(p, name); ok {
			h.Results = append(h.Results, ruleResult(rule, effect(result, refused, false, false), message))
		}
	}
	return nil
}

// readImageRules has only the policy's own words, since Kyverno verifies no image for a policy that is called by name.
func (h *hearing) readImageRules(p *source.Node, s said) {
	all := maps.Clone(s.warnings)
	maps.Copy(all, s.refusals)
	for name, message := range all {
		_, refused := s.refusals[name]
		if rule, ok := policy.FindRule(p, name); ok && rule.VerifiesImages() && !strings.HasPrefix(message, "skipping image reference") {
			h.Results = append(h.Results, ruleResult(rule, effect(outcomeOf(message), refused, true, false), message))
		}
	}
}
