package admission

import (
	"context"
	"errors"
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// tryWithEngines is TryAll where an engine runs: it screens what it can, and the rest is tried alone.
func (s *session) tryWithEngines(ctx context.Context, variants []cases.Variant, done func(int, cases.Outcome)) error {
	var all, batch, stopping []*entry
	for i, variant := range variants {
		e := &entry{trial: s.newTrial(variant), done: func(outcome cases.Outcome) { done(i, outcome) }}
		if variant.Stopped != "" { // last, since each costs a server
			stopping = append(stopping, e)
			continue
		}
		if all = append(all, e); variant.Narrow && len(objectsOf(nil, s.changed(variant))) == 0 {
			batch = append(batch, e)
		}
	}
	if err := s.renew(ctx); err != nil {
		return err
	}
	if screener := s.screener(); screener != nil && len(batch) > 1 {
		bound, cancel := s.server.Bind(ctx)
		defer cancel()
		if err := s.forecast(bound, screener, batch); err != nil {
			if err = s.fault(err, nil); !cases.Recoverable(err) {
				return err
			}
		}
	}
	for _, e := range slices.Concat(all, stopping) {
		if !e.settled {
			if err := cases.TryEach(ctx, s, []cases.Variant{e.variant}, func(_ int, outcome cases.Outcome) { e.settle(outcome) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// screener returns the session's engine, if it can screen and only its answers to dry runs decide the cases.
func (s *session) screener() engine.Screener {
	if len(s.guests) != 1 || slices.ContainsFunc(objectsOf(nil, s.objects(s.judge.suite.Policies)), world.Intercepts) ||
		slices.ContainsFunc(s.cases, func(c *admissionCase) bool { return !c.dry() || c.metering != nil }) {
		return nil
	}
	screener, _ := s.guests[0].running.(engine.Screener)
	return screener
}

// forecast settles the entries that the engine can vouch for.
func (s *session) forecast(ctx context.Context, screener engine.Screener, entries []*entry) error {
	plain, g := s.newTrial(cases.Variant{Policies: s.judge.suite.Policies}), s.guests[0]
	if err := s.become(ctx, plain.installed); err != nil {
		return err
	}
	batch := engine.Batch{Written: objectsOf(g.Engine, plain.installed), Others: objectsOf(nil, plain.installed)}
	for _, e := range entries {
		batch.Variants = append(batch.Variants, objectsOf(g.Engine, e.installed))
	}
	hearings, places := map[hearingKey]*hearing{}, map[*hearing]int{}
	for _, c := range s.cases {
		for _, object := range c.objects {
			h := &hearing{}
			hearings[hearingKey{c, object}] = h
			if h.request, h.fault = s.newRequest(ctx, c, object); errors.As(h.fault, new(unsendable)) {
				continue
			} else if h.fault != nil {
				return h.fault
			}
			described := plain.describe(h.request)
			described.Send = func(ctx context.Context, switches ...string) (_ engine.Answer, err error) {
				h.bare, err = s.send(ctx, h.request, switches...)
				return h.answer(h.bare), err
			}
			places[h], batch.Requests = len(batch.Requests), append(batch.Requests, described)
		}
	}
	outcomes := map[*entry]cases.Outcome{}
	err := screener.Screen(ctx, batch, func(i int, reports []engine.Report, refusal error) {
		e := entries[i]
		if refusal != nil {
			outcomes[e] = cases.Outcome{Err: s.fault(refusal, e.variant.Policies)}
			return
		}
		observations, err := e.observeAll(func(c *admissionCase, object *source.Node) (ruling, error) {
			h := hearings[hearingKey{c, object}]
			if h.fault != nil {
				return ruling{}, h.fault
			}
			return e.foresee(h, g.Engine, reports[places[h]])
		})
		outcomes[e] = cases.Outcome{Observations: observations, Err: err}
	})
	if err == nil {
		err = plain.ping(ctx)
	}
	if err != nil {
		return err
	}
	for e, outcome := range outcomes {
		e.settle(outcome)
	}
	return nil
}

// foresee is rule, from the answer without the engine's objections and the engine's report.
func (t *trial) foresee(h *hearing, e *engine.Engine, report engine.Report) (r ruling, err error) {
	r = ruling{request: h.request, response: h.bare}
	r.take(e, report)
	if r.results, err = t.engineFindings(&r); err != nil {
		return r, err
	}
	r.overruled = slices.ContainsFunc(r.results, refuses)
	r.conclude(t.pluginFindings(r.request, r.response), false)
	return r, nil
}
