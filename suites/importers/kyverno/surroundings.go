package kyverno

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters/kyverno/policy"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/suites/importers"
)

// readSurroundings makes real objects of what the offline tester is only told.
func (t *test) readSurroundings() {
	t.values = cmp.Or(t.Node.Get("values"), t.document(t.Node.Get("variables")))
	for _, n := range t.values.Get("namespaces").Elements() {
		t.add(cases.Row("apiVersion", "v1", "kind", "Namespace", "metadata", n.Get("metadata")))
	}
	for _, n := range t.values.Get("namespaceSelector").Elements() {
		t.add(cases.Row("apiVersion", "v1", "kind", "Namespace", "metadata", cases.Row("name", n.Get("name"), "labels", n.Get("labels"))))
	}
	t.setup = append(t.setup, t.objects(t.Words("paramResources")...)...)
	for _, path := range append(t.Words("clusterResources"), t.Node.Get("context")) {
		spec := t.document(path).Get("spec")
		t.setup = append(t.setup, t.objects(spec.Get("crds").Elements()...)...)
		t.add(spec.Get("resources").Elements()...)
	}
	t.readUser(t.document(t.Node.Get("userinfo")))
}

func (t *test) add(objects ...*source.Node) {
	for _, object := range objects {
		t.setup = append(t.setup, importers.Inline(object))
	}
}

// readUser binds the user to the roles that the test only names.
func (t *test) readUser(info *source.Node) {
	if info == nil {
		return
	}
	user := cmp.Or(info.Get("userInfo", "username").Text(), "tester")
	t.as = cases.Row("user", user, "groups", importers.List(info.Get("userInfo", "groups").Elements()...))
	bind := func(kind, namespace, role string) {
		t.add(world.Object(`{apiVersion: %s/v1, kind: %sBinding, metadata: {name: "tester-%d", namespace: %q},
			roleRef: {apiGroup: %[1]s, kind: %[2]s, name: %[5]q}, subjects: [{kind: User, name: %[6]q}]}`, world.RBACGroup, kind, len(t.setup), namespace, role, user))
	}
	for _, role := range info.Get("clusterRoles").Texts() {
		bind("ClusterRole", "", role)
	}
	for _, role := range info.Get("roles").Texts() {
		if namespace, name, ok := strings.Cut(role, ":"); ok {
			bind("Role", namespace, name)
		}
	}
}

// generatorRole stands for the rights that a cluster's administrator gives Kyverno, and that the offline tester takes for granted.
var generatorRole = world.Object(`{apiVersion: %s/v1, kind: ClusterRole, metadata: {name: kyverno-generates, labels: {
	rbac.kyverno.io/aggregate-to-admission-controller: "true", rbac.kyverno.io/aggregate-to-background-controller: "true"}},
	rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]}`, world.RBACGroup)

// surroundings is the setup, with each object once.
func (t *test) surroundings() (all []importers.Object) {
	for _, resource := range t.resources {
		// The offline tester takes a namespace's labels, and the kinds of a CRD, from among the resources too.
		if resource.Is("", "Namespace") && t.inhabited(resource.Ref().Name) || world.IsCRD(resource.Node) && t.instantiated(resource.Node) {
			t.setup = append(t.setup, resource)
		}
	}
	if slices.ContainsFunc(t.policies, func(p importers.Object) bool { return policy.Generates(p.Node) || policy.MutatesExisting(p.Node) }) {
		t.add(generatorRole)
	}
	for _, object := range t.setup {
		if !slices.ContainsFunc(all, func(other importers.Object) bool { return other.Ref().Placed() == object.Ref().Placed() }) {
			all = append(all, object)
		}
	}
	return all
}

func (t *test) inhabited(namespace string) bool {
	return slices.ContainsFunc(t.resources, func(o importers.Object) bool { return o.Ref().Namespace == namespace })
}

func (t *test) instantiated(crd *source.Node) bool {
	return slices.ContainsFunc(t.resources, func(o importers.Object) bool { return world.Defines(crd, o.Node) })
}

const operationKey = "request.operation"

// faked returns the variables that the test sets by hand for one rule and one resource.
func (t *test) faked(p *source.Node, rule, resource string) (values []source.Field) {
	text := p.Get("spec").Compact()
	for _, f := range t.values.Get("globalValues").Entries() {
		if f.Key.Text() == operationKey || strings.Contains(text, strings.Split(f.Key.Text(), ".")[0]) {
			values = append(values, f)
		}
	}
	for _, entry := range t.values.Get("policies").Elements() {
		for _, list := range [][2]string{{"rules", rule}, {"resources", resource}} {
			for _, n := range entry.Get(list[0]).Elements() {
				if entry.Get("name").Text() == p.Ref().Name && (list[1] == "" || n.Get("name").Text() == list[1]) {
					values = slices.Concat(values, n.Get("values").Entries(), n.Get("foreachValues").Entries())
				}
			}
		}
	}
	return values
}

// unreal says why no server could give the policy what the test does, if none could.
func (t *test) unreal(p *source.Node, faked []source.Field, object *source.Node) string {
	var keys []string
	for _, f := range faked {
		truth := map[string]string{"request.namespace": object.Ref().Placed().Namespace, "request.name": object.Ref().Name}[f.Key.Text()]
		if f.Key.Text() != operationKey && (truth == "" || truth != f.Value.Text()) {
			keys = append(keys, f.Key.Text())
		}
	}
	uses := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(p.Get("spec").Compact(), word) })
	}
	switch {
	case len(keys) > 0:
		return fmt.Sprintf("the test sets %s by hand, and on a server Kyverno works that out itself; put what it reads in `setup`", strings.Join(keys, ", "))
	case t.Has("apiCallResponses") && uses(`"apiCall"`, "http."):
		return "the test makes up the answers to the policy's calls, and on a server Kyverno makes the calls"
	case t.Has("globalContextEntries") && uses(`"globalReference"`, "globalContext."):
		return "the test makes up a global context entry, and on a server Kyverno fills it itself; put the GlobalContextEntry in `setup`"
	}
	return ""
}
