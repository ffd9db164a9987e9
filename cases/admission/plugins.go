package admission

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// forbidden returns why an admission plugin or the authorizer refused, or nothing.
func (a response) forbidden() string {
	if a.code != http.StatusForbidden || webhookRefusal.MatchString(a.status.Message) {
		return ""
	}
	_, why, _ := strings.Cut(a.status.Message, " is forbidden: ")
	return why
}

var mutationFailure = regexp.MustCompile(`(?s)^policy ['"]([^'"]+)['"] (?:with binding '([^']+)' )?denied request: (.*)`)

// mutationFindings are all failures, since a mutating policy cannot decide to refuse.
func (t *trial) mutationFindings(_ *request, answer response) (findings []proof.Finding) {
	for _, cause := range answer.causes() {
		m := mutationFailure.FindStringSubmatch(cause.Message)
		if m == nil {
			continue
		}
		policy := t.named(mutating, m[1])
		var path source.Path
		for i, mutation := range policy.Get("spec", "mutations").Elements() {
			expression := cmp.Or(mutation.Get("applyConfiguration", "expression"), mutation.Get("jsonPatch", "expression")).Text()
			if strings.Contains(m[3], "'"+expression+"'") || len(policy.Get("spec", "mutations").Items) == 1 {
				path = source.Keys("spec", "mutations").Index(i)
			}
		}
		f := t.finding(proof.FailsClosed, policy, path, m[3])
		f.Binding = m[2]
		findings = append(findings, f)
	}
	return findings
}

var webhookRefusal = regexp.MustCompile(`(?s)^(?:admission webhook "([^"]+)" denied the request|Internal error occurred: failed calling webhook "([^"]+)"):? (.*)`)

func (t *trial) webhookFindings(_ *request, answer response) (findings []proof.Finding) {
	m := webhookRefusal.FindStringSubmatch(answer.status.Message)
	if m == nil {
		return nil
	}
	effect := proof.Denies
	if m[1] == "" {
		effect = proof.FailsClosed
	}
	for _, object := range t.installed {
		for i, hook := range object.Get("webhooks").Elements() {
			if object.Is(world.AdmissionGroup, webhookKinds...) && !ownedByEngine(object) && hook.Get("name").Text() == m[1]+m[2] {
				findings = append(findings, t.finding(effect, object, source.Keys("webhooks").Index(i), m[3]))
			}
		}
	}
	return findings
}

const podSecurityLabel = "pod-security.kubernetes.io/"

func podSecurityPath(mode string) source.Path {
	return source.Keys("metadata", "labels", podSecurityLabel+mode)
}

func (t *trial) podSecurityFindings(r *request, answer response) (findings []proof.Finding) {
	namespace := t.named("Namespace", r.resource.Namespace(r.object))
	if why := answer.forbidden(); strings.HasPrefix(why, "violates PodSecurity") {
		findings = append(findings, t.finding(proof.Denies, namespace, podSecurityPath("enforce"), why))
	}
	for _, warning := range answer.warnings {
		if strings.HasPrefix(warning, "would violate PodSecurity") {
			path := podSecurityPath("warn")
			if namespace.At(path) == nil {
				path = podSecurityPath("enforce") // which warns at its own level by default
			}
			findings = append(findings, t.finding(proof.Warns, namespace, path, warning))
		}
	}
	return findings
}

var limitBreach = regexp.MustCompile(`(?:(min|max)imum (\S+) usage|([^\s\[]+) max limit to request ratio) per (\w+) is (\S+?)(?:\.  |, )[^,\]]*`)

// limitFindings looks for the limit whose type, resource and amount the message gives, since it names no LimitRange.
func (t *trial) limitFindings(r *request, answer response) (findings []proof.Finding) {
	for _, m := range limitBreach.FindAllStringSubmatch(answer.forbidden(), -1) {
		bound, name := cmp.Or(m[1], "maxLimitRequestRatio"), m[2]+m[3]
		for _, object := range t.installed {
			if !object.Is("", "LimitRange") || object.Ref().Placed().Namespace != r.resource.Namespace(r.object) {
				continue
			}
			for i, limit := range object.Get("spec", "limits").Elements() {
				if limit.Get("type").Text() == m[4] && sameQuantity(limit.Get(bound, name).Text(), m[5]) {
					findings = append(findings, t.finding(proof.Denies, object, source.Keys("spec", "limits").Index(i).Key(bound, name), m[0]))
				}
			}
		}
	}
	return findings
}

func sameQuantity(a, b string) bool {
	x, errA := resource.ParseQuantity(a)
	y, errB := resource.ParseQuantity(b)
	return errA == nil && errB == nil && x.Cmp(y) == 0
}

// rbac stands for the policy in an RBAC denial, which is decided by the absence of a rule.
const rbac = "RBAC"

var rbacRefusal = regexp.MustCompile(`^(User ".*" cannot \w+ resource|user ".*" is attempting to grant RBAC permissions)`)

func (t *trial) rbacFindings(_ *request, answer response) []proof.Finding {
	if why := answer.forbidden(); t.judge.testsRBAC() && rbacRefusal.MatchString(why) {
		return []proof.Finding{{Effect: proof.Denies, Kind: rbac, Policy: rbac, Message: why, UnderTest: true}}
	}
	return nil
}

func (t *trial) immutableFindings(r *request, answer response) (findings []proof.Finding) {
	policy := findRef(t.variant.Policies, r.object.Ref())
	if policy == nil || !slices.Contains([]string{"ConfigMap", "Secret"}, policy.Ref().Kind) {
		return nil
	}
	for _, cause := range answer.causes() {
		if !strings.HasSuffix(cause.Message, "field is immutable when `immutable` is set") {
			return nil // invalid in some other way too
		}
		findings = append(findings, t.finding(proof.Denies, policy, source.Keys("immutable"), causeText(cause)))
	}
	return findings
}
