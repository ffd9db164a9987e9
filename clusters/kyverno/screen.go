package kyverno

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/kyverno/policy"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Validating rules only look at a request, so none changes what another sees.
// Each request goes through the API server once, and then straight to tracers
// that hold the rules of many mutants. A mutant is tried alone unless that is
// sure to give the same, and all are unless it does for the policies as written.

// mostVariants bounds what Kyverno holds and reports at once.
const mostVariants = 150

// screening is one batch.
type screening struct {
	*running
	engine.Batch
	hearings []*hearing
}

func (k *running) Screen(ctx context.Context, batch engine.Batch, done func(int, []engine.Report, error)) error {
	s := &screening{running: k, Batch: batch}
	var open []int
	for i, variant := range batch.Variants {
		if s.covers(variant) {
			open = append(open, i)
		}
	}
	if len(open) < 2 {
		return nil
	}
	if sound, err := s.listen(ctx); err != nil || !sound {
		return err
	}
	var viable []int
	for _, i := range open {
		if refusal := s.check(ctx, batch.Variants[i]); errors.As(refusal, new(*world.Refusal)) {
			done(i, nil, refusal)
		} else if viable = append(viable, i); refusal != nil {
			return refusal
		}
	}
	// The policies themselves would audit each request that their tracers get.
	k.live = false
	if err := k.keep(ctx, k.policies, slices.DeleteFunc(k.policies.Objects(), func(n *source.Node) bool { return policy.FamilyOf(n) != "" })); err != nil {
		return err
	}
	for chunk := range slices.Chunk(viable, mostVariants) {
		if sound, err := s.judge(ctx, chunk, done); err != nil || !sound {
			return err
		}
	}
	return nil
}

// foreseeable reports whether the policy only validates, and its actions alone say what comes of that.
func (s *screening) foreseeable(p *source.Node) bool {
	excepted := slices.ContainsFunc(s.Written, func(n *source.Node) (names bool) {
		n.Get("spec").Walk(func(_ source.Path, part *source.Node) {
			names = names || policy.IsException(n) && (part.Text() == p.Ref().Name || part.Text() == policy.Key(p))
		})
		return names
	})
	switch family := policy.FamilyOf(p); {
	case excepted, !policy.Admits(p), !policy.Reported(p):
		return false
	case family != policy.Classic:
		return family == policy.Validating
	}
	return !s.inert[p.Ref()] && p.Get("spec", "applyRules").Text() != "One" && p.Get("spec", "webhookConfiguration", "matchConditions") == nil &&
		!slices.ContainsFunc(policy.Rules(p), func(r policy.Rule) bool { return !r.Validates() || r.Action() == policy.ByNamespace })
}

// covers reports whether the variant differs from what is written only in foreseeable policies.
func (s *screening) covers(variant []*source.Node) bool {
	fixed := func(objects []*source.Node) []*source.Node {
		return slices.DeleteFunc(slices.Clone(objects), s.foreseeable)
	}
	acts := func(test func([]string) bool) bool {
		return slices.ContainsFunc(variant, func(p *source.Node) bool { return policy.FamilyOf(p) == policy.Validating && test(policy.Actions(p)) })
	}
	// Whether such a policy's objection is recorded depends on which others share its webhook.
	entangled := acts(func(a []string) bool { return slices.Equal(a, []string{"Audit"}) }) && acts(func(a []string) bool { return slices.Contains(a, "Deny") })
	return slices.Equal(fixed(variant), fixed(s.Written)) && !entangled
}

// listen sends each request to the policies as written. It is unsound if that leaves something open which a variant could change.
func (s *screening) listen(ctx context.Context) (sound bool, err error) {
	for _, request := range s.Requests {
		h, err := s.rehear(ctx, request)
		unrecorded := slices.ContainsFunc(h.Results, func(r engine.Result) bool { return r.Effect == proof.Audits && !s.foreseeable(r.Policy) })
		if err != nil || h.Doubt != "" || h.unrouted || unrecorded {
			return false, err
		}
		s.hearings = append(s.hearings, h)
	}
	return true, nil
}

