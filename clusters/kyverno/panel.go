package kyverno

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/kyverno/policy"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// panel is the tracers of many variants. Classic policies with the same matches
// get the same copies for Pod controllers, so they share one tracer, which has each rule once.
type panel struct {
	seats map[*source.Node]seat
	// frames holds, for each tracer, the first policy that it stands for, and rules its rules by name.
	frames map[string]*source.Node
	rules  map[string]map[string]*source.Node
}

// seat is where a policy is in a panel.
type seat struct {
	tracer string
	// match identifies all that decides which requests the policy is asked about.
	match string
	// rules holds the name that each of its rules has in the tracer.
	rules []string
}

func newPanel() *panel {
	return &panel{seats: map[*source.Node]seat{}, frames: map[string]*source.Node{}, rules: map[string]map[string]*source.Node{}}
}

func (p *panel) add(object *source.Node) {
	if _, seated := p.seats[object]; seated {
		return
	}
	spec, place := object.Get("spec"), object.Ref().Kind+policy.Namespace(object)
	if policy.FamilyOf(object) == policy.Validating {
		s := seat{tracer: ownPrefix + digest(place, spec.Without(source.Keys("validationActions")).Compact())}
		s.match = digest(place, spec.Get("matchConstraints").Compact(), spec.Get("matchConditions").Compact(), spec.Get("autogen").Compact())
		p.seats[object], p.frames[s.tracer] = s, object
		return
	}
	var matches []string
	for _, rule := range policy.Rules(object) {
		matches = append(matches, rule.Get("match").Compact()+rule.Get("exclude").Compact())
	}
	slices.Sort(matches)
	s := seat{match: digest(append(slices.Compact(matches), place, object.Get("metadata", "annotations", autogenAnnotation).Compact())...)}
	if s.tracer = ownPrefix + s.match; len(matches) > 0 && p.frames[s.tracer] == nil {
		p.frames[s.tracer], p.rules[s.tracer] = object, map[string]*source.Node{}
	}
	for _, rule := range policy.Rules(object) {
		name := "r" + digest(unarmed(rule.Node).Compact())
		s.rules, p.rules[s.tracer][name] = append(s.rules, name), with(rule.Node, map[string]any{"name": name})
	}
	p.seats[object] = s
}

func (p *panel) tracers() (all []*source.Node) {
	for name, frame := range p.frames {
		if policy.FamilyOf(frame) == policy.Validating {
			all = append(all, celTracer(frame, name))
		} else {
			all = append(all, classicTracer(frame, name, append(slices.Collect(maps.Values(p.rules[name])), witnessRule), false))
		}
	}
	return all
}

// opinion is what a panel made of one request.
type opinion struct {
	request *admissionv1.AdmissionRequest
	// entries is keyed by tracer, and so is before, which is about the object that an update replaces.
	entries, before map[string][]entry
}

func (k *running) consult(ctx context.Context, p *panel, request *admissionv1.AdmissionRequest) (opinion, error) {
	o := opinion{request, map[string][]entry{}, map[string][]entry{}}
	ask := func(name string, request *admissionv1.AdmissionRequest) ([]entry, error) {
		t, in, err := k.traceClassic(ctx, policy.Namespace(p.frames[name]), name, request)
		in.close()
		return t.entries, err
	}
	routes := map[string][]string{}
	for name, frame := range p.frames {
		if policy.FamilyOf(frame) == policy.Validating {
			routes[routeOf(frame)] = append(routes[routeOf(frame)], name)
			continue
		}
		var err error
		if o.entries[name], err = ask(name, request); err == nil && request.Operation == admissionv1.Update {
			earlier := *request
			earlier.Operation, earlier.Object, earlier.OldObject = admissionv1.Create, request.OldObject, runtime.RawExtension{}
			o.before[name], err = ask(name, &earlier)
		}
		if err != nil {
			return o, err
		}
	}
	for route, names := range routes {
		// Their warnings tell a failure from an error, and to a mutant a pass is the same as a miss.
		c, err := k.tap.rehearse(ctx, route+"/"+path.Join(names...), request)
		if err != nil {
			return o, err
		}
		if !c.response.Allowed {
			return o, fmt.Errorf("the tracer of a policy refuses: %s", c.refusal())
		}
		for _, e := range celWarnings(c) {
			o.entries[e.Policy] = append(o.entries[e.Policy], e)
		}
	}
	return o, nil
}

// of says what the policy itself would have done, if that is sure.
func (o opinion) of(p *source.Node, s seat) (results []engine.Result, sure bool) {
	for _, e := range o.entries[s.tracer] {
		recorded := reportable(o.request)
		if policy.FamilyOf(p) == policy.Validating {
			// The API server evaluates match conditions too, and fails in its own way.
			if e.Result == broken && p.Get("spec", "matchConditions") != nil && !strings.HasPrefix(e.Message, "error: ") {
				return nil, false
			}
			actions := policy.Actions(p)
			results = append(results, celResult(p, e, effect(e.Result, slices.Contains(actions, "Deny"), slices.Contains(actions, "Warn"), recorded)))
			continue
		}
		for i, rule := range policy.Rules(p) {
			if !strings.HasSuffix(e.Rule, s.rules[i]) {
				continue
			}
			enforced := rule.Action() == policy.Enforce
			// Kyverno may let a violation pass that the object had before.
			if enforced && e.objects() && slices.ContainsFunc(o.before[s.tracer], func(old entry) bool { return old.Rule == e.Rule && quiet[old.Result] == "" }) {
				return nil, false
			}
			how := effect(e.Result, enforced, p.Get("spec", "emitWarning").Value() == true, recorded)
			if how == proof.FailsClosed && policy.FailsOpen(p) {
				how = proof.FailsOpen
			}
			results = append(results, ruleResult(rule, how, strings.ReplaceAll(e.Message, s.rules[i], rule.Name)))
		}
	}
	return results, true
}
