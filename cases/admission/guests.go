package admission

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// guest is an engine at work on the session's server.
type guest struct {
	*engine.Engine
	running engine.Running
}

// become makes the server and its engines hold exactly the objects.
func (s *session) become(ctx context.Context, objects []*source.Node) error {
	others := objectsOf(nil, objects)
	if len(s.guests) == 0 || !s.server.World.Holds(others) {
		// An engine's policies would judge these writes.
		for _, g := range s.guests {
			if err := g.running.Clear(ctx); err != nil {
				return err
			}
		}
		if err := s.server.World.Become(ctx, others); err != nil {
			return err
		}
	}
	for _, g := range s.guests {
		if err := g.running.Install(ctx, objectsOf(g.Engine, objects), others); err != nil {
			return err
		}
	}
	return nil
}

// kill ends the engine that the variant stops, if it is one of this session's.
func (t *trial) kill() {
	for _, g := range t.guests {
		if g.Name == t.variant.Stopped {
			t.spent = true
			g.running.Kill()
		}
	}
}

// working lists the engines that the variant has not stopped.
func (t *trial) working() []guest {
	return slices.DeleteFunc(slices.Clone(t.guests), func(g guest) bool { return g.Name == t.variant.Stopped })
}

func (t *trial) ping(ctx context.Context) error {
	for _, g := range t.working() {
		if err := g.running.Ping(ctx); err != nil {
			return fmt.Errorf("%s no longer answers: %w", g.Name, err)
		}
	}
	return nil
}

// describe is the request as an engine sees it, but for the way to send it.
func (t *trial) describe(r *request) engine.Request {
	described := engine.Request{
		Resource: r.resource, Subresource: r.subresource, Object: r.object, Body: r.body,
		Namespace: t.named("Namespace", r.resource.Namespace(r.object)), User: r.as.user, Groups: r.as.groups,
	}
	if r.verb != audit {
		described.Operation = strings.ToUpper(string(r.verb))
	}
	return described
}

func (r *request) answer(a response) engine.Answer {
	return engine.Answer{Code: a.code, Admitted: r.admitted(a), Message: a.status.Message, Warnings: a.warnings}
}

// review sends the request once, with each of the engines looking on.
func (t *trial) review(ctx context.Context, r *ruling, watching []guest) (err error) {
	if len(watching) == 0 {
		r.response, err = t.send(ctx, r.request)
		return err
	}
	described := t.describe(r.request)
	described.Send = func(ctx context.Context, switches ...string) (engine.Answer, error) {
		r.switches = slices.Concat(r.switches, switches)
		err := t.review(ctx, r, watching[1:])
		return r.answer(r.response), err
	}
	report, err := watching[0].running.Review(ctx, described)
	r.take(watching[0].Engine, report)
	return err
}

func (r *ruling) take(e *engine.Engine, report engine.Report) {
	if r.reports == nil {
		r.reports = map[*engine.Engine]engine.Report{}
	}
	r.reports[e] = report
}

var unansweredWebhook = regexp.MustCompile(`^Internal error occurred: failed calling webhook "([^"]+)"`)

// engineFindings turns the engines' reports into findings. An error is the case's alone.
func (t *trial) engineFindings(r *ruling) (findings []proof.Finding, err error) {
	for _, g := range t.working() {
		report := r.reports[g.Engine]
		if report.Doubt != "" {
			return nil, unsendable{errors.New(report.Doubt)}
		}
		for _, result := range report.Results {
			f := t.finding(result.Effect, result.Policy, result.Path, result.Message)
			f.Name, f.Binding = result.Rule, result.Binding
			if result.Template != nil {
				f.Template, f.UnderTest = result.Template.Label(), f.UnderTest || slices.Contains(t.variant.Policies, result.Template)
			}
			findings = append(findings, f)
		}
	}
	// Only an engine that was stopped on purpose may be silent. Otherwise the answer stays no verdict.
	if m := unansweredWebhook.FindStringSubmatch(r.response.status.Message); m != nil && t.spent && len(t.webhookFindings(r.request, r.response)) == 0 {
		findings = append(findings, proof.Finding{
			Effect: proof.FailsClosed, Kind: "Webhook", Policy: t.variant.Stopped, Message: "it is stopped, and its webhook fails closed", UnderTest: true,
		})
	}
	return findings, nil
}

// scan has the engines audit the objects of all the audit cases at once.
func (t *trial) scan(ctx context.Context) error {
	var objects []*source.Node
	for _, c := range t.cases {
		for _, object := range c.objects {
			if c.verb == audit && t.variant.Wants(c.Name) && t.rejected[object.Ref().Placed()] == nil && findRef(objects, object.Ref()) == nil {
				objects = append(objects, object)
			}
		}
	}
	t.scanned = map[source.Ref]*ruling{}
	for _, object := range objects {
		t.scanned[object.Ref().Placed()] = &ruling{}
	}
	for _, g := range t.working() {
		auditor, audits := g.running.(engine.Auditor)
		if !audits || len(objects) == 0 {
			continue
		}
		reports, err := auditor.Audit(ctx, objects)
		if err != nil {
			return err
		}
		for i, object := range objects {
			t.scanned[object.Ref().Placed()].take(g.Engine, reports[i])
		}
	}
	return nil
}

// diagnoseEngines says why the engines' policies did not do what the case expects.
func (t *trial) diagnoseEngines(r ruling) (notes []proof.Note) {
	for _, policy := range t.variant.Policies {
		if e := engineOf(policy); e != nil && e.Diagnose != nil && (r.by == "" || slices.Contains(namesOf(policy), r.by)) {
			described := t.describe(r.request)
			// The first two names are the policy's own, and each rule has two more.
			if i := slices.Index(namesOf(policy), r.by); i >= 2 {
				described.Rule = e.Rules(policy)[i/2-1]
			}
			notes = append(notes, e.Diagnose(policy, described, r.reports[e])...)
		}
	}
	return notes
}
