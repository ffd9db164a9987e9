package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/proof"
)

// precedence says which verdict stands for a case of several requests.
var precedence = []proof.Verdict{proof.Denied, proof.Errored, proof.Invalid, proof.Warned, proof.Audited, proof.Admitted}

// effects says what a policy must do to earn a verdict.
var effects = map[proof.Verdict]proof.Effect{proof.Denied: proof.Denies, proof.Errored: proof.FailsClosed, proof.Warned: proof.Warns, proof.Audited: proof.Records}

// compare holds the rulings against what the case expects.
func (t *trial) compare(c *admissionCase, rulings []ruling) proof.Observation {
	o := proof.Observation{Case: c.Name, Status: proof.Failed}
	if i := slices.IndexFunc(rulings, func(r ruling) bool { return r.verdict == "" }); i >= 0 {
		o.Status = proof.CaseError
		o.Detail = fmt.Sprintf("the server answered %d, which no policy decided: %s", rulings[i].response.code, rulings[i].reason)
		return o
	}
	if slices.Contains(ruleVerdicts, c.Expect) {
		return t.compareRule(c, rulings)
	}
	o.Observed = slices.MinFunc(rulings, func(a, b ruling) int {
		return slices.Index(precedence, a.verdict) - slices.Index(precedence, b.verdict)
	}).verdict
	deciding := slices.DeleteFunc(slices.Clone(rulings), func(r ruling) bool { return r.verdict != o.Observed })

	switch {
	case o.Observed != c.Expect:
		o.Detail = fmt.Sprintf("expected %s, but it was %s", c.Expect, deciding[0].story())
		if (o.Observed == proof.Admitted || o.Observed == proof.Warned || o.Observed == proof.Audited) && effects[c.Expect] != "" && t.variant.Baseline {
			o.Causes = t.diagnose(rulings)
		}
		if o.Observed == proof.Invalid && !t.variant.Baseline && t.refusedUnread(c) {
			o.Status = proof.CaseError
		}
	case o.Observed != proof.Admitted && !slices.ContainsFunc(deciding, c.metBy):
		o.Detail = fmt.Sprintf("expected %s%s, but it was %s", c.Expect, c.conditions(), deciding[0].story())
	default:
		return t.confirm(c, rulings, o)
	}
	return o
}

// confirm passes a case that has the right verdict, if all else that it asserts holds.
func (t *trial) confirm(c *admissionCase, rulings []ruling, o proof.Observation) proof.Observation {
	if o.Detail = cmp.Or(c.miscount(rulings), c.metering.misread(rulings)); o.Detail != "" {
		return o
	}
	if o.Detail, o.Diff = c.assert(rulings); o.Detail == "" && c.generation != nil {
		o.Detail, o.Diff = c.generation.assert(rulings)
	}
	if o.Detail == "" {
		o.Status = proof.Passed
	} else if t.variant.Baseline {
		o.Causes = append(t.diagnoseMutations(rulings[0].request), t.diagnoseEngines(rulings[0])...)
	}
	return o
}

// refusedUnread reports whether the refusal that the case expects can come
// before validation. Its object may then have been invalid all along, and
// that coming to light under a mutant is no catch.
func (t *trial) refusedUnread(c *admissionCase) bool {
	return c.Expect == proof.Errored || c.Expect == proof.Denied && c.as.user != defaultUser && t.judge.testsRBAC()
}

func (c *admissionCase) metBy(r ruling) bool {
	if r.verdict == proof.Invalid {
		return c.message == nil || c.message.MatchString(r.reason)
	}
	return slices.ContainsFunc(r.counted(effects[r.verdict]), func(f proof.Finding) bool {
		return c.names(f) && (c.message == nil || c.message.MatchString(f.Message))
	})
}

func (c *admissionCase) conditions() string {
	var text string
	if c.by != "" {
		text = " by " + c.by
	} else if c.Expect != proof.Invalid {
		text = " by a policy under test"
	}
	if c.message != nil {
		text += fmt.Sprintf(" with a message matching `%s`", c.message)
	}
	return text
}

// story is the verdict, and who gave it in which words.
func (r ruling) story() string {
	if r.verdict == proof.Invalid {
		return fmt.Sprintf("%s: %s", r.verdict, r.reason)
	}
	var parts []string
	for _, f := range r.with(effects[r.verdict]) {
		who := strings.TrimSpace(f.Policy + " " + cmp.Or(f.Name, f.Rule))
		if !f.UnderTest {
			who += ", which is not among the policies"
		}
		parts = append(parts, fmt.Sprintf(" by %s: %s", who, f.Message))
	}
	return string(r.verdict) + strings.Join(slices.Compact(parts), "; and")
}