// rehear is hear with the objections muted. Of a request that was heard before, it only gets that answer.
func (s *screening) rehear(ctx context.Context, request engine.Request) (*hearing, error) {
	h := s.heard[identify(request)]
	if h == nil {
		return s.hear(ctx, request, true)
	}
	s.tap.deafen(true)
	defer s.tap.deafen(false)
	_, err := request.Send(ctx)
	return h, err
}

// check has Kyverno check the variant's own policies, as it does not their tracers.
func (s *screening) check(ctx context.Context, variant []*source.Node) error {
	for _, p := range variant {
		if !slices.Contains(s.Written, p) {
			if err := s.world.Check(ctx, p); err != nil {
				return err
			}
		}
	}
	return nil
}

// judge tells done of the chunk's variants, unless the forecast is wrong for the policies as written.
func (s *screening) judge(ctx context.Context, chunk []int, done func(int, []engine.Report, error)) (sound bool, err error) {
	p := newPanel()
	variants := [][]*source.Node{s.Written}
	for _, i := range chunk {
		variants = append(variants, s.Variants[i])
	}
	for _, object := range slices.Concat(variants...) {
		if s.foreseeable(object) {
			p.add(object)
		}
	}
	if err := s.write(ctx, s.traces, p.tracers()); errors.As(err, new(*world.Refusal)) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if err := s.settle(ctx); err != nil {
		return false, err
	}
	s.gateway.Refused()
	opinions := make([]opinion, len(s.hearings))
	for i, h := range s.hearings {
		if request := h.validated(); request != nil {
			if opinions[i], err = s.consult(ctx, p, request); err != nil {
				return false, err
			}
		}
	}
	if written, sure := s.forecast(p, opinions, s.Written); !sure || len(s.gateway.Refused()) > 0 ||
		!slices.EqualFunc(written, s.hearings, func(r engine.Report, h *hearing) bool { return maps.Equal(objections(r), objections(h.Report)) }) {
		return false, nil
	}
	for _, i := range chunk {
		if reports, sure := s.forecast(p, opinions, s.Variants[i]); sure {
			done(i, reports, nil)
		}
	}
	return true, nil
}

// validated is the request as validating webhooks got it, or nil if none of Kyverno's did.
func (h *hearing) validated() *admissionv1.AdmissionRequest {
	if i := slices.IndexFunc(h.calls, call.validates); i >= 0 {
		return h.calls[i].request
	}
	return nil
}

func (s *screening) forecast(p *panel, opinions []opinion, variant []*source.Node) (reports []engine.Report, sure bool) {
	for i, h := range s.hearings {
		report := h.Report
		report.Results = slices.DeleteFunc(slices.Clone(h.Results), func(r engine.Result) bool { return s.foreseeable(r.Policy) })
		for _, object := range variant {
			if _, seated := p.seats[object]; !seated {
				continue
			}
			// With another match, the API server might send Kyverno a request that it does not now.
			if opinions[i].request == nil && h.Reached && !slices.ContainsFunc(s.Written, func(w *source.Node) bool { return p.seats[w].match == p.seats[object].match }) {
				return nil, false
			}
			results, sure := opinions[i].of(object, p.seats[object])
			if report.Results = append(report.Results, results...); !sure {
				return nil, false
			}
		}
		report.Results = overrule(report.Results)
		reports = append(reports, report)
	}
	return reports, true
}

func objections(report engine.Report) map[string]bool {
	all := map[string]bool{}
	for _, r := range report.Results {
		if r.Effect != proof.Passes && r.Effect != proof.Skips {
			all[fmt.Sprint(r.Policy.Ref(), r.Rule, r.Effect)] = true
		}
	}
	return all
}
