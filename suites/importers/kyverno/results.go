package kyverno

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters/kyverno/policy"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/suites/importers"
)

var resultKeys = []string{"policy", "rule", "result", "status", "kind", "namespace", "operation", "resource", "resources", "resourceSpecs",
	"patchedResource", "patchedResources", "generatedResource", "generatedResources", "cloneSourceResource", "failOnMissingResources"}

// outcome is what a test expects of a rule.
type outcome string

const (
	pass    outcome = "pass"
	fail    outcome = "fail"
	warn    outcome = "warn"
	skip    outcome = "skip"
	failure outcome = "error"
)

// expectation is one entry of `results`.
type expectation struct {
	*test
	entry   source.Reader
	outcome outcome
	// policy is nil if the test has none of that name, and rule is empty for a policy that has no rules or is meant whole.
	policy *source.Node
	rule   policy.Rule
}

// result returns a case for each resource of an entry.
func (t *test) result(n *source.Node) (all []importers.Case) {
	keys := slices.Clone(resultKeys)
	for _, f := range n.Entries() {
		// The policy itself says its kind. The tester reads these keys in any case of letters.
		if key := strings.ToLower(f.Key.Text()); strings.HasPrefix(key, "is") && strings.HasSuffix(key, "policy") {
			keys = append(keys, f.Key.Text())
		}
	}
	r := t.Enter(n, "an entry of `results`", keys...)
	r.Require("policy", "my-policy")
	if !r.Has("status") {
		r.Require("result", string(pass))
	}
	e := expectation{test: t, entry: r, policy: t.findPolicy(r.Text("policy"))}
	e.outcome = cmp.Or(source.Choice(r, "result", pass, fail, warn, skip, failure), source.Choice(r, "status", pass, fail, warn, skip, failure))
	e.rule, _ = policy.FindRule(e.policy, r.Text("rule"))
	if r.Err() != nil {
		return nil
	}
	who := cmp.Or(r.Text("rule"), r.Text("policy"))
	for _, s := range e.subjects() {
		c := importers.Case{Name: fmt.Sprintf("%s: %s is a %s", who, s.name, e.outcome), At: s.at}
		if c.Skip = e.impossible(s); c.Skip == "" {
			c.Row, c.Skip = e.row(s.Object)
		}
		all = append(all, c)
	}
	return all
}

// subject is a resource that an entry names. It has no object if the test has none of that name.
type subject struct {
	importers.Object
	name        string
	at          *source.Node
	subresource string
}

func (e expectation) subjects() (all []subject) {
	find := func(at *source.Node, kind, namespace, name string) {
		named := slices.DeleteFunc(slices.Clone(e.resources), func(o importers.Object) bool {
			ref := o.Ref().Placed()
			return name != "" && ref.Name != name || namespace != "" && ref.Namespace != namespace
		})
		// The tester goes by the name alone.
		if same := slices.DeleteFunc(slices.Clone(named), func(o importers.Object) bool { return !strings.HasSuffix("/"+kind, "/"+o.Ref().Kind) }); len(same) > 0 {
			named = same
		}
		if len(named) == 0 {
			named = []importers.Object{{}}
		}
		for i, o := range named {
			// Of two resources with one name, it keeps the first.
			if !slices.ContainsFunc(named[:i], func(other importers.Object) bool { return other.Ref().Placed() == o.Ref().Placed() }) {
				label := cmp.Or(o.Ref().Kind, kind) + " " + cmp.Or(o.Ref().Name, name)
				all = append(all, subject{Object: o, name: strings.TrimSpace(label), at: at, subresource: at.Get("subresource").Text()})
			}
		}
	}
	r := e.entry
	for _, n := range slices.Concat(r.Words("resources"), r.Words("resource")) {
		parts := append([]string{r.Text("namespace")}, strings.Split(n.Text(), "/")...)
		find(n, r.Text("kind"), parts[len(parts)-2], parts[len(parts)-1])
	}
	for _, n := range r.List("resourceSpecs") {
		find(n, n.Get("kind").Text(), n.Get("namespace").Text(), n.Get("name").Text())
	}
	if len(all) == 0 {
		find(r.Node, r.Text("kind"), "", "")
	}
	return all
}

// impossible says why no server can be asked, if none can.
func (e expectation) impossible(s subject) string {
	const unjudged = "; the offline tester may pass such a result without judging it"
	switch family := policy.FamilyOf(e.policy); {
	case e.policy == nil:
		return fmt.Sprintf("the test has no policy named %q", e.entry.Text("policy"))
	case family == policy.Classic && e.entry.Has("rule") && e.rule.Node == nil:
		return fmt.Sprintf("%s has no rule named %q%s", e.policy.Ref(), e.entry.Text("rule"), unjudged)
	case family == "" && e.policy.Ref().Group != world.AdmissionGroup:
		return fmt.Sprintf("%s acts on a schedule, and no controller that does runs here", e.policy.Ref())
	case !slices.Contains([]string{"", "Kubernetes"}, e.policy.Get("spec", "evaluation", "mode").Text()):
		return "the policy is about a payload that is no Kubernetes object, and so never comes to an API server"
	case e.rule.Get("mutate", "targets") != nil, e.rule.Node == nil && policy.MutatesExisting(e.policy):
		return "the rule changes objects that exist already, which teeth does not judge"
	case s.Node == nil:
		return fmt.Sprintf("the test's resources have no %s%s", s.name, unjudged)
	case s.subresource != "" || len(e.values.Get("subresources").Elements()) > 0:
		return "the test makes up a request to a subresource; write an `update` case with `subresource`"
	}
	return e.unreal(e.policy, e.faked(e.policy, e.rule.Name, s.Ref().Name), s.Node)
}

