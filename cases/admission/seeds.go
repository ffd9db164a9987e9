package admission

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/admission/vary"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

func (j *judge) stock() *vary.Stock {
	var objects []*source.Node
	for _, c := range j.cases {
		objects = append(objects, c.objects...)
	}
	crds := slices.DeleteFunc(slices.Concat(j.suite.Policies, j.suite.Setup), func(n *source.Node) bool { return !world.IsCRD(n) })
	return vary.NewStock(crds, objects)
}

// matched lists the kinds that the policies name or define.
func matched(policies []*source.Node, stock *vary.Stock) (kinds []schema.GroupVersionKind) {
	add := func(group, resource string) {
		resource, _, _ = strings.Cut(strings.Replace(resource, "*", "pods", 1), "/")
		if kind, ok := stock.Kind(group, resource); ok && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	for _, policy := range policies {
		if world.IsCRD(policy) {
			add(policy.Get("spec", "group").Text(), policy.Get("spec", "names", "plural").Text())
		}
		if policy.Is("", "LimitRange") || len(removePodSecurity(policy)) > 0 {
			add("", "pods")
		}
		for _, rule := range policy.Get("spec", "matchConstraints", "resourceRules").Elements() {
			for _, group := range rule.Get("apiGroups").Texts() {
				for _, resource := range rule.Get("resources").Texts() {
					add(group, resource)
				}
			}
		}
	}
	return kinds
}

// selectors visits each requirement of the policies' selectors of one sort, with the values that it names.
func selectors(policies []*source.Node, sort string, visit func(key, operator string, values []string)) {
	for _, policy := range policies {
		for _, match := range []string{"matchConstraints", "matchResources"} {
			selector := policy.Get("spec", match, sort)
			for _, label := range selector.Get("matchLabels").Entries() {
				visit(label.Key.Text(), "In", []string{label.Value.Text()})
			}
			for _, r := range selector.Get("matchExpressions").Elements() {
				visit(r.Get("key").Text(), r.Get("operator").Text(), r.Get("values").Texts())
			}
		}
	}
}

// selected gives an object the labels that the policies' selectors of one sort ask for.
func selected(object *source.Node, policies []*source.Node, sort string) *source.Node {
	selectors(policies, sort, func(key, operator string, values []string) {
		if operator == "In" || operator == "Exists" {
			object, _ = object.Set(source.Keys("metadata", "labels", key), source.FromValue(append(values, "true")[0]))
		}
	})
	return object
}

// seeds are the suite's own requests, also as each other kind that the policies match.
func (j *judge) seeds(stock *vary.Stock) (all []*proposal) {
	for _, c := range j.cases {
		all = append(all, c.proposals(j.suite)...)
	}
	own := slices.Clone(all)
	for _, kind := range matched(j.suite.Policies, stock) {
		before := len(all)
		for _, p := range own {
			i := slices.IndexFunc(vary.Workloads, func(w vary.Workload) bool { return w.Kind == kind.Kind })
			if i >= 0 && vary.PodSpec(p.sent) != nil && p.subresource == "" {
				all = append(all, (&proposal{verb: create, as: p.as}).sending(vary.Workloads[i].From(p.sent)))
			}
		}
		if len(all) == before && !slices.ContainsFunc(own, func(p *proposal) bool { return world.KindOf(p.sent) == kind && p.verb == create }) {
			object := selected(stock.Least(kind), j.suite.Policies, "objectSelector")
			if len(own) > 0 && own[0].sent.Ref().Namespace != "" {
				object, _ = object.Set(source.Keys("metadata", "namespace"), own[0].sent.Get("metadata", "namespace"))
			}
			all = append(all, (&proposal{verb: create, as: identity{user: defaultUser}}).sending(object))
		}
	}
	return all
}

// elsewhere returns a request that met an objection in the forms that tell one match from another.
func (j *judge) elsewhere(p *proposal) (all []*proposal) {
	if p.subresource != "" {
		return nil
	}
	for _, how := range []verb{update, remove} {
		all = append(all, p.acting(how, p.sent))
	}
	if vary.PodSpec(p.sent) != nil {
		all = append(all, throughScale(p, p.sent))
	}
	if p.sent.Is("", "Pod") {
		all = append(all, throughDebugging(p, p.sent, p.sent.Get("spec", "containers").At(source.Path{}.Index(0))))
	}
	created := (&proposal{verb: create, as: p.as}).sending(p.sent)
	if p.verb == create {
		created = p
	}
	moved := func(at source.Path, value string) {
		object, _ := p.sent.Set(at, source.FromValue(value))
		all = append(all, created.sending(object))
	}
	all = append(all, created.sending(p.sent))
	selectors(j.suite.Policies, "objectSelector", func(key, _ string, values []string) {
		all = append(all, created.sending(p.sent.Without(source.Keys("metadata", "labels", key))))
		for _, value := range append(values, "true") {
			moved(source.Keys("metadata", "labels", key), value)
		}
	})
	selectors(j.suite.Policies, "namespaceSelector", func(key, _ string, values []string) {
		names := []string{"elsewhere"}
		for _, object := range j.suite.Setup {
			if object.Is("", "Namespace") {
				names = append(names, object.Ref().Name)
			}
		}
		if key == nameLabel {
			names = append(names, values...)
		}
		for _, name := range names {
			moved(source.Keys("metadata", "namespace"), name)
		}
	})
	return slices.DeleteFunc(all, func(p *proposal) bool { return p == nil })
}

const nameLabel = "kubernetes.io/metadata.name"

// throughScale asks for the object's number of replicas through its scale. It is nil if the object gives none.
func throughScale(p *proposal, object *source.Node) *proposal {
	replicas := p.sent.Get("spec", "replicas")
	if replicas == nil {
		return nil
	}
	next := p.acting(update, object)
	next.subresource, next.base = scale, emptyScale
	next.sent, _ = emptyScale.Set(source.Keys("spec", "replicas"), replicas)
	return next
}

// throughDebugging adds a container to a Pod as an ephemeral one.
func throughDebugging(p *proposal, pod, container *source.Node) *proposal {
	if container == nil {
		return nil
	}
	next := p.acting(update, pod)
	next.subresource = "ephemeralcontainers"
	next.sent, _ = next.base.Set(source.Keys("spec", "ephemeralContainers").Index(0), stripped(container, "ports", "resources"))
	return next
}

// stripped is a container under another name, without the probes and other fields that only an ordinary one may have.
func stripped(container *source.Node, more ...string) *source.Node {
	for _, key := range append(more, "livenessProbe", "readinessProbe", "startupProbe", "lifecycle", "volumeMounts", "resizePolicy") {
		container = container.Without(source.Keys(key))
	}
	container, _ = container.Set(source.Keys("name"), source.FromValue("extra"))
	return container
}

// start sends the least object of the first kind that the policies match, to a namespace that they select.
func start(policies []*source.Node) (begun cases.Start) {
	stock := vary.NewStock(policies, nil)
	kinds := matched(policies, stock)
	if len(kinds) == 0 {
		return begun
	}
	object := selected(stock.Least(kinds[0]), policies, "objectSelector")
	namespace := selected(world.Object("{apiVersion: v1, kind: Namespace, metadata: {name: example}}"), policies, "namespaceSelector")
	labels := namespace.Get("metadata", "labels")
	name := cmp.Or(labels.Get(nameLabel), namespace.Get("metadata", "name"))
	if i := slices.IndexFunc(policies, func(p *source.Node) bool { return p.Is("", "LimitRange") || len(removePodSecurity(p)) > 0 }); i >= 0 && labels == nil {
		name = source.FromValue(policies[i].Ref().Placed().Namespace)
		if policies[i].Is("", "Namespace") {
			name = policies[i].Get("metadata", "name")
		}
	} else if labels != nil {
		namespace, _ = namespace.Set(source.Keys("metadata", "name"), name)
		begun.Setup = []*source.Node{namespace}
	}
	object, _ = object.Set(source.Keys("metadata", "namespace"), name)
	begun.Rows, begun.Guessed = []*source.Node{cases.Row("name", "a plain "+kinds[0].Kind, "create", object, "expect", string(proof.Admitted))}, true
	return begun
}
