package admission

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

const celRules = "x-kubernetes-validations"

var (
	ruleError = regexp.MustCompile(`evaluating rule: |rule compile|cost budget|no further validation rules will be run|call arguments did not match`)
	fieldStep = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)
)

// keywords tell from the server's words which part of a schema refused.
var keywords = []struct{ words, keyword string }{
	{"Unsupported value", "enum"}, {"should match", "pattern"}, {"Too long", "maxLength"}, {"chars long", "minLength"},
	{"Too many", "maxItems"}, {"Too many", "maxProperties"}, {"at least", "minItems"}, {"at least", "minProperties"},
	{"should be less than", "maximum"}, {"should be greater than", "minimum"}, {"Duplicate value", "x-kubernetes-list-type"},
	{"must be of type", "format"}, {"must be of type", "type"},
}

// schemaFindings traces a refusal to the schema and CEL rules of a CRD under
// test. An unknown field or bad metadata is not the CRD's doing: it is the
// likeliest slip in a fixture, and leaves the request invalid.
func (t *trial) schemaFindings(r *request, answer response) (findings []proof.Finding) {
	i := slices.IndexFunc(t.variant.Policies, func(p *source.Node) bool { return world.Defines(p, r.object) })
	if i < 0 || answer.code != http.StatusUnprocessableEntity || webhookRefusal.MatchString(answer.status.Message) {
		return nil
	}
	crd := t.variant.Policies[i]
	version := slices.IndexFunc(crd.Get("spec", "versions").Elements(), func(v *source.Node) bool { return v.Get("name").Text() == r.resource.Version })
	for _, cause := range answer.causes() {
		if strings.Contains(cause.Message, "some validation rules were not checked") {
			continue
		}
		path := blame(crd, schemasAlong(crd, schemaPath(version), cause.Field), cause)
		if path == nil {
			return nil
		}
		effect := proof.Denies
		if ruleError.MatchString(cause.Message) {
			effect = proof.FailsClosed
		}
		findings = append(findings, t.finding(effect, crd, path, causeText(cause)))
	}
	return findings
}

func schemaPath(version int) source.Path {
	return source.Keys("spec", "versions").Index(version).Key("schema", "openAPIV3Schema")
}

// schemasAlong returns the schemas from the field's own up to the root's.
func schemasAlong(crd *source.Node, at source.Path, field string) []source.Path {
	along := []source.Path{at}
	for _, step := range fieldStep.FindAllString(field, -1) {
		below := []source.Path{at.Key("properties", step), at.Key("items"), at.Key("additionalProperties")}
		i := slices.IndexFunc(below, func(p source.Path) bool { return crd.At(p) != nil })
		if i < 0 {
			break
		}
		at = below[i]
		along = append(along, at)
	}
	slices.Reverse(along)
	return along
}

// blame returns the rule or keyword behind a cause, or nil if the API's own validation is.
func blame(crd *source.Node, along []source.Path, cause metav1.StatusCause) source.Path {
	// computed holds the rules whose message cannot be known from their text.
	var computed []source.Path
	for _, at := range along {
		for i, rule := range crd.At(at).Get(celRules).Elements() {
			if strings.HasSuffix(cause.Message, ": "+strings.TrimSpace(cmp.Or(rule.Get("message").Text(), rule.Get("rule").Text()))) {
				return at.Key(celRules).Index(i)
			}
			if rule.Get("messageExpression") != nil {
				computed = append(computed, at.Key(celRules).Index(i))
			}
		}
	}
	for _, k := range keywords {
		if strings.Contains(cause.Message, k.words) && crd.At(along[0]).Get(k.keyword) != nil {
			return along[0].Key(k.keyword)
		}
	}
	switch {
	case cause.Type == "", strings.HasPrefix(cause.Field, "metadata"), strings.HasPrefix(cause.Field, "."):
		return nil
	case cause.Message == "Required value" && len(along) > 1 && crd.At(along[1]).Get("required") != nil:
		return along[1].Key("required")
	case len(computed) == 1:
		return computed[0]
	}
	return along[0]
}
