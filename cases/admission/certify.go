package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/live"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// placement is one case in one namespace of a live cluster, which is empty for an object that has none.
type placement struct {
	*admissionCase
	namespace string
	// bases are its objects without its edits, in that namespace.
	bases []*source.Node
	// warnedByPolicy is set if a twin would warn too.
	warnedByPolicy bool
}

var namespacePath = source.Keys("metadata", "namespace")

func (j *judge) Namespaces() (names []string) {
	for _, c := range j.cases {
		names = append(names, c.objects[0].Ref().Placed().Namespace)
	}
	return names
}

// placements is empty if the case's namespace is not named.
func (j *judge) placements(on live.Site, c *admissionCase) (all []*placement) {
	namespaces := on.For(c.objects[0].Ref().Placed().Namespace)
	if r, err := on.World.Resource(c.objects[0]); err == nil && !r.Namespaced {
		namespaces = []string{""}
	}
	written, _ := j.suite.Objects(c.named) // it was read before
	for _, namespace := range namespaces {
		p := &placement{admissionCase: c, namespace: namespace}
		for _, base := range written {
			// The user's object takes the place of the one that the admitted cases start from. Any other may hold the offence itself.
			if i := slices.IndexFunc(on.Bases, func(n *source.Node) bool { return world.KindOf(n) == world.KindOf(base) }); i >= 0 && j.startsAdmitted(c) {
				base = on.Bases[i]
			}
			p.bases = append(p.bases, p.place(world.Fresh(base)))
		}
		all = append(all, p)
	}
	return all
}

func (j *judge) startsAdmitted(c *admissionCase) bool {
	return slices.ContainsFunc(j.cases, func(other *admissionCase) bool { return other.Expect == proof.Admitted && other.named.Equal(c.named) })
}

func (p *placement) place(object *source.Node) *source.Node {
	if p.namespace != "" {
		object, _ = object.Set(namespacePath, source.FromValue(p.namespace))
	}
	return object
}

// unsafe says why the case cannot be put to a live cluster, if it cannot.
func (c *admissionCase) unsafe() string {
	switch {
	case !slices.Contains([]proof.Verdict{proof.Admitted, proof.Warned, proof.Denied, proof.Errored, proof.Invalid}, c.Expect):
		return fmt.Sprintf("a live cluster's answer does not tell whether a request was %s", c.Expect)
	case !c.dry() || len(c.given) > 0:
		return "it needs objects to be made for real, which is left to a disposable cluster"
	case c.verb == get && len(c.assertions) > 0:
		return "on a live cluster nothing is read for a case; only the right to read it is asked for"
	}
	for _, object := range c.objects {
		if _, known := inert[world.KindOf(object).GroupKind()]; !known && (c.verb == update || c.verb == remove) {
			return fmt.Sprintf("it needs a %s to exist, and teeth knows no way to keep one from having an effect", object.Ref().Kind)
		}
	}
	return ""
}

func (j *judge) Intends(on live.Site) (intent live.Intent) {
	for _, c := range j.cases {
		for _, p := range j.placements(on, c) {
			for _, object := range p.bases {
				if r, err := on.World.Resource(object); err == nil && c.unsafe() == "" {
					p.intend(&intent, on, object, r.GroupResource())
				}
			}
		}
	}
	return intent
}

func (p *placement) intend(intent *live.Intent, on live.Site, object *source.Node, resource schema.GroupResource) {
	if p.verb == get {
		intent.Needs("", schema.GroupResource{Group: "authorization.k8s.io", Resource: "subjectaccessreviews"}, "create")
		return
	}
	if p.as.user != defaultUser {
		intent.Needs("", schema.GroupResource{Resource: "users"}, "impersonate")
		intent.Needs("", schema.GroupResource{Resource: "groups"}, "impersonate")
		intent.Needs("", schema.GroupResource{Resource: "serviceaccounts"}, "impersonate")
	}
	if p.metering != nil {
		p.metering.intend(intent)
	}
	if !object.IsSecret() {
		intent.Lists(on.Cluster, p.namespace, world.KindOf(object).GroupKind())
	}
	intent.Needs(p.namespace, resource, "create")
	if p.verb != create {
		intent.Makes(p.namespace, resource, fmt.Sprintf("%s in %s that does nothing, for dry runs of updates and deletions", article(object.Ref().Kind), p.namespace))
		resource.Resource = strings.TrimSuffix(resource.Resource+"/"+p.subresource, "/")
		intent.Needs(p.namespace, resource, "get", string(p.verb))
	}
}

func (j *judge) Certify(ctx context.Context, on live.Site, _ *clusters.Fleet) (certificate cases.Certificate, _ error) {
	v := &visit{judge: j, on: on, existing: map[string]*source.Node{}}
	var passed []*placement
	for _, c := range j.cases {
		o, all := proof.Observation{Case: c.Name, Status: proof.Skipped, Detail: c.unsafe()}, j.placements(on, c)
		switch unnamed := live.Unnamed(c.objects[0].Ref().Placed().Namespace); {
		case len(all) == 0 && c.Expect == proof.Admitted: // it promises no enforcement
			certificate.NotObserved = append(certificate.NotObserved, fmt.Sprintf("%q was left out: %s", c.Name, unnamed))
			continue
		case len(all) == 0:
			o.Detail = unnamed
		case o.Detail == "":
			if o = v.observeAll(ctx, all); o.Status == proof.Passed && c.verb != get {
				passed = append(passed, all...)
			}
		}
		certificate.Observations = append(certificate.Observations, o)
	}
	if len(passed) > 0 {
		certificate.Copy = func(ctx context.Context) (*cases.Twin, error) { return v.twin(ctx, passed) }
	}
	certificate.NotObserved = append(certificate.NotObserved, "the cluster's policies have names and words of their own, so `by` and `message` were not compared")
	var err error
	certificate.Concerns, err = v.refusedToday(ctx)
	return certificate, cmp.Or(ctx.Err(), err)
}

