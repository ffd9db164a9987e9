package admission

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// session is a stage on a borrowed server.
type session struct {
	*stage
	fleet  *clusters.Fleet
	server *envtest.Server
	guests []guest
	// broken is set once the server is lost, and spent once a sabotage has stopped one of its engines.
	broken, spent bool

	// setup is the stage's, with the pinned CRDs in it, and pinned says where those came from.
	setup  []*source.Node
	pinned []proof.Component

	existing, grants []*source.Node
	// sent holds enough of the cases' objects to tell which surroundings they need.
	sent []*source.Node
	// rejected holds why the server would not take an object that a case acts on.
	rejected map[source.Ref]error
	ledger   ledger
}

func (st *stage) Open(ctx context.Context, fleet *clusters.Fleet) (cases.Session, error) {
	if lack := fleet.Lacks(clusters.Envtest); lack != "" {
		return nil, &cases.Skip{Reason: lack}
	}
	s := &session{stage: st, fleet: fleet}
	if err := s.borrow(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// borrow starts the session afresh on another server.
func (s *session) borrow(ctx context.Context) (err error) {
	suite, needed := s.judge.suite, s.judge.engines()
	*s = session{stage: s.stage, fleet: s.fleet, existing: s.stage.existing(), rejected: map[source.Ref]error{}, grants: []*source.Node{defaultGrant}}
	if s.setup, s.pinned, err = s.fleet.Defined(ctx, s.stage.setup()); err != nil {
		return err
	}
	if s.server, err = s.fleet.BorrowServer(ctx, slices.Concat(suite.Policies, s.setup), s.ground(), needed...); err != nil {
		if errors.As(err, new(*world.Refusal)) {
			return s.fault(err, suite.Policies)
		}
		return err
	}
	for i, e := range needed {
		s.guests = append(s.guests, guest{e, s.server.Guests[i].(engine.Running)})
	}
	ctx, cancel := s.server.Bind(ctx)
	defer cancel()
	if err := s.prepare(ctx); err != nil {
		return s.fault(err, suite.Policies)
	}
	return nil
}

// renew replaces a server whose engine was stopped.
func (s *session) renew(ctx context.Context) error {
	if !s.spent {
		return nil
	}
	s.fleet.DropServer(s.server)
	if err := s.borrow(ctx); err != nil {
		s.broken = true
		return errors.New(err.Error()) // whatever it was, the session cannot go on
	}
	return nil
}

// prepare creates what exists before the policies do.
func (s *session) prepare(ctx context.Context) error {
	for !s.server.World.HoldsOnly(s.ground()) {
		err := s.server.World.Become(ctx, s.ground())
		if err == nil {
			break
		}
		// One case's bad object is that case's error, and no reason to leave the others unjudged.
		var refusal *world.Refusal
		if !errors.As(err, &refusal) || !slices.Contains(s.existing, refusal.Object) {
			return err
		}
		s.rejected[refusal.Object.Ref().Placed()] = err
		s.existing = slices.DeleteFunc(s.existing, func(n *source.Node) bool { return n == refusal.Object })
	}
	for _, c := range s.cases {
		for _, object := range c.objects {
			if r, err := s.server.World.Resource(object); err == nil && c.as.user != defaultUser && !s.judge.testsRBAC() {
				s.grants = append(s.grants, c.grant(object, r)...)
			}
		}
	}
	return nil
}

// ground is the world before the policies.
func (s *session) ground() []*source.Node {
	return beforePolicies(s.objects(s.judge.suite.Policies), s.judge.suite.Policies)
}

// objects is the whole world around the given policies.
func (s *session) objects(policies []*source.Node) []*source.Node {
	if s.sent == nil {
		for _, c := range s.cases {
			s.sent = append(s.sent, c.objects...)
		}
		s.sent = world.Demanding(s.sent)
	}
	return world.Surround(slices.Concat(policies, s.setup, s.existing, s.grants), s.sent)
}

// beforePolicies leaves out whatever would judge the objects that are meant to exist first.
func beforePolicies(objects, policies []*source.Node) []*source.Node {
	var early []*source.Node
	for _, object := range objects {
		switch underTest := slices.Contains(policies, object); {
		case world.Intercepts(object), ownedByEngine(object), underTest && object.Is("", "LimitRange"):
		case underTest && object.Is("", "Namespace"):
			early = append(early, object.Without(podSecurityPath("enforce")))
		default:
			early = append(early, object)
		}
	}
	return early
}

func (s *session) Cluster() clusters.Description {
	all := slices.Concat(s.server.Components, s.pinned)
	for _, g := range s.guests {
		all = append(all, g.running.Component())
	}
	return clusters.Description{Name: s.fleet.Lightest(clusters.Envtest), Kubernetes: s.server.Kubernetes, Components: all}
}

// Try starts over, once, if an engine dies of a known fault of its own. Nothing that was seen before that counts.
func (s *session) Try(ctx context.Context, variant cases.Variant) ([]proof.Observation, error) {
	observations, err := s.try(ctx, variant)
	if crash := new(envtest.Crash); errors.As(err, &crash) && slices.ContainsFunc(s.guests, func(g guest) bool { return g.KnownCrash != "" && strings.Contains(crash.Output, g.KnownCrash) }) {
		s.spent = true
		return s.try(ctx, variant)
	}
	return observations, err
}

func (s *session) try(ctx context.Context, variant cases.Variant) ([]proof.Observation, error) {
	if err := s.renew(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := s.server.Bind(ctx)
	defer cancel()
	t := s.newTrial(variant)
	t.tracers = newTracers(t.subjects, func(unit) bool { return false })
	if err := s.become(ctx, slices.Concat(t.installed, t.tracers.objects())); err != nil {
		return nil, s.fault(err, variant.Policies)
	}
	t.kill()
	observations, err := t.ask(ctx)
	if err != nil {
		return nil, s.fault(err, variant.Policies)
	}
	return observations, nil
}

func (s *session) newTrial(variant cases.Variant) *trial {
	installed := s.objects(variant.Policies)
	return &trial{session: s, variant: variant, installed: installed, subjects: subjects(installed)}
}

// changed returns the suite's policies that the variant edits or lacks.
func (s *session) changed(variant cases.Variant) []*source.Node {
	return slices.DeleteFunc(slices.Clone(s.judge.suite.Policies), func(p *source.Node) bool { return slices.Contains(variant.Policies, p) })
}

// reach tells the cases that a variant may change. One that only edits CRDs cannot change those of other kinds.
func (s *session) reach(variant cases.Variant) func(*admissionCase) bool {
	changed := s.changed(variant)
	if !variant.Narrow || len(changed) == 0 || slices.ContainsFunc(changed, func(p *source.Node) bool { return !world.IsCRD(p) }) {
		return func(*admissionCase) bool { return true }
	}
	return func(c *admissionCase) bool {
		return slices.ContainsFunc(changed, func(crd *source.Node) bool {
			return slices.ContainsFunc(c.objects, func(object *source.Node) bool { return world.Defines(crd, object) })
		})
	}
}

// fault sorts an error into the kinds that the runner tells apart.
func (s *session) fault(err error, policies []*source.Node) error {
	var refusal *world.Refusal
	switch {
	case !errors.As(err, &refusal):
		s.broken = true
		return s.server.Explain(err)
	case slices.Contains(policies, refusal.Object):
		return cases.Refuse(err)
	}
	return cases.Unfit(err)
}

func (s *session) Close() {
	switch {
	case s.server == nil:
	case s.broken || s.spent:
		s.fleet.DropServer(s.server)
	default:
		s.fleet.ReturnServer(s.server)
	}
}