func (e expectation) row(object importers.Object) (row *source.Node, skipped string) {
	operation := e.entry.Text("operation")
	for _, f := range e.faked(e.policy, e.rule.Name, object.Ref().Name) {
		if f.Key.Text() == operationKey && !e.entry.Has("operation") {
			operation = f.Value.Text()
		}
	}
	verb, known := map[string]string{"": "create", "CREATE": "create", "UPDATE": "update", "DELETE": "delete"}[operation]
	if !known {
		return nil, fmt.Sprintf("the test makes up the operation %s, which no request for an object has", operation)
	}
	var expected []any
	if e.rule.Generates() || e.rule.Node == nil && policy.Generates(e.policy) {
		expected, skipped = e.generation(verb, object)
	} else {
		expected, skipped = e.verdict(verb, object)
	}
	by := strings.TrimSuffix(e.policy.Ref().Name+"/"+e.rule.Name, "/")
	given := importers.List(e.entry.Words("cloneSourceResource")...)
	return cases.Row(slices.Concat([]any{verb, object.Entry, "as", e.as, "given", given}, expected, []any{"by", by})...), skipped
}

func (e expectation) verdict(verb string, object importers.Object) (pairs []any, skipped string) {
	family := policy.FamilyOf(e.policy)
	mutates := e.rule.Mutates() || family == policy.Mutating || e.policy.Ref().Kind == "MutatingAdmissionPolicy"
	// Of these the engine says when they object, and not whether they applied.
	untold := family == "" || family == policy.ImageValidating || e.rule.VerifiesImages() || verb == "delete"
	verdict := map[outcome]proof.Verdict{pass: proof.Satisfied, skip: proof.Exempt, fail: proof.Violated, warn: proof.Violated, failure: proof.Errored}[e.outcome]
	switch {
	case mutates && e.outcome == fail:
		return nil, "the test expects the result to differ from its patched resource, which says nothing of what it is"
	case e.outcome == failure && (e.rule.Validates() && e.rule.Action() != policy.Enforce || policy.FailsOpen(e.policy) ||
		family == policy.Validating && !slices.Contains(policy.Actions(e.policy), "Deny")):
		return nil, "the test expects an error that lets the request pass, and teeth has no verdict for that"
	case untold && (e.outcome == pass || e.outcome == skip):
		verdict = proof.Spared
	}
	pairs = []any{"expect", string(verdict)}
	if e.outcome != pass || verb == "delete" {
		return pairs, ""
	}
	patched := e.objects(slices.Concat(e.entry.Words("patchedResources"), e.entry.Words("patchedResource"))...)
	i := slices.IndexFunc(patched, func(p importers.Object) bool { return p.Ref().Placed() == object.Ref().Placed() })
	switch {
	case i >= 0:
		has, lacks := changes(object.Node, patched[i].Node)
		pairs = append(pairs, "has", has, "lacks", lacks)
	case len(patched) > 0:
		return nil, fmt.Sprintf("the test's patched resources have no %s", object.Ref())
	}
	return pairs, ""
}

func (e expectation) generation(verb string, trigger importers.Object) (pairs []any, skipped string) {
	made := importers.Entries(e.objects(slices.Concat(e.entry.Words("generatedResource"), e.entry.Words("generatedResources"))...)...)
	var kind *source.Node
	if g := e.rule.Get("generate"); g.Get("apiVersion") != nil && g.Get("kind") != nil {
		kind = cases.Row("apiVersion", g.Get("apiVersion"), "kind", g.Get("kind"))
	}
	pairs = []any{"expect", string(proof.Spared)}
	switch {
	case verb == "delete":
		return nil, "teeth does not judge what is generated when an object is deleted"
	case verb == "create" && slices.ContainsFunc(e.surroundings(), func(o importers.Object) bool { return o.Ref() == trigger.Ref() }):
		return nil, fmt.Sprintf("%s must exist for the test's other resources, so it cannot be created", trigger.Ref())
	case e.outcome == pass && len(made) > 0:
		return append(pairs, "generates", importers.List(made...)), ""
	case e.outcome == pass && kind != nil:
		return append(pairs, "generates", kind), ""
	case e.outcome == skip && kind != nil:
		return append(pairs, "withholds", kind), ""
	case e.outcome == skip && len(e.policies) == 1:
		return append(pairs, "generates", []any{}), ""
	}
	return nil, "the test does not say what must, or must not, be generated"
}
