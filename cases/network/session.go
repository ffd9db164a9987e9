package network

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/cilium"
	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// session is a suite's network cases on a borrowed cluster.
type session struct {
	*judge
	fleet  *clusters.Fleet
	box    *clusters.Network
	broken bool

	// arranged holds the objects of the topology that is in place, and is nil if none is.
	arranged []*source.Node
	// controls holds what each probe did with no policy in place.
	controls map[packets.Plugin]map[packets.Probe]packets.Result
	// enforces holds whether a policy was seen to stop a packet among each plugin's pods.
	enforces map[packets.Plugin]bool
}

func (j *judge) Open(ctx context.Context, fleet *clusters.Fleet) (cases.Session, error) {
	if fleet.Choice == clusters.Envtest {
		return nil, &cases.Skip{Reason: "envtest carries no packets; leave out --cluster, or give `--cluster sandbox`"}
	}
	if err := unsupported(slices.Concat(j.suite.Policies, j.suite.Setup), fleet); err != nil {
		return nil, err
	}
	if lack := fleet.Lacks(clusters.Sandbox); lack != "" {
		return nil, &cases.Skip{Reason: lack}
	}
	box, err := fleet.BorrowNetwork(ctx)
	if err != nil {
		return nil, err
	}
	return &session{judge: j, fleet: fleet, box: box, enforces: map[packets.Plugin]bool{}}, nil
}

func (s *session) Cluster() clusters.Description {
	return clusters.Description{Name: s.fleet.Lightest(clusters.Sandbox), Kubernetes: s.box.Kubernetes, Components: s.box.Components}
}

func (s *session) Close() { s.box.Return(!s.broken) }

func (s *session) Try(ctx context.Context, variant cases.Variant) ([]proof.Observation, error) {
	if err := unsupported(variant.Policies, s.fleet); err != nil {
		return nil, err
	}
	ctx, cancel := s.box.Bind(ctx)
	defer cancel()
	t := &trial{session: s, variant: variant, plugin: s.fleet.Plugin}
	if variant.Stopped == string(packets.Cilium) {
		t.plugin = packets.NoPlugin
	}
	if err := t.install(ctx); err != nil {
		return nil, s.fault(err)
	}
	var observations []proof.Observation
	for _, c := range s.cases {
		observation, err := t.observe(ctx, c)
		if err != nil {
			return nil, s.fault(err)
		}
		observations = append(observations, observation)
	}
	return observations, nil
}

// trial is one variant, live on the cluster.
type trial struct {
	*session
	variant  cases.Variant
	plugin   packets.Plugin
	policies []*source.Node
	// took is the time from writing the policies to their enforcement.
	took time.Duration
}

func (t *trial) install(ctx context.Context) (err error) {
	objects := slices.Concat(t.variant.Policies, t.suite.Setup)
	for _, object := range objects {
		if t.variant.Narrow && !slices.Contains(t.suite.Policies, object) && !slices.Contains(t.suite.Setup, object) {
			object = pruned(object)
		}
		if isPolicy(object) {
			t.policies = append(t.policies, object)
		}
	}
	// The suite's own policies count too, so that deleting one does not take its namespace away.
	own := slices.DeleteFunc(slices.Clone(t.suite.Policies), func(n *source.Node) bool { return !isPolicy(n) })
	if err := t.arrange(ctx, t.atlas.topology(slices.Concat(own, objects), t.routes())); err != nil {
		return err
	}
	if err := t.control(ctx); err != nil {
		return err
	}
	t.took, err = t.box.Enforce(ctx, t.policies)
	return err
}

func (j *judge) routes() (all []route) {
	for _, c := range j.cases {
		all = append(all, c.routes...)
	}
	return all
}

func (s *session) arrange(ctx context.Context, topology packets.Topology) error {
	if s.controls != nil && slices.EqualFunc(s.arranged, topology.Objects, (*source.Node).Equal) {
		return nil
	}
	s.controls = nil
	if err := s.box.Arrange(ctx, topology); err != nil {
		return err
	}
	s.arranged, s.controls = topology.Objects, map[packets.Plugin]map[packets.Probe]packets.Result{}
	return nil
}

// control sends each probe with no policy in place, once for each topology.
func (t *trial) control(ctx context.Context) error {
	if t.controls[t.plugin] != nil {
		return nil
	}
	if err := t.box.Wire(ctx, t.plugin); err != nil {
		return err
	}
	var err error
	if t.enforces[t.plugin], err = packets.Enforces(ctx, t.box, t.plugin); err != nil {
		return err
	}
	results := map[packets.Probe]packets.Result{}
	for _, r := range t.routes() {
		for _, l := range r.legs {
			if results[l.Probe], err = t.box.Probe(ctx, t.plugin, l.Probe); err != nil {
				return err
			}
		}
	}
	t.controls[t.plugin] = results
	return nil
}

// fault sorts an error into the kinds that the runner tells apart.
func (s *session) fault(err error) error {
	var culprit *source.Node
	if refusal := new(world.Refusal); errors.As(err, &refusal) {
		culprit = refusal.Object
	}
	if discarded := new(cilium.Discarded); errors.As(err, &discarded) {
		culprit = discarded.Policy
	}
	switch {
	case culprit == nil:
		s.broken = true
		return s.box.Explain(err)
	case isPolicy(culprit) && !slices.Contains(s.suite.Setup, culprit):
		return cases.Refuse(err)
	}
	return cases.Unfit(err)
}
