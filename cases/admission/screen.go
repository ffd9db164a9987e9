package admission

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Validating policies only look at a request, so none changes what another
// sees. With all of them set aside, one request can ask the tracers of many
// mutants what they object to, and the server says what else it would do.

// mostTracers bounds a batch, since each installed policy slows every request.
const mostTracers = 100

// ledger is what the server has said so far, so that no unit is installed twice.
type ledger struct {
	known map[unit]bool
	// alone holds the frames whose mutants must be tried one at a time.
	alone    map[string]bool
	hearings map[hearingKey]*hearing
}

type hearingKey struct {
	*admissionCase
	object *source.Node
}

// hearing is one request, and all that was said of it.
type hearing struct {
	*request
	// fault is why it cannot be sent.
	fault error
	// bare is the answer without validating policies, and others what the rest of the server found.
	bare   response
	others []proof.Finding
	heard  objections
}

// screen judges variants that differ only in validating policies.
func (s *session) screen(ctx context.Context, entries []*entry) error {
	if s.ledger.known == nil {
		s.ledger = ledger{known: map[unit]bool{}, alone: map[string]bool{}, hearings: map[hearingKey]*hearing{}}
	}
	for {
		entries = slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool {
			return e.settled || slices.ContainsFunc(e.subjects, func(s *subject) bool { return e.ledger.alone[s.frame] })
		})
		var all []*subject
		for _, e := range entries {
			all = append(all, e.subjects...)
		}
		missing := newTracers(all, func(u unit) bool { return s.ledger.known[u] })
		if len(entries) == 0 || len(missing) == 0 && len(s.ledger.hearings) > 0 {
			break
		}
		if err := s.consult(ctx, missing[:min(len(missing), mostTracers)], entries); err != nil {
			return err
		}
	}
	for _, e := range entries {
		observations, err := e.observeAll(e.recall)
		if err != nil {
			return err
		}
		e.settle(cases.Outcome{Observations: observations})
	}
	return nil
}

// consult puts the tracers' objections in the ledger, or else takes something out of the batch that was in the way.
func (s *session) consult(ctx context.Context, batch tracers, entries []*entry) error {
	err := s.server.World.Become(ctx, slices.Concat(s.without(validating), batch.objects()))
	if refusal := new(world.Refusal); errors.As(err, &refusal) {
		if i := slices.IndexFunc(batch, func(t *tracer) bool { return slices.Contains(t.objects, refusal.Object) }); i >= 0 {
			return s.dropRefused(ctx, batch[i], entries)
		}
	}
	if err != nil {
		return err
	}
	plain, hearings := s.newTrial(cases.Variant{Policies: s.judge.suite.Policies}), map[hearingKey]*hearing{}
	plain.tracers = batch
	for _, c := range s.cases {
		for _, object := range c.objects {
			h, err := plain.hear(ctx, c, object)
			if errors.Is(err, errInterference) {
				return s.dropInterfering(batch)
			}
			if err != nil {
				return err
			}
			hearings[hearingKey{c, object}] = h
		}
	}
	for key, h := range hearings {
		if earlier := s.ledger.hearings[key]; earlier != nil {
			maps.Copy(h.heard, earlier.heard)
		}
	}
	s.ledger.hearings = hearings
	for _, t := range batch {
		for _, u := range t.units {
			s.ledger.known[u] = true
		}
	}
	return nil
}

func (t *trial) hear(ctx context.Context, c *admissionCase, object *source.Node) (h *hearing, err error) {
	h = &hearing{heard: objections{}}
	if h.request, err = t.newRequest(ctx, c, object); errors.As(err, new(unsendable)) {
		h.fault = err
		return h, nil
	}
	if err != nil {
		return nil, err
	}
	// Tracers only warn, so an answer to them is the bare one as well.
	answers, err := t.trace(ctx, h.request, t.tracers, h.heard)
	if err == nil && len(answers) == 0 {
		answers = make([]response, 1)
		answers[0], err = t.send(ctx, h.request)
	}
	if err != nil {
		return nil, err
	}
	for _, answer := range answers {
		if _, denied := t.namedDenial(answer); denied {
			return nil, errInterference
		}
	}
	for about, said := range h.heard {
		// Together, many mutants may pass a cost limit that none does alone.
		if about.rule == "" && slices.ContainsFunc(said, func(o objection) bool { return strings.Contains(o.said, "cost") }) {
			t.ledger.alone[about.frame] = true
		}
	}
	h.bare = answers[len(answers)-1] // the last had room for every warning
	h.others = t.pluginFindings(h.request, h.bare)
	return h, nil
}

// recall is rule, from the ledger.
func (t *trial) recall(c *admissionCase, object *source.Node) (ruling, error) {
	h := t.ledger.hearings[hearingKey{c, object}]
	if h.fault != nil {
		return ruling{}, h.fault
	}
	r := ruling{request: h.request, response: h.bare, findings: t.objectionFindings(h.heard, func(*source.Node) bool { return true })}
	r.overruled = slices.ContainsFunc(r.findings, refuses)
	r.conclude(h.others, r.overruled)
	return r, nil
}

// dropRefused finds the mutants that made the server refuse a tracer.
func (s *session) dropRefused(ctx context.Context, refused *tracer, entries []*entry) error {
	found, err := s.refuseUnviable(ctx, slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool {
		return !slices.ContainsFunc(e.subjects, func(s *subject) bool {
			return slices.ContainsFunc(s.rules, func(u unit) bool { return slices.Contains(refused.units, u) })
		})
	}))
	if !found {
		s.ledger.alone[refused.of.frame] = true
	}
	return err
}

// dropInterfering sets aside the frames that can refuse a request in spite of only warning: for a missing parameter, or a failed annotation.
func (s *session) dropInterfering(batch tracers) error {
	suspects := slices.DeleteFunc(slices.Clone(batch), func(t *tracer) bool {
		spec := t.of.policy.Get("spec")
		return spec.Get("paramKind") == nil && spec.Get("auditAnnotations") == nil
	})
	if len(suspects) == 0 {
		suspects = batch
	}
	for _, t := range suspects {
		s.ledger.alone[t.of.frame] = true
	}
	if len(suspects) == 0 {
		return errInterference
	}
	return nil
}
