package admission

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// miss says which part of the match at path leaves the request out, if one does.
func (t *trial) miss(object *source.Node, at source.Path, r *request) []proof.Note {
	match := object.At(at)
	say := func(path source.Path, format string, args ...any) []proof.Note {
		return []proof.Note{note(object, path, "%s does not match: %s", object.Ref(), fmt.Sprintf(format, args...))}
	}
	if r.verb == get {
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

	namespace := t.named("Namespace", r.resource.Namespace(r.object))
	if r.object.Is("", "Namespace") {
		namespace = r.object
	}
	own := labels.Merge(labelsOf(namespace), labels.Set{"kubernetes.io/metadata.name": namespace.Ref().Name})
	if selector, ok := selects(match.Get("namespaceSelector"), own); namespace != nil && !ok {
		return say(at.Key("namespaceSelector"), "its namespaceSelector wants %s, which namespace %q does not meet", selector, namespace.Ref().Name)
	}
	sets := []labels.Set{labelsOf(r.body), labelsOf(r.object)}
	if r.subresource == scale {
		sets = []labels.Set{nil} // a Scale has none of its workload's labels
	}
	if selector, ok := selects(match.Get("objectSelector"), sets...); !ok {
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
func (r *request) gaps(rule *source.Node) []string {
	var gaps []string
	check := func(key, value string, wildcards ...string) {
		listed := rule.Get(key).Texts()
		if !slices.ContainsFunc(append(wildcards, value), func(v string) bool { return slices.Contains(listed, v) }) {
			gaps = append(gaps, fmt.Sprintf("its %s are %s, not %q", key, rule.Get(key).Compact(), value))
		}
	}
	check("apiGroups", r.resource.Group, "*")
	check("apiVersions", r.resource.Version, "*")
	check("operations", strings.ToUpper(string(r.verb)), "*")
	if name := r.resource.Resource; r.subresource == "" {
		check("resources", name, "*", "*/*", name+"/*")
	} else {
		check("resources", name+"/"+r.subresource, "*/*", name+"/*", "*/"+r.subresource)
	}
	if len(rule.Get("resourceNames").Elements()) > 0 {
		check("resourceNames", r.object.Ref().Name)
	}
	if scope := rule.Get("scope").Text(); scope == "Cluster" && r.resource.Namespaced || scope == "Namespaced" && !r.resource.Namespaced {
		gaps = append(gaps, "its scope is "+scope)
	}
	return gaps
}

func labelsOf(object *source.Node) labels.Set { return object.Get("metadata", "labels").Strings() }

// selects reports whether the selector takes any of the sets.
func selects(written *source.Node, sets ...labels.Set) (labels.Selector, bool) {
	var decoded metav1.LabelSelector
	if written.Decode(&decoded) != nil {
		return nil, true
	}
	selector, err := metav1.LabelSelectorAsSelector(&decoded)
	return selector, err != nil || slices.ContainsFunc(sets, func(set labels.Set) bool { return selector.Matches(set) })
}
