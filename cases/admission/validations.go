package admission

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

var (
	policyDenial = regexp.MustCompile(`(?s)^ValidatingAdmissionPolicy '([^']+)' (?:with binding '([^']+)' )?denied request: (.*)`)
	// policyError matches the server's own words for a policy that could not be evaluated.
	policyError = regexp.MustCompile(`(?s)^(\[?expression '.*' resulted in error|failed to configure|compilation (error|failed)|` +
		`failed messageExpression|validation failed due to|runtime cost|unexpected internal error|valueExpression|failed to )`)
)

// namedDenial is the one validating policy that the answer itself names. It
// reads as a failure, and only a tracer can show that it was a decision.
func (t *trial) namedDenial(answer response) (proof.Finding, bool) {
	for _, cause := range answer.causes() {
		m := policyDenial.FindStringSubmatch(cause.Message)
		if m == nil {
			continue
		}
		policy, binding := t.named(validating, m[1]), m[2]
		// A missing parameter fails a tracer just as it fails the original.
		if tracer := t.tracers.named(m[1]); tracer != nil {
			if policy = tracer.of.policy; binding != "" {
				binding = tracer.of.bindings[tracer.bindings[binding]].Ref().Name
			}
		}
		f := t.finding(proof.FailsClosed, policy, nil, m[3])
		f.Binding = binding
		return f, true
	}
	return proof.Finding{}, false
}

// validationFindings asks the tracers, and checks that they agree with the answer.
func (t *trial) validationFindings(ctx context.Context, r *request, answer response) ([]proof.Finding, error) {
	named, refused := t.namedDenial(answer)
	if r.verb == get || r.verb == audit || !refused && !r.admitted(answer) {
		return nil, nil
	}
	heard := objections{}
	if _, err := t.trace(ctx, r, t.tracers, heard); err != nil {
		return nil, err
	}
	findings := t.objectionFindings(heard, answer.warned)
	denies := func(f proof.Finding) bool { return f.Effect == proof.Denies }
	explained := slices.ContainsFunc(findings, func(f proof.Finding) bool { return refuses(f) && f.Policy == named.Policy })
	switch {
	case refused && !explained && policyError.MatchString(named.Message):
		// Beside a real denial this failure is named only by chance, and the evidence must not vary.
		if !slices.ContainsFunc(findings, denies) {
			findings = append(findings, named)
		}
	case refused != slices.ContainsFunc(findings, refuses), refused && !explained:
		return nil, unsendable{fmt.Errorf("the request was judged differently when it was sent again to trace the rule (first answer: %d %s); "+
			"a policy that reads a generated name or request.userInfo.extra can do that", answer.code, answer.status.Message)}
	}
	return findings, nil
}

// objectionFindings says what the objections amount to under the subjects' own bindings.
func (t *trial) objectionFindings(heard objections, warned func(binding *source.Node) bool) (findings []proof.Finding) {
	for _, s := range t.subjects {
		for _, o := range heard[unit{frame: s.frame}] {
			findings = append(findings, t.objectionFinding(s, nil, o, warned))
		}
		for i, u := range s.rules {
			for _, o := range heard[u] {
				path := source.Keys("spec", "validations").Index(i)
				rule := s.policy.At(path)
				o.said = cmp.Or(o.said, strings.TrimSpace(rule.Get("message").Text()), "failed expression: "+strings.TrimSpace(rule.Get("expression").Text()))
				if !o.decided {
					o.said = "the expression resulted in error: " + o.said
				}
				findings = append(findings, t.objectionFinding(s, path, o, warned))
			}
		}
	}
	return findings
}

func (t *trial) objectionFinding(s *subject, path source.Path, o objection, warned func(*source.Node) bool) proof.Finding {
	binding := s.bindings[o.binding]
	actions := binding.Get("spec", "validationActions").Texts()
	effect := proof.Audits
	switch deny := slices.Contains(actions, "Deny"); {
	case deny && o.decided:
		effect = proof.Denies
	case deny:
		effect = proof.FailsClosed
	case !o.decided:
		effect = proof.FailsOpen
	case slices.Contains(actions, "Warn") && warned(binding) && !strings.Contains(o.said, "\n"):
		effect = proof.Warns
	}
	f := t.finding(effect, s.policy, path, o.said)
	f.Binding = binding.Ref().Name
	return f
}

func refuses(f proof.Finding) bool { return f.Effect == proof.Denies || f.Effect == proof.FailsClosed }

// warned reports whether the client really was warned by the binding.
func (a response) warned(binding *source.Node) bool {
	return slices.ContainsFunc(a.warnings, func(warning string) bool {
		m := policyWarning.FindStringSubmatch(warning)
		return m != nil && m[2] == binding.Ref().Name
	})
}
