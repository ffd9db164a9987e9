package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// trial is one variant, live on the session's server.
type trial struct {
	*session
	variant   cases.Variant
	installed []*source.Node
	subjects  []*subject
	tracers   tracers
	// standIns is set where copies act for the variant's mutating policies.
	standIns *standIns
	// scanned holds what the engines' audits said of each object.
	scanned map[source.Ref]*ruling
}

// ruling is one request, and what the answer means.
type ruling struct {
	*request
	response response
	findings []proof.Finding
	// reports are the engines', results all that is in them, and quiet those that are no objection.
	reports        map[*engine.Engine]engine.Report
	results, quiet []proof.Finding
	yield
	readings []reading
	// overruled means that the response came with the validating policies set aside, and that one of them refuses.
	overruled bool
	// verdict is empty if the answer is none; reason then says what it was.
	verdict proof.Verdict
	reason  string
}

// readers each know the words of one part of the server, and trace them to rules.
var readers = []func(*trial, *request, response) []proof.Finding{
	(*trial).mutationFindings,
	(*trial).webhookFindings,
	(*trial).podSecurityFindings,
	(*trial).limitFindings,
	(*trial).rbacFindings,
	(*trial).immutableFindings,
	(*trial).schemaFindings,
}

// observe judges the case once. An error means that the server is lost.
func (t *trial) observe(c *admissionCase, rule func(*admissionCase, *source.Node) (ruling, error)) (proof.Observation, error) {
	var rulings []ruling
	for _, object := range c.objects {
		r, err := rule(c, object)
		if fault := new(unsendable); errors.As(err, fault) {
			o := proof.Observation{Case: c.Name, Status: proof.CaseError, Detail: fault.Error()}
			if errors.As(fault.error, new(unreal)) {
				o.Observed = proof.Invalid
				// A CRD under test is to blame for what it does not serve.
				if _, unserved := t.server.World.Resource(object); unserved != nil && c.Expect == proof.Admitted && slices.ContainsFunc(t.judge.suite.Policies, world.IsCRD) {
					o.Status = proof.Failed
				}
			}
			return o, nil
		}
		if err != nil {
			return proof.Observation{}, err
		}
		rulings = append(rulings, r)
	}
	observation := t.compare(c, rulings)
	for _, r := range rulings {
		observation.Readings = append(observation.Readings, recordReadings(r.readings)...)
		if t.variant.Baseline || c.generation != nil || t.searching && t.judge.mutates() {
			observation.Exchanges = append(observation.Exchanges, r.exchange())
		}
	}
	return observation, nil
}

// observeAll judges the cases that the variant asks for.
func (t *trial) observeAll(rule func(*admissionCase, *source.Node) (ruling, error)) (observations []proof.Observation, err error) {
	reaches := t.reach(t.variant)
	for _, c := range t.cases {
		if t.variant.Wants(c.Name) && reaches(c) {
			observation, err := t.observe(c, rule)
			if err != nil {
				return nil, err
			}
			observations = append(observations, observation)
		}
	}
	return observations, nil
}

// ask judges the cases by sending them.
func (t *trial) ask(ctx context.Context) ([]proof.Observation, error) {
	if err := t.scan(ctx); err != nil {
		return nil, err
	}
	observations, err := t.observeAll(func(c *admissionCase, object *source.Node) (ruling, error) { return t.rule(ctx, c, object) })
	if err != nil {
		return nil, err
	}
	return observations, t.ping(ctx)
}

func (t *trial) rule(ctx context.Context, c *admissionCase, object *source.Node) (r ruling, err error) {
	if r.request, err = t.newRequest(ctx, c, object); err != nil {
		return r, err
	}
	if t.standIns != nil {
		r.switches = t.standIns.switches
	}
	watching := t.working()
	if c.verb == audit {
		watching, r.reports = nil, t.scanned[object.Ref().Placed()].reports
	}
	if err = t.review(ctx, &r, watching); err != nil {
		return r, err
	}
	if r.results, err = t.engineFindings(&r); err != nil {
		return r, err
	}
	if t.standIns != nil && !t.standIns.unmask(&r.response) {
		return r, errInterference
	}
	if r.findings, err = t.validationFindings(ctx, r.request, r.response); err != nil {
		return r, err
	}
	_, byPolicy := t.namedDenial(r.response)
	r.conclude(t.pluginFindings(r.request, r.response), byPolicy)
	if c.generation != nil {
		err = t.generate(ctx, &r)
	}
	if c.metering != nil && err == nil {
		err = t.meter(ctx, &r)
	}
	return r, err
}

