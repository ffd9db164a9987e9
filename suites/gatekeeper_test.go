//go:build conformance

package suites_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

const imagesSuite = "testdata/gatekeeper/images.teeth.yaml"

var _ = Describe("Gatekeeper", Label("conformance"), func() {
	// One after another, so that each suite finds what the last has left.
	evidence := once(suites.Options{Targets: []string{"testdata/gatekeeper", "testdata/gator"}, Jobs: 1})

	DescribeTable("passes, and every rule bites", func(name string, operators ...string) {
		s := suiteOf(evidence(), "gatekeeper-"+name)
		Expect(troubles(s)).To(BeEmpty())
		Expect(s.Components).To(ContainElement(reports.Component{Name: "gatekeeper", Version: "v3.23.1"}))
		for _, operator := range operators {
			Expect(mutantsWith(s, proof.Caught)).To(ContainElement(HaveField("Operator", operator)))
		}
	},
		Entry("deny, warn and dryrun", "actions", "remove-constraint", "remove-rule"),
		Entry("CEL, mutators, expansion and what it refuses", "cel", "remove-rule", "remove-mutator", "remove-expansion", "edit"),
		Entry("the inventory", "inventory", "remove-sync", "remove-exclusion"),
		Entry("F5: the audit of what was there before", "audit", "remove-constraint"),
	)

	It("traces each violation to its constraint", func() {
		findings := caseOf(suiteOf(evidence(), "gatekeeper-actions"), "all three").Exchanges[0].Answer.Findings
		var got []string
		for _, f := range findings {
			got = append(got, fmt.Sprint(f.Policy, " ", f.Effect, " ", f.Template, " ", f.Position))
		}
		Expect(got).To(Equal([]string{
			"hard deny ConstraintTemplate/replicalimit actions.teeth.yaml:6",
			"soft warn ConstraintTemplate/replicalimit actions.teeth.yaml:8",
			"trial " + string(proof.Records) + " ConstraintTemplate/replicalimit actions.teeth.yaml:9",
		}))
	})

	It("F4: admits everything while it is down, unless its webhook says Fail", func() {
		open := mutantOf(suiteOf(evidence(), "gatekeeper-actions"), "stopped, it fails open")
		Expect(open.Flipped["too many"].Observed).To(Equal(proof.Admitted))
		closed := mutantOf(suiteOf(evidence(), "gatekeeper-closed"), "stopped, it fails closed")
		Expect(closed.Status).To(Equal(proof.Caught))
		Expect(closed.Flipped).To(And(HaveLen(2), HaveEach(HaveField("Observed", proof.Errored))))
	})

	It("passes nothing by accident, and says why", func() {
		s := suiteOf(evidence(), "gatekeeper-accidents")
		Expect(s.Cases).To(HaveEach(HaveField("Status", proof.Failed)))
		Expect(caseOf(s, "wrong group").Causes).To(ConsistOf(HaveField("Text", ContainSubstring(`do not include Deployment in the group "apps"`))))
		Expect(caseOf(s, "only a dry run").Causes).To(ConsistOf(HaveField("Text", ContainSubstring("enforcementAction is dryrun"))))
		Expect(caseOf(s, "refused by a bystander").Detail).To(ContainSubstring("not among the policies"))
	})

	It("runs a gator suite, and lists what no server can do", func() {
		s := suiteOf(evidence(), "gator")
		Expect(s.Result).To(Equal(reports.Incomplete))
		Expect(troubles(s)).To(ConsistOf(
			MatchRegexp("^shells: invalid: .*Duplicate value"), MatchRegexp("^shells: vague: it says only"), MatchRegexp("^shells: switched off: its author")))
		Expect(mutantsWith(s, proof.Caught)).To(HaveLen(3))
	})

	It("gives batched mutants the evidence that each has alone", func() {
		options := suites.Options{Targets: []string{imagesSuite}, Mutants: reports.AllMutants}
		batched := run(options).Suites[0]
		options.Isolate = true
		alone := run(options).Suites[0]
		Expect(stable(batched)).To(Equal(stable(alone)))
		for _, status := range []proof.MutantStatus{proof.Caught, proof.Survived, proof.Unviable} {
			Expect(mutantsWith(alone, status)).NotTo(BeEmpty(), "%s", status)
		}
	})

	It("lets Rego call out only where that is allowed", func() {
		var calls atomic.Int32
		outside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
		defer outside.Close()
		file := filepath.Join(GinkgoT().TempDir(), "teeth.yaml")
		Expect(os.WriteFile(file, fmt.Appendf(nil, `{apiVersion: teeth/v1, kind: Suite, name: caller, policies: [
			{apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, metadata: {name: caller}, spec: {crd: {spec: {names: {kind: Caller}}},
			 targets: [{target: admission.k8s.gatekeeper.sh, rego: %q}]}},
			{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Caller, metadata: {name: caller}}],
			cases: [{name: asks, create: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}, expect: denied, message: "200"}]}`,
			fmt.Sprintf("package caller\nviolation[{\"msg\": r.status}] { r := http.send({\"method\": \"GET\", \"url\": %q}) }", outside.URL)), 0o600)).To(Succeed())
		options := suites.Options{Targets: []string{file}, Mutants: reports.NoMutants}
		Expect(run(options).Suites[0].Cases[0]).To(And(HaveField("Status", proof.CaseError), HaveField("Detail", ContainSubstring("--allow-egress"))))
		Expect(calls.Load()).To(BeZero())
		options.AllowEgress = true
		Expect(run(options).Result).To(Equal(reports.Pass))
	})
})

