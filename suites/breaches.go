package suites

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

// conclude rewrites the cases as one for each object and rule that it breaks, and one for each request that broke none.
func (c *checking) conclude(p *prover) {
	var all []reports.Case
	for _, one := range p.entry.Cases {
		object := c.subjects[one.Name]
		switch {
		case object == nil && one.Status == proof.Failed:
			one.Status, one.Detail = proof.CaseError, "what the suite refuses is not refused in this namespace, so nothing there was really checked; "+one.Detail
		case object != nil && strings.HasSuffix(one.Name, " exists"):
			continue
		case object != nil:
			if breaches := c.breaches(p, object, one); len(breaches) > 0 {
				all = merged(all, breaches)
				continue
			}
		}
		all = append(all, one)
	}
	// Each rule was put to every object, so one that none breaks is met.
	for i, rule := range p.entry.Rules {
		switch {
		case rule.Manual:
		case slices.ContainsFunc(all, func(one reports.Case) bool { return one.Observed == proof.Invalid }):
			p.entry.Rules[i].Gap = "an object is invalid, so no policy has judged it"
		case !slices.Contains(c.observable, rule.ID):
			p.entry.Rules[i].Gap = "manifests do not show all of it"
		case slices.ContainsFunc(p.policies, func(policy *source.Node) bool {
			return slices.Contains(rule.Policies, policy.Label()) && c.unread(policy)
		}):
			p.entry.Rules[i].Gap = "the images were not read; --registry reads them"
		case len(rule.Policies) == 0:
			p.entry.Rules[i].Gap = "the suite does not say which policies enforce it"
		}
		for j, one := range all {
			if !rule.Manual && !slices.Contains(one.Proves, rule.ID) && one.Status != proof.Failed && one.Observed != proof.Warned && one.Observed != proof.Errored {
				all[j].Proves = append(all[j].Proves, rule.ID)
			}
		}
	}
	p.entry.Cases = all
	p.notObserved("the suite's own cases and mutants were not tried; `teeth run` proves that its policies bite")
}

// merged adds the breaches, and joins those of one object and rule that two requests found.
func merged(all, breaches []reports.Case) []reports.Case {
	for _, breach := range breaches {
		i := slices.IndexFunc(all, func(other reports.Case) bool { return other.Name == breach.Name })
		if i < 0 {
			all = append(all, breach)
		} else if !strings.Contains(all[i].Detail, breach.Detail) {
			all[i].Detail += "\n" + breach.Detail
		}
	}
	return all
}

func (c *checking) breaches(p *prover, object *source.Node, judged reports.Case) (all []reports.Case) {
	for _, exchange := range judged.Exchanges {
		for _, f := range exchange.Answer.Findings {
			breach := judged
			breach.Status, breach.Observed, breach.Detail, breach.Causes = proof.Failed, proof.Denied, f.Message, nil
			breach.Record = reports.Record{Exchanges: []proof.Exchange{exchange}}
			verb, broken := "breaks", f.Policy
			switch {
			case f.Effect == proof.FailsClosed || f.Effect == proof.FailsOpen:
				breach.Status, breach.Observed, verb = proof.CaseError, proof.Errored, "could not be judged by"
			case f.Effect == proof.Warns && (f.Kind != "Namespace" || !c.enforced):
				breach.Status, breach.Observed, verb = proof.Passed, proof.Warned, "is warned of"
			}
			for _, rule := range p.rules {
				// The objects' namespace is a copy of the suite's own.
				if slices.ContainsFunc(rule.Policies, func(label string) bool {
					return f.Kind != "Namespace" && path.Base(label) == f.Policy || f.Kind == "Namespace" && path.Dir(label) == f.Kind
				}) {
					breach.Proves = append(breach.Proves, rule.ID)
					broken = strings.Join(breach.Proves, ", ")
				}
			}
			breach.Name = fmt.Sprintf("%s %s %s", object.Label(), verb, broken)
			if len(breach.Proves) > 0 || !p.selected {
				all = merged(all, []reports.Case{breach})
			} else if all == nil { // it breaks only rules that were not asked about
				all = []reports.Case{{Name: judged.Name, Status: proof.Passed, Expected: judged.Expected, Position: judged.Position, Cluster: judged.Cluster}}
			}
		}
	}
	return all
}