func (t *trial) pluginFindings(r *request, answer response) (findings []proof.Finding) {
	for _, read := range readers {
		findings = append(findings, read(t, r, answer)...)
	}
	return findings
}

// conclude adds what the rest of the server found to what the validating policies did, and decides.
func (r *ruling) conclude(others []proof.Finding, byPolicy bool) {
	for _, f := range others {
		// The text of a validating policy's denial is its author's, and may read like any other.
		if !byPolicy || f.Effect == proof.Warns {
			r.findings = append(r.findings, f)
		}
	}
	slices.SortFunc(r.findings, compareFindings)
	r.findings = slices.Compact(r.findings)
	// An engine's equal findings are separate violations, which a case may count.
	for _, f := range r.results {
		if f.Effect == proof.Passes || f.Effect == proof.Skips {
			r.quiet = append(r.quiet, f)
		} else {
			r.findings = append(r.findings, f)
		}
	}
	slices.SortFunc(r.findings, compareFindings)
	slices.SortFunc(r.quiet, compareFindings)
	r.decide()
}

func compareFindings(a, b proof.Finding) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Policy, b.Policy), cmp.Compare(a.Binding, b.Binding),
		cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Effect, b.Effect))
}

// admitted counts "already exists", which comes after admission.
func (r *request) admitted(answer response) bool {
	return answer.object != nil || r.verb == create && answer.status.Reason == metav1.StatusReasonAlreadyExists
}

func (r *ruling) decide() {
	switch code, admitted := r.response.code, r.admitted(r.response) && !r.overruled; {
	case admitted && len(r.counted(proof.Warns)) > 0:
		r.verdict = proof.Warned
	case admitted && len(r.counted(proof.Records)) > 0:
		r.verdict = proof.Audited
	case admitted:
		r.verdict = proof.Admitted
	case len(r.counted(proof.Denies)) > 0:
		r.verdict = proof.Denied
	case len(r.counted(proof.FailsClosed)) > 0:
		r.verdict = proof.Errored
	case len(r.with(proof.Denies)) > 0:
		r.verdict = proof.Denied
	case len(r.with(proof.FailsClosed)) > 0:
		r.verdict = proof.Errored
	case code == http.StatusUnprocessableEntity || code == http.StatusBadRequest:
		r.verdict, r.reason = proof.Invalid, r.response.reason()
	default:
		r.reason = r.response.reason()
	}
}

// reason is the server's message, with its causes in a fixed order.
func (a response) reason() string {
	var causes []string
	for _, cause := range a.causes() {
		causes = append(causes, causeText(cause))
	}
	if len(causes) == 0 {
		return a.status.Message
	}
	slices.Sort(causes)
	return strings.Join(slices.Compact(causes), "; ")
}

func causeText(cause metav1.StatusCause) string {
	if cause.Field == "" || cause.Field == "<nil>" {
		return cause.Message
	}
	return fmt.Sprintf("%s: %s", cause.Field, cause.Message)
}

func (r *ruling) with(effect proof.Effect) []proof.Finding {
	return slices.DeleteFunc(slices.Clone(r.findings), func(f proof.Finding) bool { return f.Effect != effect })
}

// counted is with, for the policies under test only.
func (r *ruling) counted(effect proof.Effect) []proof.Finding {
	return slices.DeleteFunc(r.with(effect), func(f proof.Finding) bool { return !f.UnderTest })
}

// finding describes the rule at path in policy.
func (t *trial) finding(effect proof.Effect, policy *source.Node, path source.Path, message string) proof.Finding {
	ref := policy.Ref()
	return proof.Finding{
		Effect: effect, Kind: ref.Kind, Policy: ref.Name, Rule: path.String(), Position: policy.PositionOf(path),
		Message: message, UnderTest: slices.Contains(t.variant.Policies, policy),
	}
}

// named finds an installed object that is cluster-scoped.
func (t *trial) named(kind, name string) *source.Node {
	for _, object := range t.installed {
		if ref := object.Ref(); ref.Kind == kind && ref.Name == name {
			return object
		}
	}
	return nil
}

func (r *ruling) exchange() proof.Exchange {
	return proof.Exchange{
		Request: r.request.record(),
		Answer: proof.Answer{
			Code: r.response.code, Verdict: r.verdict, Findings: r.findings, Quiet: r.quiet, Generated: r.yield.record(), Message: r.reason,
			Volatile: &proof.Payload{Object: redacted(r.response.object), Message: r.response.status.Message, Warnings: r.response.warnings},
		},
	}
}
