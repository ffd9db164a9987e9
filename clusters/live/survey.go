package live

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

func admissionKinds(names ...string) (kinds []schema.GroupKind) {
	for _, name := range names {
		kinds = append(kinds, schema.GroupKind{Group: world.AdmissionGroup, Kind: name})
	}
	return kinds
}

// The kinds that a survey reads.
var (
	PolicyKinds   = admissionKinds("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding")
	NamespaceKind = schema.GroupKind{Kind: "Namespace"}
	surveyed      = slices.Concat(PolicyKinds, admissionKinds("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"), []schema.GroupKind{NamespaceKind})
)

// ListAll is List for several kinds.
func (c *Cluster) ListAll(ctx context.Context, namespace string, kinds ...schema.GroupKind) (all []*source.Node, _ error) {
	for _, kind := range kinds {
		objects, err := c.List(ctx, kind, namespace, "")
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

// SurveyIntent is what Survey needs.
func (c *Cluster) SurveyIntent() (intent Intent) {
	intent.Lists(c, "", surveyed...)
	return intent
}

// Survey finds the policies that cannot bite, and where they do not reach.
func (c *Cluster) Survey(ctx context.Context) (concerns []proof.Concern, _ error) {
	all, err := c.ListAll(ctx, "", surveyed...)
	if err != nil {
		return nil, err
	}
	for _, object := range all {
		ref := object.Ref()
		add := func(topic proof.Topic, format string, args ...any) {
			concerns = append(concerns, proof.Concern{Topic: topic, Subject: ref.String(), Text: fmt.Sprintf(format, args...)})
		}
		for _, hook := range object.Get("webhooks").Elements() {
			if hook.Get("failurePolicy").Text() == "Ignore" {
				add(proof.FailOpen, "while the webhook %s is down, everything is admitted", hook.Get("name").Text())
			}
		}
		if object.Get("spec", "failurePolicy").Text() == "Ignore" {
			add(proof.FailOpen, "what it fails to evaluate is admitted")
		}
		if strings.HasSuffix(ref.Kind, "Policy") && !slices.ContainsFunc(all, func(other *source.Node) bool { return Binds(other, object) }) {
			add(proof.Dangling, "no binding names it, so it does nothing")
		}
		if !strings.HasSuffix(ref.Kind, "Binding") {
			continue
		}
		if i := slices.IndexFunc(all, func(other *source.Node) bool { return Binds(object, other) }); i < 0 {
			add(proof.Dangling, "it names the policy %q, which does not exist", object.Get("spec", "policyName").Text())
		} else if names := unselected(all, object.Get("spec", "matchResources"), all[i].Get("spec", "matchConstraints")); len(names) > 0 {
			add(proof.Unselected, "it leaves out the namespaces %s", strings.Join(names, ", "))
		}
	}
	return concerns, nil
}

// Binds reports whether an object is a binding of the policy.
func Binds(binding, policy *source.Node) bool {
	return binding.Ref().Kind == policy.Ref().Kind+"Binding" && binding.Get("spec", "policyName").Text() == policy.Ref().Name
}

func unselected(all []*source.Node, matches ...*source.Node) (names []string) {
	for _, namespace := range all {
		if namespace.Is("", "Namespace") && slices.ContainsFunc(matches, func(match *source.Node) bool {
			return match.Get("namespaceSelector") != nil && !Selects(match.Get("namespaceSelector"), namespace.Get("metadata", "labels").Strings())
		}) {
			names = append(names, namespace.Ref().Name)
		}
	}
	return names
}

// Selects reports whether a label selector that the server has accepted meets the labels. One that is absent meets none.
func Selects(selector *source.Node, set labels.Set) bool {
	var written metav1.LabelSelector
	if selector.IsNull() || selector.Decode(&written) != nil {
		return false
	}
	parsed, err := metav1.LabelSelectorAsSelector(&written)
	return err == nil && parsed.Matches(set)
}

// Copied is an object as a twin gets it: with its name, its labels and its content, and nothing of its history.
func Copied(object *source.Node) *source.Node {
	copied := &source.Node{Shape: source.Map}
	for _, at := range []source.Path{source.Keys("apiVersion"), source.Keys("kind"), source.Keys("metadata", "name"), source.Keys("metadata", "namespace"), source.Keys("metadata", "labels")} {
		if object.At(at) != nil {
			copied, _ = copied.Set(at, object.At(at))
		}
	}
	// A CRD in one of Kubernetes' own groups is refused without it.
	if approval := source.Keys("metadata", "annotations", "api-approved.kubernetes.io"); object.At(approval) != nil {
		copied, _ = copied.Set(approval, object.At(approval))
	}
	content := object.Without(source.Keys("apiVersion"), source.Keys("kind"), source.Keys("metadata"), source.Keys("status"))
	if world.IsCRD(object) {
		content = content.Without(source.Keys("spec", "conversion")) // its webhook is on the cluster
	}
	if !object.Is("", "Namespace") {
		copied.Fields = append(slices.Clip(copied.Fields), content.Fields...)
	}
	return copied
}