var _ = Describe("provenance-engines", Label("conformance"), func() {
	It("gives the same verdicts under each engine, and leaves no rule mutant alive", func() {
		s := run(suites.Options{Targets: []string{"provenance-engines"}}).Suites[0]
		Expect(s.Result).To(Equal(reports.Pass))
		Expect(s.Mutants).To(HaveEach(HaveField("Status", proof.Caught)))
		for sabotage, verdict := range map[string]proof.Verdict{
			"Kyverno set to Audit": proof.Audited, "Gatekeeper set to dryrun": proof.Audited, "Gatekeeper set to warn": proof.Warned,
		} {
			Expect(mutantOf(s, sabotage).Flipped).To(HaveEach(HaveField("Observed", verdict)))
		}
	})
})

// BenchmarkGatekeeperMutants times every mutant of a suite, on a server that is up.
func BenchmarkGatekeeperMutants(b *testing.B) {
	b.Setenv("TEETH_COMPONENTS", "build")
	for name, isolate := range map[string]bool{"batched": false, "isolated": true} {
		b.Run(name, func(b *testing.B) {
			dir := b.TempDir()
			text, err := os.ReadFile(imagesSuite)
			if err == nil {
				err = os.CopyFS(dir, os.DirFS("testdata"))
			}
			// The first copy pays for the start, and is not counted.
			var targets []string
			for i := range b.N + 1 {
				targets = append(targets, filepath.Join(dir, "gatekeeper", fmt.Sprint(i, ".teeth.yaml")))
				err = errors.Join(err, os.WriteFile(targets[i], bytes.Replace(text, []byte("gatekeeper-images"), fmt.Append(nil, "copy-", i), 1), 0o600))
			}
			plan, fault := suites.Load(suites.Options{Targets: targets, Mutants: reports.AllMutants, Isolate: isolate, Jobs: 1})
			if err = errors.Join(err, fault); err != nil {
				b.Fatal(err)
			}
			var mutants, seconds float64
			for _, s := range plan.Run(context.Background()).Suites[1:] {
				if s.Result != reports.Pass {
					b.Fatal(troubles(s))
				}
				mutants, seconds = mutants+float64(len(s.Mutants)), seconds+s.Volatile.Seconds
			}
			b.ReportMetric(mutants/seconds, "mutants/s")
			b.ReportMetric(0, "ns/op")
		})
	}
}
