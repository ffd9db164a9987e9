package admission

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// ruleVerdicts speak of the policy or rule that `by` names, whatever the others did.
var ruleVerdicts = []proof.Verdict{proof.Violated, proof.Satisfied, proof.Exempt, proof.Spared}

// outcomes says what each effect makes of a rule. Of several, the first counts.
var outcomes = []struct {
	verdict proof.Verdict
	effects []proof.Effect
}{
	{proof.Errored, []proof.Effect{proof.FailsClosed, proof.FailsOpen}},
	{proof.Violated, []proof.Effect{proof.Denies, proof.Warns, proof.Records, proof.Audits}},
	{proof.Satisfied, []proof.Effect{proof.Passes}},
	{proof.Exempt, []proof.Effect{proof.Skips}},
}

// namesOf lists what `by` may call a policy and its rules.
func namesOf(policy *source.Node) []string {
	ref := policy.Ref()
	names := []string{ref.Name, ref.Kind + "/" + ref.Name}
	if e := engineOf(policy); e != nil && e.Rules != nil {
		for _, rule := range e.Rules(policy) {
			names = append(names, names[0]+"/"+rule, names[1]+"/"+rule)
		}
	}
	return names
}

// names reports whether the finding is of what `by` names.
func (c *admissionCase) names(f proof.Finding) bool {
	names := []string{"", f.Policy, f.Kind + "/" + f.Policy, f.Binding, f.Kind + "Binding/" + f.Binding}
	if _, name, shared := strings.Cut(f.Template, "/"); shared {
		names = append(names, f.Template, name)
	}
	if f.Name != "" {
		names = append(names, names[1]+"/"+f.Name, names[2]+"/"+f.Name)
	}
	return f.UnderTest && slices.Contains(names, c.by)
}

// compareRule holds what one rule did against what the case expects.
func (t *trial) compareRule(c *admissionCase, rulings []ruling) proof.Observation {
	o := proof.Observation{Case: c.Name, Status: proof.Failed, Observed: proof.Exempt}
	var own []proof.Finding
	for _, r := range rulings {
		switch {
		case r.verdict == proof.Invalid:
			o.Status, o.Observed = proof.Skipped, proof.Invalid
			o.Detail = fmt.Sprintf("a real server refuses %s as invalid before any rule validates it: %s", r.object.Ref(), r.reason)
			return o
		case t.spent && r.verdict == proof.Errored:
			o.Observed, o.Detail = proof.Errored, fmt.Sprintf("expected %s, but it was %s", c.Expect, r.story())
			return o
		}
		found := slices.DeleteFunc(slices.Concat(r.findings, r.quiet), func(f proof.Finding) bool { return !c.names(f) })
		if own = append(own, found...); len(found) == 0 && !t.reached(r) {
			o.Status, o.Observed, o.Detail = proof.CaseError, "", fmt.Sprintf("%s never saw the request, for it was %s", c.by, r.story())
			return o
		}
	}
	var deciding []proof.Finding
	for _, outcome := range outcomes {
		if deciding = slices.DeleteFunc(slices.Clone(own), func(f proof.Finding) bool { return !slices.Contains(outcome.effects, f.Effect) }); len(deciding) > 0 {
			o.Observed = outcome.verdict
			break
		}
	}
	// A mutant that only turns a pass into a miss, or back, has changed nothing that a cluster does.
	if unopposed(o.Observed) && (c.Expect == proof.Spared || unopposed(c.Expect) && t.variant.Narrow) {
		o.Observed = c.Expect
	}
	switch {
	case len(own) == 0 && unopposed(c.Expect) && !t.variant.Narrow && slices.ContainsFunc(rulings, ruling.untold):
		o.Status, o.Observed = proof.Skipped, proof.Spared
		o.Detail = fmt.Sprintf("%s did not object, and the engine does not tell whether it applied to such a request; expect `spared`", c.by)
		return o
	case o.Observed != c.Expect && len(own) == 0:
		o.Detail = fmt.Sprintf("expected %s to be %s, but it does not apply to the request", c.by, c.Expect)
	case o.Observed != c.Expect:
		o.Detail = fmt.Sprintf("expected %s to be %s, but it was %s%s", c.by, c.Expect, o.Observed, messages(deciding))
	case c.message != nil && !slices.ContainsFunc(deciding, func(f proof.Finding) bool { return c.message.MatchString(f.Message) }):
		o.Detail = fmt.Sprintf("expected a message matching `%s`, but %s said%s", c.message, c.by, messages(deciding))
	default:
		return t.confirm(c, rulings, o)
	}
	if t.variant.Baseline && o.Observed == proof.Exempt {
		o.Causes = t.diagnose(rulings)
	}
	return o
}

func unopposed(v proof.Verdict) bool { return v == proof.Satisfied || v == proof.Exempt }

// untold reports whether the policy that the case names may have passed the request in silence.
func (r ruling) untold() bool {
	for _, report := range r.reports {
		if slices.ContainsFunc(report.Untold, func(p *source.Node) bool { return slices.Contains(namesOf(p), r.by) }) {
			return true
		}
	}
	return false
}

// reached reports whether the silence of the rule that the case names means that it did not object.
func (t *trial) reached(r ruling) bool {
	for _, policy := range t.judge.suite.Policies {
		if e := engineOf(policy); e != nil && e.Name != t.variant.Stopped && slices.Contains(namesOf(policy), r.by) {
			return r.reports[e].Reached
		}
	}
	_, byPolicy := t.namedDenial(r.response)
	return byPolicy || r.overruled || r.admitted(r.response)
}

func messages(findings []proof.Finding) string {
	var said []string
	for _, f := range findings {
		if f.Message != "" {
			said = append(said, ": "+f.Message)
		}
	}
	return strings.Join(slices.Compact(said), "; and")
}
