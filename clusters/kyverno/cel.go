package kyverno

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/kyverno/policy"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// celCall returns the first call in which the API server asked for p. The path of a webhook lists its policies.
func (h *hearing) celCall(route string, p *source.Node) (call, bool) {
	i := slices.IndexFunc(h.calls, func(c call) bool {
		names, ok := strings.CutPrefix(c.path, route+"/")
		namespace := policy.Namespace(p)
		return ok && slices.Contains(strings.Split(names, "/"), p.Ref().Name) && (namespace == "" || namespace == c.request.Namespace)
	})
	if i < 0 {
		return call{}, false
	}
	return h.calls[i], true
}

// celSaid returns what a call said of p in its refusal or its warnings.
func celSaid(c call, p *source.Node) (e entry, refused, warned bool) {
	for word, result := range map[string]outcome{"failed": failed, "error": broken} {
		head := "Policy " + p.Ref().Name + " " + word + ": "
		for i, text := range append([]string{c.refusal()}, c.response.Warnings...) {
			if _, rest, ok := strings.Cut("; "+text, "; "+head); ok {
				e.Result, refused, warned = result, refused || i == 0, warned || i > 0
				e.Message, _, _ = strings.Cut(rest, "; Policy ")
			}
		}
	}
	return e, refused, warned
}

// celResult traces an entry to its validation. Kyverno stops at the first that is not met.
func celResult(p *source.Node, e entry, effect proof.Effect) engine.Result {
	r := engine.Result{Effect: effect, Policy: p, Message: strings.TrimSpace(e.Message)}
	validations := p.Get("spec", "validations").Elements()
	index, err := strconv.Atoi(e.Properties["cel.validationIndex"])
	if err != nil {
		index = slices.IndexFunc(validations, func(v *source.Node) bool { return v.Get("message") != nil && v.Get("message").Text() == e.Message })
	}
	if effect == proof.Passes {
		r.Message = ""
	} else if index >= 0 && index < len(validations) {
		r.Path = source.Keys("spec", "validations").Index(index)
	}
	return r
}

func (h *hearing) readValidating(ctx context.Context, p *source.Node) error {
	c, asked := h.celCall(routeOf(p), p)
	if !asked {
		return nil
	}
	t, err := h.traceCEL(ctx, routeOf(p), tracerName(policy.Key(p)), c.request)
	if err != nil {
		return err
	}
	if t.objectionsOnly {
		h.Untold = append(h.Untold, p)
	}
	own, refused, warned := celSaid(c, p)
	objects := slices.ContainsFunc(t.entries, func(e entry) bool { return quiet[e.Result] == "" })
	if speaks := slices.ContainsFunc(policy.Actions(p), func(a string) bool { return a != "Audit" }); speaks && objects != (own.Result != "") {
		h.differs(p)
	}
	for _, e := range t.entries {
		var record []entry
		if e.objects() && !h.refused && !warned {
			if record, err = h.celRecord(ctx, c, p); err != nil {
				return err
			}
		}
		h.Results = append(h.Results, celResult(p, e, effect(e.Result, refused, warned, slices.ContainsFunc(record, entry.objects))))
	}
	return nil
}

// celRecord returns what the call records of p when it is no dry run. That is nothing if any policy of its webhook can deny.
func (h *hearing) celRecord(ctx context.Context, c call, p *source.Node) ([]entry, error) {
	_, in, err := h.tap.replay(ctx, c.path, c.request)
	defer in.close()
	about := func(e entry) bool { return e.Policy == policy.Key(p) }
	return slices.DeleteFunc(slices.Clone(in.find(about)), func(e entry) bool { return !about(e) }), err
}

func (h *hearing) readImageValidating(ctx context.Context, p *source.Node) error {
	for _, route := range []string{path.Dir(routeOf(p)) + "/mutate", routeOf(p)} {
		c, asked := h.celCall(route, p)
		if !asked {
			continue
		}
		if e, refused, warned := celSaid(c, p); e.Result != "" && (refused || c.validates()) {
			h.Results = append(h.Results, celResult(p, e, effect(e.Result, refused, warned, false)))
			return nil
		}
		if !c.validates() {
			continue
		}
		record, err := h.celRecord(ctx, c, p)
		if err != nil {
			return err
		}
		for _, e := range record {
			if e.Result != "" {
				h.Results = append(h.Results, celResult(p, e, effect(e.Result, false, false, true)))
			}
		}
		if len(record) == 0 {
			h.Untold = append(h.Untold, p)
		}
	}
	return nil
}

// readMutating asks the policy alone whether it changes the object.
func (h *hearing) readMutating(ctx context.Context, p *source.Node) error {
	c, asked := h.celCall(routeOf(p), p)
	if !asked {
		return nil
	}
	for _, other := range h.calls {
		if _, message, ok := strings.Cut(other.refusal(), "Policy "+p.Ref().Name+": "); ok && other.to(routeOf(p)) {
			h.Results = append(h.Results, engine.Result{Effect: proof.FailsClosed, Policy: p, Message: strings.TrimSuffix(message, "]")})
			return nil
		}
	}
	alone, err := h.tap.rehearse(ctx, routeOf(p)+"/"+p.Ref().Name, c.request)
	if err == nil && len(alone.response.Patch) > len("[]") {
		h.Results = append(h.Results, engine.Result{Effect: proof.Passes, Policy: p})
	}
	return err
}
