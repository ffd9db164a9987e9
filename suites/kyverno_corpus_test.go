//go:build conformance && nightly

package suites_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

var _ = Describe("Kyverno's public policies", Label("nightly"), func() {
	It("get their authors' verdicts, but for objects that no server takes", func() {
		e := run(suites.Options{Targets: []string{corpus("kyverno")}, Jobs: 2})
		statuses := map[proof.CaseStatus]int{}
		for _, s := range e.Suites {
			for _, c := range s.Cases {
				if statuses[c.Status]++; c.Status != proof.Passed {
					Expect(c.Detail).To(Or(ContainSubstring("as invalid"), ContainSubstring("does not serve")), "%s: %s", s.Name, c.Name)
				}
			}
			Expect(s.Mutants).NotTo(ContainElement(HaveField("Status", BeElementOf(proof.MutantError, proof.Unviable))), s.Name)
		}
		Expect(statuses).To(Equal(map[proof.CaseStatus]int{proof.Passed: 1919, proof.Skipped: 39}))
	})

	It("have the same mutants in batches as alone", func() {
		options := suites.Options{Mutants: reports.AllMutants, Jobs: 2}
		for _, folder := range []string{"best-practices", "best-practices-vpol"} {
			options.Targets = append(options.Targets, filepath.Join(corpus("kyverno"), folder))
		}
		batched := run(options)
		options.Isolate = true
		for _, alone := range run(options).Suites {
			Expect(suiteOf(batched, alone.Name).Mutants).To(Equal(alone.Mutants), alone.Name)
		}
	})
})
