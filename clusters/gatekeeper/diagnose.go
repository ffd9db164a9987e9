package gatekeeper

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

func diagnose(policy *source.Node, request engine.Request, report engine.Report) []proof.Note {
	ref := policy.Ref()
	if ref.Group == templates && readsInventory(policy) {
		return []proof.Note{proof.Remark(policy, nil, "%s reads the inventory, which holds only the kinds that a Config or a SyncSet names", ref)}
	}
	if ref.Group != constraints && ref.Group != mutators {
		return nil
	}
	for _, result := range report.Results {
		if result.Policy == policy && (result.Effect == proof.Warns || result.Effect == proof.Records) && request.Operation != "" {
			at := source.Keys("spec", "enforcementAction")
			return []proof.Note{proof.Remark(policy, at, "%s objects, but its enforcementAction is %s", ref, policy.At(at).Text())}
		} else if result.Policy == policy {
			return nil
		}
	}
	if at, why := miss(policy, request); why != "" {
		return []proof.Note{proof.Remark(policy, at, "%s does not match: %s", ref, why)}
	}
	if ref.Group == constraints {
		return []proof.Note{proof.Remark(policy, nil, "%s seems to match the request, and its template finds no violation", ref)}
	}
	return nil
}

// miss says which part of a constraint's or a mutator's match leaves the request out, if one does.
func miss(policy *source.Node, r engine.Request) (source.Path, string) {
	at := source.Keys("spec", "match")
	match, sent, place := policy.At(at), cmp.Or(r.Body, r.Object), r.Namespace
	if r.Object.Is("", "Namespace") {
		place = sent
	}
	covers := func(list *source.Node, groupsKey string) bool {
		takes := func(listed *source.Node, value string) bool {
			return len(listed.Elements()) == 0 || matchesAny(listed.Texts(), value)
		}
		return len(list.Elements()) == 0 || slices.ContainsFunc(list.Items, func(entry *source.Node) bool {
			return takes(entry.Get(groupsKey), sent.Ref().Group) && takes(entry.Get("kinds"), sent.Ref().Kind)
		})
	}
	kind, where := fmt.Sprintf("%s in the group %q", sent.Ref().Kind, sent.Ref().Group), place.Ref().Name
	selector, selected := engine.Selects(match.Get("labelSelector"), sent.Get("metadata", "labels").Strings(), r.Object.Get("metadata", "labels").Strings())
	placeSelector, placeSelected := engine.Selects(match.Get("namespaceSelector"),
		labels.Merge(place.Get("metadata", "labels").Strings(), labels.Set{"kubernetes.io/metadata.name": where}))
	switch {
	case r.Operation == "DELETE":
		return at, "Gatekeeper's stock webhooks are not called for a delete"
	case !covers(match.Get("kinds"), "apiGroups"):
		return at.Key("kinds"), "its kinds do not include " + kind
	case !covers(policy.Get("spec", "applyTo"), "groups"):
		return source.Keys("spec", "applyTo"), "its applyTo does not include " + kind
	case place != nil && len(match.Get("namespaces").Elements()) > 0 && !matchesAny(match.Get("namespaces").Texts(), where):
		return at.Key("namespaces"), fmt.Sprintf("its namespaces are %s, and the request is in %q", match.Get("namespaces").Compact(), where)
	case place != nil && matchesAny(match.Get("excludedNamespaces").Texts(), where):
		return at.Key("excludedNamespaces"), fmt.Sprintf("it excludes the namespace %q", where)
	case !selected:
		return at.Key("labelSelector"), fmt.Sprintf("its labelSelector wants %s, which the object's labels do not meet", selector)
	case place != nil && !placeSelected:
		return at.Key("namespaceSelector"), fmt.Sprintf("its namespaceSelector wants %s, which namespace %q does not meet", placeSelector, where)
	}
	return nil, ""
}

// matchesAny takes patterns with Gatekeeper's wildcard, a * at either end.
func matchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, text) // what is no pattern matches nothing
		return matches
	})
}

func hint(m mutants.Mutant) string {
	switch m.Policy.Ref().Group {
	case mutators:
		return "no case's `has` or `lacks` depends on it"
	case templates:
		return "add a case that only this rule objects to, under a constraint of kind " + kindOf(m.Policy)
	case constraints:
		return "add a case that only this constraint objects to"
	}
	return "no case's verdict depends on it"
}

func notObserved(policies []*source.Node) (gaps []string) {
	for _, template := range in(templates, policies) {
		if celOf(template) == nil {
			continue
		}
		gaps = append(gaps, fmt.Sprintf("the CEL of %s is judged by Gatekeeper's webhook, and not as a generated ValidatingAdmissionPolicy", template.Ref()))
		if strings.TrimSpace(template.At(regoOf(template).Key("rego")).Text()) != "" {
			gaps = append(gaps, fmt.Sprintf("%s has both CEL and Rego; Gatekeeper runs the CEL, so the Rego is unproven", template.Ref()))
		}
	}
	return gaps
}
