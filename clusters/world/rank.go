package world

import (
	"github.com/proof-of-teeth/teeth/internal/source"
)

// API groups that more than one package names.
const (
	AdmissionGroup = "admissionregistration.k8s.io"
	CRDGroup       = "apiextensions.k8s.io"
	RBACGroup      = "rbac.authorization.k8s.io"
)

// rank orders objects so that each is written after all that bears on its admission.
type rank int

const (
	definitions rank = iota
	namespaces
	defaults
	ordinary
	webhooks
	policies
	lastRank = policies
)

// ranks holds the kinds that the server watches in order to judge requests.
var ranks = map[string]rank{
	"CustomResourceDefinition":         definitions,
	"Namespace":                        namespaces,
	"ServiceAccount":                   defaults,
	"LimitRange":                       defaults,
	"PriorityClass":                    defaults,
	"RuntimeClass":                     defaults,
	"StorageClass":                     defaults,
	"IngressClass":                     defaults,
	"Role":                             defaults,
	"RoleBinding":                      defaults,
	"ClusterRole":                      defaults,
	"ClusterRoleBinding":               defaults,
	"MutatingWebhookConfiguration":     webhooks,
	"ValidatingWebhookConfiguration":   webhooks,
	"MutatingAdmissionPolicy":          policies,
	"MutatingAdmissionPolicyBinding":   policies,
	"ValidatingAdmissionPolicy":        policies,
	"ValidatingAdmissionPolicyBinding": policies,
}

func rankOf(object *source.Node) rank {
	ref := object.Ref()
	if r, ok := ranks[ref.Kind]; ok && (ref.Group == CRDGroup || builtInGroup(ref.Group)) {
		return r
	}
	return ordinary
}

// Intercepts reports whether the object is an admission policy, a binding or a webhook.
func Intercepts(object *source.Node) bool { return rankOf(object) >= webhooks }

// IsCRD reports whether the object is a CustomResourceDefinition.
func IsCRD(object *source.Node) bool { return object.Is(CRDGroup, "CustomResourceDefinition") }

// Defines reports whether crd is the definition of the object's kind.
func Defines(crd, object *source.Node) bool {
	return IsCRD(crd) && object.Is(crd.Get("spec", "group").Text(), crd.Get("spec", "names", "kind").Text())
}
