package kyverno

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/proof-of-teeth/teeth/clusters/kyverno/policy"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// A refusal does not tell a rule that failed from one that could not be
// evaluated, and nothing tells a rule that passed from one that never applied.
// Reports do, so each policy has a tracer: a copy that only audits. Tracers are
// in no webhook, and so change no verdict; teeth calls them by name.

const (
	autogenAnnotation = "pod-policies.kyverno.io/autogen-controllers"
	// witness objects to every request, which shows that a tracer was evaluated and that its report will come.
	witness = ownPrefix + "witness"
)

var witnessRule = world.Object(`{name: %s, match: {any: [{resources: {kinds: ["*"]}}, {resources: {kinds: ["*/*"]}}]}, validate: {deny: {}}}`, witness)

// digest is short enough for a name.
func digest(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// tracerName depends on the policy's name alone, so that exceptions can be copied before their policies exist.
func tracerName(key string) string { return ownPrefix + digest(key) }

// with is the object with values at the paths. The parents that it has must be maps.
func with(object *source.Node, values map[string]any) *source.Node {
	for dotted, value := range values {
		node, isNode := value.(*source.Node)
		if !isNode {
			node = source.FromValue(value)
		}
		if edited, err := object.Set(source.Keys(strings.Split(dotted, ".")...), node); err == nil {
			object = edited
		}
	}
	return object
}

// renamed is the object with no metadata but a new name, and its namespace.
func renamed(object *source.Node, name string) *source.Node {
	return with(object.Without(source.Keys("status")), map[string]any{
		"metadata": map[string]any{"name": name, "namespace": object.Ref().Namespace},
	})
}

// tracers returns those of the installed policies.
func (k *running) tracers(policies []*source.Node) (all []*source.Node) {
	for _, p := range policies {
		var validating, mutating []*source.Node
		for _, rule := range policy.Rules(p) {
			if rule.Validates() {
				validating = append(validating, rule.Node)
			} else if rule.Mutates() {
				mutating = append(mutating, rule.Node)
			}
		}
		name := tracerName(policy.Key(p))
		if len(validating) > 0 {
			all = append(all, classicTracer(p, name, append(validating, witnessRule), k.single[p.Ref()]))
		}
		if len(mutating) > 0 { // which says in a warning each rule that did anything
			all = append(all, with(classicTracer(p, name+mutatingSuffix, mutating, k.single[p.Ref()]), map[string]any{"spec.emitWarning": true}))
		}
		if policy.FamilyOf(p) == policy.Validating {
			all = append(all, celTracer(p, name))
		}
	}
	return all
}

const mutatingSuffix = "-m"

// classicTracer has the given rules in the frame of p. If single, Kyverno makes none for Pod controllers from them.
func classicTracer(p *source.Node, name string, rules []*source.Node, single bool) *source.Node {
	audited := &source.Node{Shape: source.List}
	for _, rule := range rules {
		audited.Items = append(audited.Items, unarmed(rule))
	}
	controllers := p.Get("metadata", "annotations", autogenAnnotation).Value()
	if single {
		controllers = "none"
	}
	values := map[string]any{"spec": map[string]any{}}
	tracer := with(renamed(p, name), values)
	values = map[string]any{
		"spec.rules": audited, "spec.admission": false, "spec.background": false, "spec.validationFailureAction": "Audit", "spec.failurePolicy": "Ignore",
	}
	if controllers != nil {
		values["metadata.annotations"] = map[string]any{autogenAnnotation: controllers}
	}
	for _, kept := range []string{"spec.applyRules", "spec.webhookConfiguration.matchConditions"} {
		if value := p.Get(strings.Split(kept, ".")...); value != nil {
			values[kept] = value
		}
	}
	return with(tracer, values)
}

// unarmed is the rule without its action, and without what would change its words in a report.
func unarmed(rule *source.Node) *source.Node {
	return rule.Without(source.Keys("validate", "failureAction"), source.Keys("validate", "failureActionOverrides"), source.Keys("reportProperties"))
}

// celTracer also warns, for the requests of which Kyverno writes no report.
func celTracer(p *source.Node, name string) *source.Node {
	return with(renamed(p, name), map[string]any{
		"spec.validationActions": []any{"Audit", "Warn"}, "spec.evaluation.admission.enabled": false, "spec.evaluation.background.enabled": false,
	}).Without(source.Keys("spec", "auditAnnotations"))
}

// tracedException is the exception again, for the tracers of the policies that it names.
func tracedException(exception *source.Node) *source.Node {
	list, key := "exceptions", "policyName"
	if exception.Ref().Group == policy.CELGroup {
		list, key = "policyRefs", "name"
	}
	targets := &source.Node{Shape: source.List}
	for _, target := range exception.Get("spec", list).Elements() {
		named := target.Get(key).Text()
		if strings.HasPrefix(target.Get("kind").Text(), "Namespaced") {
			named = exception.Ref().Placed().Namespace + "/" + named
		}
		namespace, _ := path.Split(target.Get(key).Text())
		for _, suffix := range []string{"", mutatingSuffix} {
			targets.Items = append(targets.Items, with(target, map[string]any{key: namespace + tracerName(named) + suffix}))
		}
	}
	return with(renamed(exception, tracerName(exception.Ref().Group+exception.Ref().Name)), map[string]any{"spec." + list: targets})
}

// trace is what tracers made of one request.
type trace struct {
	entries []entry
	// objectionsOnly means that Kyverno writes no report of such a request, so that a rule which passed is not among them.
	objectionsOnly bool
}

// ownWords are Kyverno's for a rule that it could not evaluate. They decide only where there is no report.
var ownWords = regexp.MustCompile(`(^|: )(failed to (load|evaluate|check|substitute|instantiate|get|compile|create|deserialize|validate|process|extract|parse)|` +
	`variable substitution failed|error while|execution error)|dial tcp|proxyconnect|context (deadline exceeded|canceled)`)

func outcomeOf(message string) outcome {
	if ownWords.MatchString(message) {
		return broken
	}
	return failed
}

func tracerPath(route, namespace, tracer string) string {
	return path.Join(route, "ignore/finegrained", namespace, tracer)
}

// traceClassic asks one tracer. The inbox also gets the report of the installed policies that audit, and must be closed.
func (k *running) traceClassic(ctx context.Context, namespace, tracer string, request *admissionv1.AdmissionRequest) (t trace, in inbox, err error) {
	c, in, err := k.tap.replay(ctx, tracerPath("/validate", namespace, tracer), request)
	if err != nil {
		return t, in, err
	}
	if !c.response.Allowed {
		return t, in, fmt.Errorf("the tracer of a policy refuses: %s", c.refusal())
	}
	warnings := warningsOf(c, tracer)
	if _, evaluated := warnings[witness]; !evaluated {
		return t, in, nil
	}
	if t.objectionsOnly = !reportable(request); t.objectionsOnly {
		for rule, message := range warnings {
			t.entries = append(t.entries, entry{Rule: rule, Message: message, Result: outcomeOf(message)})
		}
	} else {
		t.entries, err = in.await(ctx, func(e entry) bool { return e.Rule == witness })
	}
	t.entries = slices.DeleteFunc(slices.Clone(t.entries), func(e entry) bool { return e.Rule == witness })
	return t, in, err
}

// warningsOf maps each rule of a classic policy that warned to its words.
func warningsOf(c call, policy string) map[string]string {
	said := map[string]string{}
	for _, warning := range c.response.Warnings {
		if rest, ok := strings.CutPrefix(warning, "policy "+policy+"."); ok {
			rule, message, _ := strings.Cut(rest, ": ")
			said[rule] = message
		}
	}
	return said
}

var celWarning = regexp.MustCompile(`(?s)^Policy (\S+) (failed|error): (.*)`)

// traceCEL asks one tracer. Its report is written before the answer.
func (k *running) traceCEL(ctx context.Context, route, tracer string, request *admissionv1.AdmissionRequest) (t trace, err error) {
	c, in, err := k.tap.replay(ctx, route+"/"+tracer, request)
	defer in.close()
	if err != nil {
		return t, err
	}
	if !c.response.Allowed {
		return t, fmt.Errorf("the tracer of a policy refuses: %s", c.refusal())
	}
	t.entries, t.objectionsOnly = in.find(func(entry) bool { return true }), !reportable(request)
	if t.entries == nil {
		t.entries = celWarnings(c)
	}
	return t, nil
}

func celWarnings(c call) (entries []entry) {
	for _, warning := range c.response.Warnings {
		if m := celWarning.FindStringSubmatch(warning); m != nil {
			entries = append(entries, entry{Policy: m[1], Message: m[3], Result: map[string]outcome{"failed": failed, "error": broken}[m[2]]})
		}
	}
	return entries
}
