// Package admission judges create, update, delete and get cases on a real API
// server, and traces each refusal to the rule that decided it.
package admission

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters/images"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Kind is the admission case.
var Kind = cases.Kind{
	Name:     "admission",
	Verbs:    []string{string(create), string(update), string(remove), string(get), string(audit)},
	Keys:     []string{"set", "unset", "subresource", "as", "by", "message", "has", "lacks", "given", "violations", "generates", "withholds", "restores", "also", "repeat", "metrics"},
	Verdicts: []proof.Verdict{proof.Admitted, proof.Warned, proof.Denied, proof.Errored, proof.Invalid, proof.Audited, proof.Violated, proof.Satisfied, proof.Exempt, proof.Spared},
	Owns:     func(object *source.Node) bool { return ownedByEngine(object) && !images.IsStandIn(object) },
	Start:    start,
	Expand:   expand,
	Phased:   phased,
	New:      newJudge,
}

func newJudge(s *cases.Suite) cases.Judge {
	// An Image alone is no reason to start the engine that could ask for it.
	if len(enginesFor(slices.DeleteFunc(slices.Concat(s.Policies, s.Setup), images.IsStandIn))) == 0 {
		own := *s
		own.Setup = slices.DeleteFunc(slices.Clone(s.Setup), images.IsStandIn)
		s = &own
	}
	return &judge{suite: s}
}

func phased(policy *source.Node, phase proof.Phase) *source.Node {
	if e := engineOf(policy); e != nil {
		return e.Phased(policy, phase)
	}
	if edited, err := policy.Set(source.Keys("spec", "validationActions"), source.FromValue(phase.Actions())); err == nil && policy.Is(world.AdmissionGroup, validatingBinding) {
		return edited
	}
	return policy
}

// Kinds of policy.
const (
	validating        = "ValidatingAdmissionPolicy"
	validatingBinding = validating + "Binding"
	mutating          = "MutatingAdmissionPolicy"
	mutatingBinding   = mutating + "Binding"
)

var webhookKinds = []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}

type judge struct {
	suite *cases.Suite
	cases []*admissionCase
}

// testsRBAC reports whether users have only the rights that the suite gives them.
func (j *judge) testsRBAC() bool {
	return slices.ContainsFunc(j.suite.Policies, func(p *source.Node) bool { return p.Ref().Group == world.RBACGroup })
}

func (j *judge) Check(s mutants.Sabotage) error { return j.checkObjects(s.Policies) }

func (j *judge) mutates() bool { return slices.ContainsFunc(j.suite.Policies, isA(mutating)) }

// checkWebhooks keeps the API server from sending the cases' objects off this machine.
func checkWebhooks(objects []*source.Node) error {
	for _, object := range objects {
		hooks := []*source.Node{object.Get("spec", "conversion", "webhook")}
		if object.Is(world.AdmissionGroup, webhookKinds...) {
			hooks = object.Get("webhooks").Elements()
		}
		for _, hook := range hooks {
			written := hook.Get("clientConfig", "url")
			address, err := url.Parse(written.Text())
			if written == nil || err != nil {
				continue
			}
			if ip, _ := netip.ParseAddr(address.Hostname()); !ip.IsLoopback() && address.Hostname() != "localhost" {
				return written.Errorf("run the webhook on this machine and give its loopback address, or take it out of the suite",
					"teeth does not let its API server call %s", address.Host)
			}
		}
	}
	return nil
}

func (j *judge) NotObserved() []string {
	var gaps []string
	for _, p := range j.suite.Policies {
		for _, version := range p.Get("spec", "versions").Elements() {
			if world.IsCRD(p) && !served(version) {
				gaps = append(gaps, fmt.Sprintf("%s does not serve %s, so that version's rules have no mutants", p.Ref(), version.Get("name").Text()))
			}
		}
		if p.Is("", "Namespace") && p.Get("metadata", "labels", podSecurityLabel+"audit") != nil {
			gaps = append(gaps, fmt.Sprintf("the Pod Security audit level of %s only writes to the audit log, which is not read", p.Ref()))
		}
	}
	for _, e := range j.engines() {
		if e.NotObserved != nil {
			gaps = append(gaps, e.NotObserved(objectsOf(e, j.suite.Policies))...)
		}
	}
	if len(j.cases) > 0 {
		gaps = append(gaps, "admission requests are dry runs and no controller runs: a workload's Pods are judged only where a case sends one")
	}
	return gaps
}
