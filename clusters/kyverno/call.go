package kyverno

import (
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
)

// call is one request to a webhook. It has no response if Kyverno gave none in time.
type call struct {
	path     string
	request  *admissionv1.AdmissionRequest
	response *admissionv1.AdmissionResponse
}

// to reports whether the call went to one of the webhooks under the routes.
func (c call) to(routes ...string) bool {
	for _, route := range routes {
		if strings.HasPrefix(c.path, route+"/") {
			return true
		}
	}
	return false
}

// validates reports whether the call came after mutation and after the API's own validation.
func (c call) validates() bool {
	return c.to("/validate", "/vpol", "/nvpol", "/ivpol/validate", "/nivpol/validate", "/gpol", "/ngpol")
}

// refusal is the webhook's reason, and empty if it agreed.
func (c call) refusal() string {
	if c.response.Allowed || c.response.Result == nil {
		return ""
	}
	return c.response.Result.Message
}
