package kyverno

import (
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/kyverno/policy"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// hearing is one request, the calls that it caused, and what they come to.
type hearing struct {
	*running
	calls []call
	// refused means that one of Kyverno's webhooks did.
	refused bool
	// unrouted means that the API server could not evaluate a webhook's match conditions, and refused for that.
	unrouted bool
	engine.Report
}

// readers each trace what one family of policy did.
var readers = map[policy.Family]func(*hearing, context.Context, *source.Node) error{
	policy.Classic:         (*hearing).readClassic,
	policy.Validating:      (*hearing).readValidating,
	policy.Mutating:        (*hearing).readMutating,
	policy.ImageValidating: (*hearing).readImageValidating,
	policy.Generating:      (*hearing).leaveUntold,
}

func (h *hearing) leaveUntold(_ context.Context, p *source.Node) error {
	h.Untold = append(h.Untold, p)
	return nil
}

func (k *running) Review(ctx context.Context, request engine.Request) (engine.Report, error) {
	h, err := k.hear(ctx, request, false)
	if err == nil {
		k.heard[identify(request)] = h
	}
	return h.Report, err
}

// identify tells apart the requests that Kyverno could judge differently.
func identify(r engine.Request) string {
	return digest(fmt.Sprint(r.Operation, r.Resource, r.Subresource), r.User, fmt.Sprint(r.Groups), r.Object.Compact(), r.Body.Compact())
}

// hear sends the request. If muted, the API server answers as if no validating rule had objected.
func (k *running) hear(ctx context.Context, request engine.Request, muted bool) (h *hearing, err error) {
	h = &hearing{running: k}
	k.gateway.Refused()
	var answer engine.Answer
	h.calls, err = k.tap.during(func(r *admissionv1.AdmissionRequest) bool { return r.UserInfo.Username == request.User }, muted, func() error {
		answer, err = request.Send(ctx)
		return err
	})
	if err != nil {
		return h, err
	}
	if i := slices.IndexFunc(h.calls, func(c call) bool { return c.response == nil }); i >= 0 {
		h.Doubt = fmt.Sprintf("Kyverno gave the API server no answer in time at %s", h.calls[i].path)
		return h, k.Ping(ctx)
	}
	h.Reached = answer.Admitted || slices.ContainsFunc(h.calls, call.validates)
	h.refused = slices.ContainsFunc(h.calls, func(c call) bool { return !c.response.Allowed })
	for _, p := range k.own {
		if read := readers[policy.FamilyOf(p)]; read != nil {
			if err := read(h, ctx, p); err != nil {
				return h, err
			}
		}
	}
	h.readRouting(answer)
	if i := slices.IndexFunc(h.calls, func(c call) bool { return !c.response.Allowed }); i >= 0 && !slices.ContainsFunc(h.Results, refuses) {
		h.doubt("Kyverno refused the request, and no rule did: %s", strings.TrimSpace(h.calls[i].refusal()))
	}
	if hosts := k.gateway.Refused(); len(hosts) > 0 {
		h.Doubt = egressDoubt(hosts)
	}
	h.Results = overrule(h.Results)
	return h, nil
}

// asPod undoes what Kyverno does to an expression for Pod controllers.
var asPod = strings.NewReplacer("spec.jobTemplate.", "", "spec.template.", "")

// readRouting finds the policies whose match conditions failed in the API server, which then calls no webhook.
func (h *hearing) readRouting(answer engine.Answer) {
	_, why, _ := strings.Cut(answer.Message, " is forbidden: ")
	if h.unrouted = !h.refused && strings.Contains(why, "' resulted in error: "); !h.unrouted {
		return
	}
	for _, p := range h.own {
		for _, list := range []source.Path{source.Keys("spec", "matchConditions"), source.Keys("spec", "webhookConfiguration", "matchConditions")} {
			for i, condition := range p.At(list).Elements() {
				if !policy.IsException(p) && !policy.FailsOpen(p) && strings.Contains(asPod.Replace(why), asPod.Replace(condition.Get("expression").Text())) {
					h.Results = append(h.Results, engine.Result{Effect: proof.FailsClosed, Policy: p, Path: list.Index(i), Message: why})
				}
			}
		}
	}
}

func egressDoubt(hosts []string) string {
	return fmt.Sprintf("a policy tried to reach %s, and teeth lets nothing leave this machine; "+
		"put the Image in `setup`, or allow it with --allow-egress", strings.Join(hosts, " and "))
}

func (h *hearing) doubt(format string, args ...any) {
	if h.Doubt == "" {
		h.Doubt = fmt.Sprintf(format, args...)
	}
}

// differs is for a rule whose tracer disagrees with what the API server was told.
func (h *hearing) differs(p *source.Node) {
	h.doubt("%s judged the request differently when it was sent again to trace the rule; a policy that reads the time or request.dryRun can do that", p.Ref())
}

func refuses(r engine.Result) bool { return r.Effect == proof.Denies || r.Effect == proof.FailsClosed }

// overrule takes back the warnings and records of a request that is refused, which depend on what shares a webhook.
func overrule(results []engine.Result) []engine.Result {
	refused := slices.ContainsFunc(results, refuses)
	for i, r := range results {
		if refused && (r.Effect == proof.Warns || r.Effect == proof.Records) {
			results[i].Effect = proof.Audits
		}
	}
	return results
}

// quiet is the effect of each outcome that is no objection.
var quiet = map[outcome]proof.Effect{passed: proof.Passes, skipped: proof.Skips}

// effect is what an outcome comes to, given how it was made known.
func effect(o outcome, refused, warned, recorded bool) proof.Effect {
	switch {
	case quiet[o] != "":
		return quiet[o]
	case o == broken && refused:
		return proof.FailsClosed
	case o == broken:
		return proof.FailsOpen
	case refused:
		return proof.Denies
	case warned:
		return proof.Warns
	case recorded:
		return proof.Records
	}
	return proof.Audits
}
