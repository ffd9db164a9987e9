package drift

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/live"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

type session struct {
	*judge
	fleet  *clusters.Fleet
	server *envtest.Server
	broken bool
	// setup has the pinned CRDs in it, and pinned says where those came from.
	setup  []*source.Node
	pinned []proof.Component
}

// reporters returns the objects that report something, and what they need.
func (s *session) reporters(policies []*source.Node) []*source.Node {
	return world.Surround(slices.DeleteFunc(slices.Concat(policies, s.setup), func(n *source.Node) bool {
		return !n.Is("", "Pod") && !n.Is(applicationResource.Group, "Application") && !world.IsCRD(n)
	}), nil)
}

func (j *judge) Open(ctx context.Context, fleet *clusters.Fleet) (cases.Session, error) {
	if lack := fleet.Lacks(clusters.Envtest); lack != "" {
		return nil, &cases.Skip{Reason: lack}
	}
	s := &session{judge: j, fleet: fleet}
	var err error
	if s.setup, s.pinned, err = fleet.Defined(ctx, j.suite.Setup); err == nil {
		s.server, err = fleet.BorrowServer(ctx, s.reporters(j.suite.Policies), nil)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *session) Cluster() clusters.Description {
	return clusters.Description{Name: s.fleet.Lightest(clusters.Envtest), Kubernetes: s.server.Kubernetes, Components: slices.Concat(s.server.Components, s.pinned)}
}

func (s *session) Close() {
	if s.broken {
		s.fleet.DropServer(s.server)
	} else {
		s.fleet.ReturnServer(s.server)
	}
}

func (s *session) Try(ctx context.Context, variant cases.Variant) (all []proof.Observation, err error) {
	ctx, cancel := s.server.Bind(ctx)
	defer cancel()
	// An update would leave the old status in place.
	objects := s.reporters(variant.Policies)
	if !s.server.World.HoldsOnly(objects) {
		err = s.server.World.Retain(ctx, objects)
	}
	if err == nil {
		err = s.server.World.Become(ctx, objects)
	}
	if s.broken = err != nil && !errors.As(err, new(*world.Refusal)); s.broken {
		return nil, s.server.Explain(err)
	} else if err != nil {
		return nil, cases.Unfit(err)
	}
	for _, c := range s.cases {
		rec, err := recordNamed(variant.Policies, c.record)
		if err != nil {
			return nil, cases.Refuse(err)
		}
		all = append(all, c.observe(ctx, s.server.World.Client(), rec, rec.namespace))
	}
	return all, nil
}

func (j *judge) records() (all []record) {
	for _, c := range j.cases {
		rec, _ := recordNamed(j.suite.Policies, c.record) // it was read before
		all = append(all, rec)
	}
	return all
}

func (j *judge) Namespaces() (names []string) {
	for _, rec := range j.records() {
		names = append(names, rec.namespace)
	}
	return names
}

func (j *judge) Intends(on live.Site) (intent live.Intent) {
	for _, rec := range j.records() {
		for _, namespace := range on.For(rec.namespace) {
			intent.Needs(namespace, podResource.GroupResource(), "list")
		}
		if namespace, _, named := strings.Cut(rec.application, "/"); named {
			intent.Needs(namespace, applicationResource.GroupResource(), "get")
		}
	}
	return intent
}

func (j *judge) Certify(ctx context.Context, on live.Site, _ *clusters.Fleet) (cases.Certificate, error) {
	var certificate cases.Certificate
	for i, rec := range j.records() {
		o := proof.Observation{Case: j.cases[i].Name, Status: proof.Skipped, Detail: live.Unnamed(rec.namespace)}
		if namespaces := on.For(rec.namespace); len(namespaces) > 0 {
			o = j.cases[i].observe(ctx, on.World.Client(), rec, namespaces...)
		}
		certificate.Observations = append(certificate.Observations, o)
	}
	return certificate, ctx.Err()
}
