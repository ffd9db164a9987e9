package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Miss says which part of the match at path leaves the request out, if one
// does. The match is written as a ValidatingAdmissionPolicy's.
func (r Request) Miss(object *source.Node, at source.Path) []proof.Note {
	match := object.At(at)
	say := func(path source.Path, format string, args ...any) []proof.Note {
		return []proof.Note{proof.Remark(object, path, "%s does not match: %s", object.Ref(), fmt.Sprintf(format, args...))}
	}
	if r.Operation == "GET" {
		return say(at, "admission never sees a get")
	}

	var nearest []string
	var nearestAt source.Path
	for i, rule := range match.Get("resourceRules").Elements() {
		if gaps := r.gaps(rule); nearestAt == nil || weight(gaps) < weight(nearest) {
			nearest, nearestAt = gaps, at.Key("resourceRules").Index(i)
		}
	}
	if len(nearest) > 0 {
		return say(nearestAt, "%s", strings.Join(nearest, ", and "))
	}
	for i, rule := range match.Get("excludeResourceRules").Elements() {
		if len(r.gaps(rule)) == 0 {
			return say(at.Key("excludeResourceRules").Index(i), "excludeResourceRules leaves the request out")
		}
	}

	namespace := r.Namespace
	if r.Object.Is("", "Namespace") {
		namespace = r.Object
	}
	own := labels.Merge(labelsOf(namespace), labels.Set{"kubernetes.io/metadata.name": namespace.Ref().Name})
	if selector, ok := Selects(match.Get("namespaceSelector"), own); namespace != nil && !ok {
		return say(at.Key("namespaceSelector"), "its namespaceSelector wants %s, which namespace %q does not meet", selector, namespace.Ref().Name)
	}
	sets := []labels.Set{labelsOf(r.Body), labelsOf(r.Object)}
	if r.Subresource == "scale" {
		sets = []labels.Set{nil} // a Scale has none of its workload's labels
	}
	if selector, ok := Selects(match.Get("objectSelector"), sets...); !ok {
		return say(at.Key("objectSelector"), "its objectSelector wants %s, which the object's labels do not meet", selector)
	}
	return nil
}

// weight ranks a rule for the wrong resource as further off than any for the right one.
func weight(gaps []string) int {
	if slices.ContainsFunc(gaps, func(gap string) bool { return strings.HasPrefix(gap, "its resources") }) {
		return len(gaps) + 10
	}
	return len(gaps)
}

// gaps lists the ways in which one resource rule misses the request.
func (r Request) gaps(rule *source.Node) []string {
	var gaps []string
	check := func(key, value string, wildcards ...string) {
		listed := rule.Get(key).Texts()
		if !slices.ContainsFunc(append(wildcards, value), func(v string) bool { return slices.Contains(listed, v) }) {
			gaps = append(gaps, fmt.Sprintf("its %s are %s, not %q", key, rule.Get(key).Compact(), value))
		}
	}
	check("apiGroups", r.Resource.Group, "*")
	check("apiVersions", r.Resource.Version, "*")
	check("operations", cmp.Or(r.Operation, "CREATE"), "*")
	if name := r.Resource.Resource; r.Subresource == "" {
		check("resources", name, "*", "*/*", name+"/*")
	} else {
		check("resources", name+"/"+r.Subresource, "*/*", name+"/*", "*/"+r.Subresource)
	}
	if len(rule.Get("resourceNames").Elements()) > 0 {
		check("resourceNames", r.Object.Ref().Name)
	}
	if scope := rule.Get("scope").Text(); scope == "Cluster" && r.Resource.Namespaced || scope == "Namespaced" && !r.Resource.Namespaced {
		gaps = append(gaps, "its scope is "+scope)
	}
	return gaps
}

func labelsOf(object *source.Node) labels.Set { return object.Get("metadata", "labels").Strings() }

// Selects reports whether the selector takes any of the sets.
func Selects(written *source.Node, sets ...labels.Set) (labels.Selector, bool) {
	var decoded metav1.LabelSelector
	if written.Decode(&decoded) != nil {
		return nil, true
	}
	selector, err := metav1.LabelSelectorAsSelector(&decoded)
	return selector, err != nil || slices.ContainsFunc(sets, func(set labels.Set) bool { return selector.Matches(set) })
}
