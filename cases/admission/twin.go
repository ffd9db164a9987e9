package admission

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters/live"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

var (
	crdKind   = schema.GroupKind{Group: world.CRDGroup, Kind: "CustomResourceDefinition"}
	limitKind = schema.GroupKind{Kind: "LimitRange"}
)

// IntendsCopy is the rights that a twin takes. Those for parameters show only once the policies can be read.
func (j *judge) IntendsCopy(ctx context.Context, on live.Site) (intent live.Intent) {
	intent.Lists(on.Cluster, "", append([]schema.GroupKind{crdKind, live.NamespaceKind}, live.PolicyKinds...)...)
	for _, namespace := range on.Named() {
		intent.Lists(on.Cluster, namespace, limitKind)
	}
	policies, _ := on.ListAll(ctx, "", live.PolicyKinds...)
	for _, p := range parameterSources(policies, on.Named()) {
		intent.Lists(on.Cluster, p.namespace, p.kind)
	}
	return intent
}

// parameterSource is where a binding finds its parameters.
type parameterSource struct {
	kind      schema.GroupKind
	namespace string
	ref       *source.Node
}

func parameterSources(policies []*source.Node, named []string) (all []parameterSource) {
	for _, policy := range policies {
		for _, binding := range bindingsOf(policy, policies) {
			kind, ref := world.KindOf(policy.Get("spec", "paramKind")).GroupKind(), binding.Get("spec", "paramRef")
			namespaces := named
			if own := ref.Get("namespace").Text(); own != "" {
				namespaces = []string{own}
			}
			for _, namespace := range namespaces {
				if ref != nil && kind != (schema.GroupKind{Kind: "Secret"}) {
					all = append(all, parameterSource{kind, namespace, ref})
				}
			}
		}
	}
	return all
}

// twin copies the cluster's admission policies, and all that they read but Secrets.
func (v *visit) twin(ctx context.Context, passed []*placement) (*cases.Twin, error) {
	all, err := v.on.ListAll(ctx, "", append([]schema.GroupKind{crdKind, live.NamespaceKind}, live.PolicyKinds...)...)
	if err != nil {
		return nil, err
	}
	t := &cases.Twin{Decided: decided}
	add := func(to *[]*source.Node, object *source.Node) {
		if findRef(slices.Concat(t.Policies, t.Setup), object.Ref()) == nil {
			*to = append(*to, live.Copied(object))
		}
	}
	var sent []*source.Node
	for _, p := range passed {
		sent = append(sent, p.bases...)
	}
	for _, s := range parameterSources(all, v.on.Named()) {
		objects, err := v.on.List(ctx, s.kind, s.namespace, "")
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if object.Ref().Name == s.ref.Get("name").Text() || live.Selects(s.ref.Get("selector"), object.Get("metadata", "labels").Strings()) {
				add(&t.Setup, object)
			}
		}
	}
	for _, namespace := range v.on.Named() {
		limits, err := v.on.List(ctx, limitKind, namespace, "")
		if err != nil {
			return nil, err
		}
		all = append(all, limits...)
	}
	for _, object := range all {
		defines := func(other *source.Node) bool { return world.Defines(object, other) }
		switch {
		case object.Is("", "Namespace") && !slices.Contains(v.on.Named(), object.Ref().Name), world.IsSentinel(object):
		case !world.IsCRD(object), slices.ContainsFunc(sent, defines):
			add(&t.Policies, object)
		case slices.ContainsFunc(all, func(policy *source.Node) bool { return defines(policy.Get("spec", "paramKind")) }):
			add(&t.Setup, object)
		}
	}
	twins, err := twinCases(passed)
	for _, c := range twins {
		t.Cases = append(t.Cases, c.Case)
	}
	t.Judge = func(s *cases.Suite) cases.Judge { return &judge{suite: s, cases: twins} }
	return t, err
}

// twinCases are the placements as they were sent, each expecting what the live cluster said.
func twinCases(passed []*placement) (all []*admissionCase, _ error) {
	for _, p := range passed {
		c := *p.admissionCase
		c.by, c.message, c.tallies, c.metering, c.objects = "", nil, nil, nil, slices.Clone(p.bases)
		c.edits = slices.DeleteFunc(slices.Clone(c.edits), func(e source.Edit) bool { return slices.Equal(e.Path, namespacePath) })
		if c.Expect == proof.Admitted && p.warnedByPolicy {
			c.Expect = proof.Warned
		}
		if slices.ContainsFunc(passed, func(other *placement) bool { return other != p && other.Name == p.Name }) {
			c.Name = fmt.Sprintf("%s (%s)", c.Name, p.namespace)
		}
		for i := 0; c.verb == create && i < len(c.objects); i++ {
			var err error
			if c.objects[i], err = p.edit(c.objects[i], p.admissionCase); err != nil {
				return nil, err
			}
		}
		all = append(all, &c)
	}
	return all, nil
}

// decided holds for a policy or binding that refused a case. One that only warns may be about anything, and a mutation leaves no trace.
func decided(m mutants.Mutant, records []proof.Record) bool {
	ref := m.Policy.Ref()
	return slices.ContainsFunc(records, func(record proof.Record) bool {
		return slices.ContainsFunc(record.Exchanges, func(e proof.Exchange) bool {
			return slices.ContainsFunc(e.Answer.Findings, func(f proof.Finding) bool {
				return refuses(f) && (f.Kind == ref.Kind && f.Policy == ref.Name || f.Kind+"Binding" == ref.Kind && f.Binding == ref.Name)
			})
		})
	})
}
