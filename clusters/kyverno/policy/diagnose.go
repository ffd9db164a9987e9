package policy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Diagnose says why a policy did not act on a request as a case expects. What it says of a match is its own reading.
func Diagnose(policy *source.Node, request engine.Request, report engine.Report) (notes []proof.Note) {
	if FamilyOf(policy) == "" {
		return nil
	}
	results := slices.DeleteFunc(slices.Clone(report.Results), func(r engine.Result) bool { return r.Policy != policy })
	if missed := missPolicy(policy, request); missed != nil && len(results) == 0 {
		return missed
	}
	if FamilyOf(policy) != Classic {
		for _, result := range results {
			notes = append(notes, explain(result, fmt.Sprintf("policy %q", policy.Ref().Name), source.Keys("spec", "validationActions"))...)
		}
		if len(results) > 0 {
			return notes
		}
		return missCEL(policy, request)
	}
	for _, rule := range Rules(policy) {
		i := slices.IndexFunc(results, func(r engine.Result) bool { return r.Rule == rule.Name })
		switch {
		case request.Rule != "" && request.Rule != rule.Name:
		case i >= 0:
			notes = append(notes, explain(results[i], fmt.Sprintf("rule %q", rule.Name), rule.ActionPath())...)
		default:
			notes = append(notes, rule.miss(request)...)
		}
	}
	return notes
}

func explain(r engine.Result, who string, action source.Path) []proof.Note {
	say := func(at source.Path, format string, args ...any) []proof.Note {
		return []proof.Note{proof.Remark(r.Policy, at, "%s %s", who, fmt.Sprintf(format, args...))}
	}
	switch r.Effect {
	case proof.Records:
		return say(action, "objects, but it only audits")
	case proof.Warns:
		return say(action, "objects, but it only warns")
	case proof.Audits:
		return say(action, "objects, but it only audits, and Kyverno recorded nothing: it does not for a deletion, "+
			"for a policy with reports disabled, or for a CEL policy whose webhook serves one that denies")
	case proof.FailsOpen:
		return say(r.Path, "cannot be evaluated, and lets the request pass: %s", r.Message)
	case proof.Skips:
		return say(r.Path, "matches the request, and is set aside: %s", r.Message)
	case proof.Passes:
		return say(r.Path, "matches the request, and does not object")
	default:
		return nil
	}
}

// missPolicy finds what keeps the whole policy from the request.
func missPolicy(policy *source.Node, r engine.Request) []proof.Note {
	say := func(at source.Path, format string, args ...any) []proof.Note {
		return []proof.Note{proof.Remark(policy, at, format, args...)}
	}
	where, kind := r.Resource.Namespace(r.Object), r.Object.Ref().Kind
	scanned := cmp.Or(policy.Get("spec", "background"), policy.Get("spec", "evaluation", "background", "enabled")).Value() != false
	switch home := Namespace(policy); {
	case r.Operation == "GET":
		return say(nil, "admission never sees a get")
	case home != "" && home != where:
		return say(source.Keys("metadata", "namespace"), "%s holds in namespace %q, and the request is in %q", policy.Ref(), home, where)
	case r.Operation == "" && !scanned:
		return say(source.Keys("spec", "background"), "%s is left out of background scans", policy.Ref())
	case r.Operation == "":
	case !Admits(policy):
		return say(source.Keys("spec", "admission"), "%s is left out of admission", policy.Ref())
	case slices.Contains([]string{"kube-system", "kube-public", "kube-node-lease", "kyverno"}, where):
		return say(nil, "Kyverno's stock configuration exempts namespace %q from every policy", where)
	case slices.Contains([]string{"ReplicaSet", "Node", "Event", "APIService", "Binding"}, kind):
		return say(nil, "Kyverno's stock configuration exempts each %s from every policy", kind)
	}
	return nil
}

// controllers are the kinds for which Kyverno may rewrite a rule about Pods.
var controllers = []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "CronJob"}

const notRewritten = "Kyverno made no copy of it for Pod controllers, which it does only for a policy that matches nothing but Pods"