// observeAll gives a case the worst that any of its namespaces made of it.
func (v *visit) observeAll(ctx context.Context, all []*placement) (worst proof.Observation) {
	order := []proof.CaseStatus{"", proof.Passed, proof.CaseError, proof.Failed}
	var exchanges []proof.Exchange
	for _, p := range all {
		o, err := v.observe(ctx, p)
		if err != nil {
			o.Status, o.Observed, o.Detail = proof.CaseError, "", err.Error()
		}
		if o.Case = p.Name; o.Detail != "" && p.namespace != "" {
			o.Detail = "in " + p.namespace + ": " + o.Detail
		}
		if exchanges = append(exchanges, o.Exchanges...); slices.Index(order, o.Status) > slices.Index(order, worst.Status) {
			worst = o
		}
	}
	worst.Exchanges = exchanges
	return worst
}

const baseCure = "; give an object that the cluster admits there with --base"

func (v *visit) observe(ctx context.Context, p *placement) (o proof.Observation, err error) {
	rulings, err := v.rule(ctx, p, p.admissionCase, &o)
	if err != nil {
		return o, err
	}
	decisive := worst(rulings)
	if decisive.verdict == "" {
		return o, fmt.Errorf("the server answered %d, which no policy decided: %s", decisive.response.code, decisive.reason)
	}
	p.warnedByPolicy = slices.ContainsFunc(decisive.response.warnings, func(w string) bool { return policyWarning.MatchString(w) || byPlugin.MatchString(w) })
	o.Status, o.Observed = proof.Failed, decisive.verdict
	if o.Observed == proof.Warned && p.Expect != proof.Warned { // a live cluster warns of much else
		o.Observed = proof.Admitted
	}
	if o.Observed != proof.Admitted && o.Observed != proof.Invalid {
		control, err := v.control(ctx, p, &o)
		switch {
		case err != nil:
			return o, err
		case o.Observed == proof.Warned && !slices.ContainsFunc(decisive.response.warnings, func(w string) bool { return !slices.Contains(control.response.warnings, w) }):
			o.Observed = proof.Admitted
		}
	}
	for i := 0; p.metering != nil && o.Observed == p.Expect && i < len(rulings); i++ {
		if err := v.meter(ctx, &rulings[i]); err != nil {
			return o, err
		}
		o.Readings = append(o.Readings, recordReadings(rulings[i].readings)...)
	}
	if o.Observed != p.Expect {
		o.Detail = fmt.Sprintf("expected %s, but it was %s", p.Expect, o.Observed)
		if o.Observed != proof.Admitted {
			o.Detail += ": " + decisive.response.status.Message
		}
	} else if o.Detail, o.Diff = p.assert(rulings); o.Detail == "" {
		if o.Detail = p.metering.misread(rulings); o.Detail == "" {
			o.Status = proof.Passed
		}
	}
	return o, nil
}

func worst(rulings []ruling) ruling {
	return slices.MinFunc(rulings, func(a, b ruling) int {
		return slices.Index(precedence, a.verdict) - slices.Index(precedence, b.verdict)
	})
}

// control finds the same request without the offence, and returns an error unless that is admitted.
func (v *visit) control(ctx context.Context, p *placement, o *proof.Observation) (admitted ruling, err error) {
	var controls []*admissionCase
	if plain := *p.admissionCase; len(plain.asWritten) > 0 && plain.verb != get {
		plain.asWritten, controls = nil, append(controls, &plain)
	}
	for _, other := range v.cases {
		if other.Expect == proof.Admitted && other != p.admissionCase && other.verb == p.verb && other.subresource == p.subresource && other.named.Equal(p.named) && len(other.objects) == len(p.objects) {
			controls = append(controls, other)
		}
	}
	err = errors.New("it is refused, but the case does not say what its offence is; write that with `set` or `unset`, or add a case that admits the same object")
	if p.Expect == proof.Admitted {
		err = fmt.Errorf("the cluster refuses the suite's own object: %s%s", o.Exchanges[0].Answer.Volatile.Message, baseCure)
	}
	for i, c := range controls {
		var sent proof.Observation
		rulings, failure := v.rule(ctx, p, c, &sent)
		if failure != nil {
			return admitted, failure
		}
		if admitted = worst(rulings); admitted.verdict == proof.Admitted || admitted.verdict == proof.Warned {
			for _, exchange := range sent.Exchanges {
				exchange.Control = true
				o.Exchanges = append(o.Exchanges, exchange)
			}
			return admitted, nil
		} else if i == 0 {
			err = fmt.Errorf("the same object without the offence is refused too: %s%s", admitted.response.status.Message, baseCure)
		}
	}
	return admitted, err
}
