package kyverno

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/kyverno/policy"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Kyverno calls a policy ready before it applies it. But it takes the changes to
// each kind in order, so a canary that is written after them shows that they are
// live: once the API server calls the canary's webhook, and it answers with its mark.

const (
	probeGroup = "kyverno.teeth.invalid"
	probeHome  = "teeth-kyverno"
	canaryName = ownPrefix + "canary"
	// probeKinds and probeRules match a probe and nothing else.
	probeKinds = "kinds: [" + probeGroup + "/v1/Probe]"
	probeRules = "matchConstraints: {resourceRules: [{apiGroups: [" + probeGroup + "], apiVersions: [v1], resources: [probes], operations: [CREATE]}]}"
)

var probeDefinition = world.Object(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: probes.%s}, spec: {
	group: %[1]s, scope: Namespaced, names: {kind: Probe, plural: probes}, versions: [{name: v1, served: true, storage: true,
	schema: {openAPIV3Schema: {type: object}}}]}}`, probeGroup)

func probeNamespace(nonce int) *source.Node {
	return world.Object(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {ground: g%d}}}`, probeHome, nonce)
}

type canaries struct {
	posted *world.Annex
	nonce  int
	// touched holds one object of each kind that was written since Kyverno was last seen to be up to date.
	touched map[source.Ref]*source.Node
}

// mark is no part of another.
func (c *canaries) mark() string { return fmt.Sprintf("mark-%d-x", c.nonce) }

func (c *canaries) touch(object *source.Node) {
	if c.touched == nil {
		c.touched = map[source.Ref]*source.Node{}
	}
	c.touched[source.Ref{Group: object.Ref().Group, Kind: object.Ref().Kind}] = object
}

// canary is objects to write, and for each sign that they are live, a call that must show it.
type canary struct {
	objects []*source.Node
	signs   []func(call) bool
}

// shows is the sign that a call under the route has an answer with the mark.
func shows(route, mark string) func(call) bool {
	return func(c call) bool {
		return strings.HasPrefix(c.path, route) && c.response != nil && strings.Contains(c.refusal()+string(c.response.Patch), mark)
	}
}

// settle returns when all that was written is in effect.
func (k *running) settle(ctx context.Context) error {
	k.nonce++
	var all []canary
	classic := !k.grounded
	for _, object := range k.touched {
		switch {
		case object.Is(policy.CELGroup, "PolicyException"):
			all = append(all, celExceptionCanary(k.mark()))
		case object.Ref().Group == policy.ClassicGroup:
			if classic = true; object.Ref().Kind == "Policy" {
				all = append(all, webhookCanary("Policy", probeHome, k.mark()))
			}
		case policy.FamilyOf(object) != "":
			all = append(all, celCanary(object, k.mark()))
		}
	}
	if classic {
		all = append(all, webhookCanary("ClusterPolicy", "", k.mark()), k.cacheCanary())
	}
	var signs []func(call) bool
	for _, c := range all {
		for _, object := range c.objects {
			if err := k.posted.Put(ctx, object); err != nil {
				return fmt.Errorf("writing a canary: %s", err.Error()) // no refusal of the suite's
			}
		}
		signs = append(signs, c.signs...)
	}
	err := world.Await(ctx, "Kyverno's policies to take effect", func() (bool, error) {
		if len(signs) == 0 {
			return true, nil
		}
		calls, err := k.tap.during(isProbe, false, func() error { return k.world.Check(ctx, k.probe()) })
		signs = slices.DeleteFunc(signs, func(sign func(call) bool) bool { return slices.ContainsFunc(calls, sign) })
		return len(signs) == 0, err
	})
	if err == nil {
		k.touched, k.grounded = nil, true
	}
	return err
}

func isProbe(request *admissionv1.AdmissionRequest) bool { return request.Kind.Group == probeGroup }

func (k *running) probe() *source.Node {
	return world.Object(`{apiVersion: %s/v1, kind: Probe, metadata: {name: %s, namespace: %s}}`, probeGroup, k.mark(), probeHome)
}

// webhookCanary has a webhook of its own in both of Kyverno's configurations, which takes only the newest probe.
func webhookCanary(kind, namespace, mark string) canary {
	own := strings.ReplaceAll("/ignore/finegrained/"+namespace+"/"+canaryName, "//", "/")
	return canary{
		objects: []*source.Node{world.Object(`{apiVersion: kyverno.io/v1, kind: %s, metadata: {name: %s, namespace: %q}, spec: {background: false,
			webhookConfiguration: {failurePolicy: Ignore, matchConditions: [{name: mark, expression: "request.name == '%s'"}]}, rules: [
			{name: v, match: {any: [{resources: {%s}}]}, validate: {failureAction: Enforce, message: %[4]s, deny: {}}},
			{name: m, match: {any: [{resources: {%[5]s}}]}, mutate: {patchStrategicMerge: {metadata: {labels: {mark: %[4]s}}}}}]}}`,
			kind, canaryName, namespace, mark, probeKinds)},
		signs: []func(call) bool{shows("/validate"+own, mark), shows("/mutate"+own, mark)},
	}
}