func missCEL(policy *source.Node, r engine.Request) []proof.Note {
	at := source.Keys("spec", "matchConstraints")
	notes := r.Miss(policy, at)
	asPod := r
	asPod.Resource.Group, asPod.Resource.Version, asPod.Resource.Resource = "", "v1", "pods"
	switch {
	case notes == nil && policy.Get("spec", "matchConditions") != nil:
		return []proof.Note{proof.Remark(policy, source.Keys("spec", "matchConditions"), "one of the matchConditions of %s may be false", policy.Ref())}
	case notes != nil && slices.Contains(controllers, r.Object.Ref().Kind) && asPod.Miss(policy, at) == nil:
		notes[0].Text += "; spec.autogen may leave that controller out, or one of its matchConditions may be false"
	}
	return notes
}

// miss says which part of the rule's match leaves the request out.
func (r Rule) miss(request engine.Request) []proof.Note {
	say := func(at source.Path, why string) []proof.Note {
		return []proof.Note{proof.Remark(r.Policy, at, "rule %q does not match: %s", r.Name, why)}
	}
	var missed []proof.Note
	for _, at := range filters(r.Policy, r.Path.Key("match")) {
		if r.Policy.At(at.Key("resources")) == nil {
			continue
		}
		key, why := gap(r.Policy.At(at.Key("resources")), request)
		switch all := at[len(at)-2].Name() == "all"; {
		case why != "" && all:
			return say(at.Key("resources", key), why)
		case why != "":
			missed = append(missed, say(at.Key("resources", key), why)...)
		case !all:
			return r.excluded(say)
		}
	}
	if missed != nil {
		return missed
	}
	return r.excluded(say)
}

func (r Rule) excluded(say func(source.Path, string) []proof.Note) []proof.Note {
	switch {
	case r.Get("exclude") != nil && r.Validates():
		return say(r.Path.Key("exclude"), "its exclude block may leave the request out")
	case r.Get("preconditions") != nil && !r.Validates():
		return say(r.Path.Key("preconditions"), "its preconditions may not be met")
	}
	return nil
}

// gap names the first part of a filter's resources that the request does not meet.
func gap(resources *source.Node, r engine.Request) (key, why string) {
	ref := r.Object.Ref()
	kind := strings.TrimSuffix(ref.Kind+"/"+r.Subresource, "/")
	if kinds := resources.Get("kinds"); kinds != nil && !slices.ContainsFunc(kinds.Texts(), func(k string) bool { return namesKind(k, kind, r) }) {
		why = fmt.Sprintf("its kinds are %s, and the request is for the kind %s in %s", kinds.Compact(), kind, r.Resource.GroupVersion())
		if slices.Contains(kinds.Texts(), "Pod") && slices.Contains(controllers, kind) {
			why += "; " + notRewritten + ", and by no name, selector or annotation; or else it excludes the request"
		}
		return "kinds", why
	}
	for _, list := range [][2]string{{"operations", cmp.Or(r.Operation, "CREATE")}, {"namespaces", r.Resource.Namespace(r.Object)}, {"names", ref.Name}} {
		if listed := resources.Get(list[0]); listed != nil && !slices.ContainsFunc(listed.Texts(), func(p string) bool { return wild(p, list[1]) }) {
			return list[0], fmt.Sprintf("its %s are %s, not %q", list[0], listed.Compact(), list[1])
		}
	}
	for key, object := range map[string]*source.Node{"selector": r.Object, "namespaceSelector": r.Namespace} {
		if selector, ok := engine.Selects(resources.Get(key), object.Get("metadata", "labels").Strings()); !ok && (why == "" || key == "selector") {
			why = fmt.Sprintf("its %s wants %s, which the labels of %s do not meet", key, selector, object.Ref())
		}
	}
	return "", why
}

// namesKind reads [[GROUP/]VERSION/]KIND[/SUBRESOURCE].
func namesKind(written, kind string, r engine.Request) bool {
	return slices.ContainsFunc([]string{"", r.Resource.Version + "/", r.Resource.Group + "/" + r.Resource.Version + "/"}, func(prefix string) bool {
		return wild(written, prefix+kind)
	})
}

func wild(pattern, text string) bool {
	matches, _ := path.Match(pattern, text) // a faulty pattern matches nothing
	return matches
}
