package admission

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

var (
	policyDenial  = regexp.MustCompile(`(?s)^ValidatingAdmissionPolicy '([^']+)' (?:with binding '([^']+)' )?denied request: (.*)`)
	policyWarning = regexp.MustCompile(`(?s)^Validation failed for ValidatingAdmissionPolicy '([^']+)' with binding '([^']+)': (.*)`)
	tracedRule    = regexp.MustCompile(`^\[(\d+)\] ?(.*)`)
	tracedError   = regexp.MustCompile(`^expression 'variables\.` + ruleVariable + `(\d+)' resulted in error: (?:composited variable "\w+" fails to evaluate: )?(.*)`)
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
		// A missing parameter fails a tracer just as it fails the original.
		policy := cmp.Or(t.tracers.originals[m[1]], t.named(validating, m[1]))
		f := t.finding(proof.FailsClosed, policy, nil, m[3])
		f.Binding = cmp.Or(t.tracers.originals[m[2]].Ref().Name, m[2])
		return f, true
	}
	return proof.Finding{}, false
}

// validationFindings asks the tracers, and checks that they agree with the answer.
func (t *trial) validationFindings(ctx context.Context, r *request, answer response) ([]proof.Finding, error) {
	named, refused := t.namedDenial(answer)
	if r.verb == get || !refused && !r.admitted(answer) {
		return nil, nil
	}
	findings, err := t.trace(ctx, r, answer, t.tracers.names)
	if err != nil {
		return nil, err
	}
	denies := func(f proof.Finding) bool { return f.Effect == proof.Denies }
	refuses := func(f proof.Finding) bool { return denies(f) || f.Effect == proof.FailsClosed }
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

func (t *trial) trace(ctx context.Context, r *request, verdict response, names []string) ([]proof.Finding, error) {
	if len(names) == 0 {
		return nil, nil
	}
	answer, err := t.send(ctx, r, names...)
	if err != nil {
		return nil, err
	}
	if half := len(names) / 2; half > 0 && maybeCut(answer.warnings) {
		first, err := t.trace(ctx, r, verdict, names[:half])
		if err != nil {
			return nil, err
		}
		second, err := t.trace(ctx, r, verdict, names[half:])
		return append(first, second...), err
	}
	var findings []proof.Finding
	for _, warning := range answer.warnings {
		if m := policyWarning.FindStringSubmatch(warning); m != nil && t.tracers.originals[m[1]] != nil {
			findings = append(findings, t.readTrace(t.tracers.originals[m[1]], t.tracers.originals[m[2]], m[3], verdict))
		}
	}
	return findings, nil
}

// maybeCut reports whether the warnings may have passed the server's limit,
// beyond which it shortens each and then drops the rest.
func maybeCut(warnings []string) bool {
	const total, each = 4096, 256
	sum := 0
	for _, warning := range warnings {
		length := utf8.RuneCountInString(warning)
		if sum += length; length == each || sum > total-each {
			return true
		}
	}
	return false
}

func (t *trial) readTrace(policy, binding *source.Node, said string, verdict response) proof.Finding {
	m := tracedRule.FindStringSubmatch(said)
	decided := m != nil
	if !decided {
		m = tracedError.FindStringSubmatch(said)
	}
	var path source.Path
	if m != nil {
		index, _ := strconv.Atoi(m[1])
		path = source.Keys("spec", "validations").Index(index)
		rule := policy.At(path)
		said = cmp.Or(m[2], strings.TrimSpace(rule.Get("message").Text()), "failed expression: "+strings.TrimSpace(rule.Get("expression").Text()))
		if !decided {
			said = "the expression resulted in error: " + said
		}
	}
	actions := binding.Get("spec", "validationActions").Texts()
	effect := proof.Audits
	switch deny := slices.Contains(actions, "Deny"); {
	case deny && decided:
		effect = proof.Denies
	case deny:
		effect = proof.FailsClosed
	case !decided:
		effect = proof.FailsOpen
	case slices.Contains(actions, "Warn") && warnedBy(verdict, binding) && !strings.Contains(said, "\n"):
		effect = proof.Warns
	}
	f := t.finding(effect, policy, path, said)
	f.Binding = binding.Ref().Name
	return f
}

// warnedBy reports whether the client really was warned.
func warnedBy(answer response, binding *source.Node) bool {
	return slices.ContainsFunc(answer.warnings, func(warning string) bool {
		m := policyWarning.FindStringSubmatch(warning)
		return m != nil && m[2] == binding.Ref().Name
	})
}
