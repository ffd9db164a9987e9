//go:build conformance

package suites_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"strings"
	"sync"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

var _ = Describe("Kyverno", Label("conformance"), func() {
	const dir = "testdata/kyverno/"
	// All on two servers, so that each suite but the first follows others. The last has no engine.
	all := once(suites.Options{Targets: []string{dir + "sound", dir + "unsound", dir + "offline", "testdata/sound/overlap.teeth.yaml"}, Jobs: 2})
	explanation := func(c reports.Case) string {
		text := c.Detail
		for _, cause := range c.Causes {
			text += "\n" + cause.Text
		}
		return text
	}

	DescribeTable("passes the cases, and catches every rule and sabotage",
		func(name string, mutants int) {
			s := suiteOf(all(), name)
			Expect(troubles(s)).To(BeEmpty())
			Expect(mutantsWith(s, proof.Caught)).To(HaveLen(mutants))
			Expect(s.Components).To(ContainElement(reports.Component{Name: "kyverno", Version: "v1.19.1"}))
		},
		Entry("of rules that enforce, warn, audit, look up and are excepted", "classic", 9),
		Entry("of the same in CEL", "cel", 8),
		Entry("of rules that mutate", "mutate", 5),
		Entry("of rules that generate", "generate", 7),
		Entry("of rules that verify signatures", "images", 4),
		Entry("of objects that exist already", "existing", 3),
		Entry("under the suite's own configuration", "configured", 2),
	)

	It("traces each effect to its rule and line", func() {
		findings := func(suite, name string) []proof.Finding {
			return caseOf(suiteOf(all(), suite), name).Exchanges[0].Answer.Findings
		}
		finding := func(effect proof.Effect, rule string, line int) OmegaMatcher {
			return And(HaveField("Effect", effect), HaveField("Rule", rule), HaveField("Line", line))
		}
		// The second rule reads a name, which a template lacks.
		Expect(findings("classic", "enforced on a controller")).To(ConsistOf(finding(proof.Denies, "spec.rules[0]", 10), finding(proof.FailsOpen, "spec.rules[1]", 13)))
		Expect(findings("classic", "audited")).To(ConsistOf(finding(proof.Records, "spec.rules[1]", 13)))
		Expect(findings("classic", "warned")).To(ConsistOf(finding(proof.Warns, "spec.rules[0]", 23)))
		Expect(findings("cel", "looked up")).To(ConsistOf(finding(proof.Denies, "spec.validations[1]", 12)))
	})

	It("shows one webhook failing closed and another open when it is stopped", func() {
		s := suiteOf(all(), "stop")
		Expect(troubles(s)).To(BeEmpty())
		Expect(mutantOf(s, "the engine is down").Flipped).To(And(
			HaveKeyWithValue("sound pod", HaveField("Observed", proof.Errored)),
			HaveKeyWithValue("bad map", HaveField("Observed", proof.Admitted))))
	})

	It("does not start for a suite without its policies", func() {
		s := suiteOf(all(), "overlap")
		Expect(troubles(s)).To(BeEmpty())
		Expect(s.Components).NotTo(ContainElement(HaveField("Name", "kyverno")))
	})

	DescribeTable("passes nothing by accident",
		func(suite, name string, status proof.CaseStatus, observed proof.Verdict, why string) {
			c := caseOf(suiteOf(all(), suite), name)
			Expect([]any{c.Status, c.Observed}).To(Equal([]any{status, observed}), c.Detail)
			Expect(explanation(c)).To(ContainSubstring(why))
		},
		func(_, name string, _ proof.CaseStatus, _ proof.Verdict, _ string) string { return name },
		Entry(nil, "faults", "wrong kind", proof.Failed, proof.Admitted, `its kinds are ["StatefulSet"], and the request is for the kind Deployment`),
		Entry(nil, "faults", "wrong group", proof.Failed, proof.Admitted, `its apiGroups are [""], not "apps"`),
		Entry(nil, "faults", "audit only", proof.Failed, proof.Audited, "it only audits"),
		Entry(nil, "faults", "recorded is not admitted", proof.Failed, proof.Audited, "by faults audit"),
		Entry(nil, "faults", "another rule", proof.Failed, proof.Audited, "expected audited by faults/kind"),
		Entry(nil, "faults", "exempt namespace", proof.Failed, proof.Admitted, `exempts namespace "kube-system"`),
		Entry(nil, "faults", "a crash is no denial", proof.Failed, proof.Errored, "failed to check deny conditions"),
		Entry(nil, "faults", "a crash is no violation", proof.Failed, proof.Errored, "failed to check deny conditions"),
		Entry(nil, "faults", "a crash in the API server", proof.Failed, proof.Errored, "spec.matchConditions[0]"),
		Entry(nil, "faults", "a miss is no pass", proof.Failed, proof.Exempt, "does not apply"),
		Entry(nil, "faults", "nothing is generated", proof.Failed, proof.Admitted, "no ConfigMap was generated"),
		Entry(nil, "faults", "outside", proof.CaseError, proof.Verdict(""), "tried to reach outside.invalid"),
		Entry(nil, "refused", "sound", proof.CaseError, proof.Verdict(""), "undeclared reference to 'objet'"),
		Entry(nil, "offline", "team: Pod invalid is a fail", proof.Skipped, proof.Invalid, "image: Required value"),
		Entry(nil, "offline", "team: Pod faked is a fail", proof.Skipped, proof.Verdict(""), "by hand"),
		Entry(nil, "offline", "team: Pod absent is a fail", proof.Skipped, proof.Verdict(""), "have no Pod absent"),
		Entry(nil, "offline", "renamed: Pod bad is a fail", proof.Skipped, proof.Verdict(""), `no rule named "renamed"`),
	)

	It("calls a rule toothless that is only ever seen to pass", func() {
		s := suiteOf(all(), "only-passes")
		Expect(s.Result).To(Equal(reports.Toothless))
		Expect(mutantsWith(s, proof.Survived)).To(ConsistOf(And(HaveField("Path", "spec.rules[1]"), HaveField("Detail", ContainSubstring("name an owner")))))
	})

	It("runs a kyverno-test.yaml as it is", func() {
		for _, name := range []string{"team: Pod good is a pass", "team: Pod bad is a fail", "scratch: Pod good is a pass"} {
			Expect(caseOf(suiteOf(all(), "offline"), name)).To(HaveField("Status", proof.Passed))
		}
	})

	It("fails a test whose policy matches the wrong kind, which `kyverno test` passes", func(ctx context.Context) {
		tester, err := offlineTester(ctx)
		Expect(err).NotTo(HaveOccurred())
		said, err := exec.CommandContext(ctx, tester, "test", dir+"offline/wrong-kind").CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), string(said))
		Expect(string(said)).To(ContainSubstring("1 tests passed"))

		s := suiteOf(all(), "wrong-kind")
		Expect(s.Result).To(Equal(reports.Fail))
		Expect(explanation(s.Cases[0])).To(And(ContainSubstring(`its kinds are ["StatefulSet"]`), ContainSubstring("false pass")))
	})

	It("gives batched mutants the evidence that each has alone", func() {
		options := suites.Options{Targets: []string{dir + "batch"}, Mutants: reports.AllMutants}
		var batched reports.Suite
		var other sync.WaitGroup
		other.Go(func() {
			defer GinkgoRecover()
			batched = run(options).Suites[0]
		})
		isolated := options
		isolated.Isolate = true
		alone := run(isolated).Suites[0]
		other.Wait()
		Expect(troubles(alone)).To(BeEmpty())
		Expect(alone.Mutants).To(And(ContainElement(HaveField("Status", proof.Caught)), ContainElement(HaveField("Status", proof.Survived))))
		Expect(stable(batched)).To(Equal(stable(alone)))
	})

	It("makes an error of its crash, though its webhook fails open", func() {
		policy := map[string]any{"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy", "metadata": map[string]any{"name": "open"}, "spec": map[string]any{
			"failurePolicy": "Ignore", "validationFailureAction": "Enforce",
			"rules": []any{map[string]any{"name": "none", "match": map[string]any{"resources": map[string]any{"kinds": []any{"Pod"}}}, "validate": map[string]any{"deny": map[string]any{}}}},
		}}
		file := writeSuite(GinkgoT().TempDir(), "crash", map[string]any{
			"policies": []any{policy}, "cases": []any{map[string]any{"name": "refused", "create": absolute(dir + "pod.yaml"), "expect": "denied"}},
		})
		var killed sync.Once
		s := run(suites.Options{Targets: []string{file}, Isolate: true, Progress: func(step string) {
			if strings.Contains(step, "mutants, 1 of") {
				killed.Do(func() { Expect(syscall.Kill(child("kyverno"), syscall.SIGKILL)).To(Succeed()) })
			}
		}}).Suites[0]
		Expect(s.Result).To(Equal(reports.Incomplete))
		Expect(s.Mutants[1]).To(And(HaveField("Status", proof.MutantError), HaveField("Detail", ContainSubstring("kyverno stopped unexpectedly"))))
	})
})

// child returns the id of this process's only child with that name.
func child(name string) int {
	GinkgoHelper()
	said, err := exec.Command("ps", "-A", "-o", "pid=,ppid=,comm=").Output()
	Expect(err).NotTo(HaveOccurred())
	var found []int
	for line := range strings.Lines(string(said)) {
		var pid, parent int
		var command string
		if _, err := fmt.Sscan(line, &pid, &parent, &command); err == nil && parent == os.Getpid() && filepath.Base(command) == name {
			found = append(found, pid)
		}
	}
	Expect(found).To(HaveLen(1))
	return found[0]
}