// cacheCanary goes through the cache that ordinary classic policies are applied from. Its
// rules also need whatever else has changed: namespaces, role bindings, exceptions, global context.
func (k *running) cacheCanary() (c canary) {
	mark := k.mark()
	rule := func(name, resources, subjects, more string) string {
		return fmt.Sprintf(`{name: %s, match: {any: [{resources: {%s, %s}, %s}]}, %s validate: {failureAction: Enforce, message: %[1]s, deny: {}}}`,
			name, probeKinds, resources, subjects, more)
	}
	var rules []string
	expect := func(name, resources, subjects, more string) {
		rules, c.signs = append(rules, rule(name+mark, resources, subjects, more)), append(c.signs, shows("/validate/ignore", name+mark+": "+name+mark))
	}
	expect("cache-", "", "", "")
	if !k.grounded {
		binding := `{apiVersion: %s/v1, kind: %s, metadata: {name: %s, namespace: %q}, roleRef: {apiGroup: %[1]s, kind: %[5]s, name: %[6]s}, subjects: [{kind: User, name: %[7]s}]}`
		c.objects = append(c.objects, probeNamespace(k.nonce),
			world.Object(binding, world.RBACGroup, "ClusterRoleBinding", canaryName, "", "ClusterRole", mark, envtest.Admin),
			world.Object(binding, world.RBACGroup, "RoleBinding", canaryName, probeHome, "Role", mark, envtest.Admin))
		expect("ground-", fmt.Sprintf("namespaceSelector: {matchLabels: {ground: g%d}}", k.nonce), fmt.Sprintf(`clusterRoles: [%s], roles: ["%s:%[1]s"]`, mark, probeHome), "")
	}
	for i, object := range k.policies.Objects() {
		if object.Is(policy.ClassicGroup, "GlobalContextEntry") {
			expect(fmt.Sprintf("entry-%d-", i), "", "", fmt.Sprintf(`context: [{name: entry, globalReference: {name: %q}}],
				preconditions: {all: [{key: "{{ type(entry) }}", operator: NotEquals, value: ""}]},`, object.Ref().Name))
		}
	}
	if slices.Contains(slices.Collect(maps.Keys(k.touched)), source.Ref{Group: policy.ClassicGroup, Kind: "PolicyException"}) {
		c.objects = append(c.objects, world.Object(`{apiVersion: kyverno.io/v2, kind: PolicyException, metadata: {name: %s, namespace: %s}, spec: {
			exceptions: [{policyName: %[1]s-cache, ruleNames: [excepted-%[3]s]}], match: {any: [{resources: {%[4]s}}]}}}`, canaryName, probeHome, mark, probeKinds))
		rules = append(rules, rule("excepted-"+mark, "", "", ""))
		c.signs = append(c.signs, func(c call) bool {
			return shows("/validate/ignore", "cache-"+mark)(c) && !strings.Contains(c.refusal(), "excepted-")
		})
	}
	c.objects = append(c.objects, world.Object(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: %s-cache},
		spec: {background: false, webhookConfiguration: {failurePolicy: Ignore}, rules: [%s]}}`, canaryName, strings.ReplaceAll(strings.Join(rules, ", "), ", }", "}")))
	return c
}

// celBodies is the least that each family needs to answer with a mark. A generating policy answers nothing.
var celBodies = map[policy.Family]string{
	policy.Validating: `failurePolicy: Ignore, validations: [{expression: "false", message: MARK}]`,
	policy.Mutating: `failurePolicy: Ignore, mutations: [{patchType: JSONPatch,
		jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/metadata/generateName', value: 'MARK'}]"}}]`,
	policy.Generating: `generate: [{expression: "true"}]`,
	policy.ImageValidating: `failurePolicy: Ignore, validationConfigurations: {mutateDigest: false}, matchImageReferences: [{glob: none}],
		attestors: [{name: none, notary: {}}], validations: [{expression: "false", message: MARK}]`,
}

// celCanary is of the same kind as the object.
func celCanary(object *source.Node, mark string) canary {
	namespace, route := "", routeOf(object)+"/"+canaryName
	if policy.Namespace(object) != "" {
		namespace = probeHome
	}
	sign := shows(route, mark)
	if policy.FamilyOf(object) == policy.Generating {
		sign = func(c call) bool { return c.path == route }
	}
	return canary{
		objects: []*source.Node{world.Object(`{apiVersion: policies.kyverno.io/v1, kind: %s, metadata: {name: %s, namespace: %q},
			spec: {%s, matchConditions: [{name: mark, expression: "request.name == '%s'"}], %s}}`,
			object.Ref().Kind, canaryName, namespace, probeRules, mark, strings.ReplaceAll(celBodies[policy.FamilyOf(object)], "MARK", mark))},
		signs: []func(call) bool{sign},
	}
}

// celExceptionCanary hands the mark to a policy through an exception.
func celExceptionCanary(mark string) canary {
	const own = ownPrefix + "excepted"
	return canary{
		objects: []*source.Node{
			world.Object(`{apiVersion: policies.kyverno.io/v1, kind: PolicyException, metadata: {name: %s, namespace: %s},
				spec: {policyRefs: [{kind: ValidatingPolicy, name: %[1]s}], allowedValues: [%[3]s]}}`, own, probeHome, mark),
			world.Object(`{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: %s}, spec: {%s, failurePolicy: Ignore,
				matchConditions: [{name: alone, expression: "true"}], validations: [{expression: "false", messageExpression: "exceptions.allowedValues.join(' ')"}]}}`,
				own, probeRules),
		},
		signs: []func(call) bool{shows("/vpol/"+own, mark)},
	}
}

// routeOf is the path under which the webhooks of a CEL policy's kind are.
func routeOf(object *source.Node) string {
	route := map[policy.Family]string{
		policy.Validating: "vpol", policy.Mutating: "mpol", policy.Generating: "gpol", policy.ImageValidating: "ivpol/validate",
	}[policy.FamilyOf(object)]
	if policy.Namespace(object) != "" {
		return "/n" + route
	}
	return "/" + route
}
