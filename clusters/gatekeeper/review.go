package gatekeeper

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// The enforcement actions.
const (
	deny   = "deny"
	warn   = "warn"
	dryrun = "dryrun"
)

var effects = map[string]proof.Effect{deny: proof.Denies, warn: proof.Warns, dryrun: proof.Records}

const (
	violationEvent  = "violation"
	violationPrefix = "denied admission: "
)

var (
	// Gatekeeper reports a template's failure as a violation, which only its words tell from a decision.
	failure = regexp.MustCompile(`(?s)^(\[Implied by [^\]]+\] )?(` +
		`(\S+:\d+: )?eval_\w+_error: |unable to match constraints: |` +
		`\[?expression '.*' resulted in error: |\[?compilation (error|failed)|validation failed due to running out of cost budget)`)
	// It takes CEL that does not compile, and says so only when asked to run it.
	miscompiled = regexp.MustCompile(`compilation (error|failed)|fails to compile`)
)

// hearing is one request, and the violations that Gatekeeper logged of it.
type hearing struct {
	engine.Answer
	violations []record
	doubt      string
}

func (g *gatekeeper) hear(ctx context.Context, request engine.Request, switches ...string) (h hearing, err error) {
	if _, err := g.webhook.journal.next(); err != nil {
		return h, err
	}
	began := time.Now()
	if h.Answer, err = request.Send(ctx, switches...); err != nil {
		return h, err
	}
	if time.Since(began) >= patience {
		h.doubt = fmt.Sprintf("the answer took over %s, so the server may have given up on Gatekeeper", patience)
	}
	records, err := g.webhook.journal.next()
	for _, r := range records {
		if r.Event == violationEvent && r.User == request.User {
			r.Message = strings.TrimPrefix(r.Message, violationPrefix)
			h.violations = append(h.violations, r)
		}
	}
	return h, err
}

// reached is false where something else refused the request before the webhooks were called.
func (h hearing) reached() bool {
	return h.Admitted || len(h.violations) > 0
}

func (g *gatekeeper) Review(ctx context.Context, request engine.Request) (engine.Report, error) {
	h, err := g.hear(ctx, request)
	report := engine.Report{Reached: h.reached(), Doubt: h.doubt}
	for _, v := range h.violations {
		constraint := constraintOf(v, g.own)
		if constraint == nil {
			return report, fmt.Errorf("Gatekeeper still enforces %s/%s", v.ConstraintKind, v.Constraint) //nolint:staticcheck // a name
		}
		template := templateOf(constraint, g.own)
		if v.failed() && miscompiled.MatchString(v.Message) {
			return report, &world.Refusal{Object: template, Reason: errors.New(v.Message)}
		}
		actions := v.ScopedActions
		if len(actions) == 0 {
			actions = []string{v.Action}
		}
		for _, action := range actions {
			report.Results = append(report.Results, v.result(effects[action], constraint, template))
			if action == deny && h.Admitted {
				report.Doubt = fmt.Sprintf("%s denied the request, and the server admitted it all the same", constraint.Ref())
			}
		}
	}
	return report, err
}

func constraintOf(v record, own []*source.Node) *source.Node {
	if i := slices.IndexFunc(own, v.isOf); i >= 0 {
		return own[i]
	}
	return nil
}

func (r record) isOf(constraint *source.Node) bool {
	return constraint.Ref().Name == r.Constraint && constraint.Is(constraints, r.ConstraintKind)
}

func (r record) failed() bool { return failure.MatchString(r.Message) }

func (r record) result(effect proof.Effect, constraint, template *source.Node) engine.Result {
	if r.failed() && effect == proof.Denies {
		effect = proof.FailsClosed
	} else if r.failed() {
		effect = proof.FailsOpen
	}
	return engine.Result{Effect: effect, Policy: constraint, Template: template, Message: r.Message}
}
