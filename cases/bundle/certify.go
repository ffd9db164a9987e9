package bundle

import (
	"context"
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/live"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// liveCase names objects that a live cluster must have, and whose own content there is checked.
type liveCase struct {
	proof.Case
	objects []*source.Node
}

func (j *judge) Namespaces() []string { return nil }

func (j *judge) Intends(on live.Site) (intent live.Intent) {
	for _, c := range j.live {
		for _, object := range c.objects {
			intent.Lists(on.Cluster, object.Ref().Placed().Namespace, world.KindOf(object).GroupKind())
		}
	}
	return intent
}

// Certify reads the objects there, and has a disposable server evaluate the checks.
func (j *judge) Certify(ctx context.Context, on live.Site, fleet *clusters.Fleet) (certificate cases.Certificate, _ error) {
	copied := newJudge(j.suite)
	for _, c := range j.live {
		found, missing, err := c.read(ctx, on)
		switch {
		case err != nil:
			return certificate, err
		case missing != nil:
			certificate.Observations = append(certificate.Observations, proof.Observation{
				Case: c.Name, Status: proof.Failed, Detail: fmt.Sprintf("the cluster has no %s", missing.Ref())})
		default:
			copied.send(c.Case, relate(found, found), source.Read(nil, "a case"))
		}
	}
	stages, err := copied.Plan()
	for i := 0; err == nil && i < len(stages); i++ {
		var s cases.Session
		if s, err = stages[i].Open(ctx, fleet); err == nil {
			var seen []proof.Observation
			seen, err = s.Try(ctx, cases.Variant{Policies: j.suite.Policies, Baseline: true})
			certificate.Observations = append(certificate.Observations, seen...)
			s.Close()
		}
	}
	return certificate, err
}

func (c liveCase) read(ctx context.Context, on live.Site) (found []*source.Node, missing *source.Node, _ error) {
	for _, object := range c.objects {
		all, err := on.List(ctx, world.KindOf(object).GroupKind(), object.Ref().Placed().Namespace, "")
		if err != nil {
			return nil, nil, err
		}
		i := slices.IndexFunc(all, func(n *source.Node) bool { return n.Ref().Name == object.Ref().Name })
		if i < 0 {
			return nil, object, nil
		}
		found = append(found, live.Copied(all[i]))
	}
	return found, nil, nil
}
