package suites_test

import (
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

var _ = Describe("batched mutants", func() {
	It("have the evidence that each has alone", func() {
		targets := []string{"testdata/batch/readers.teeth.yaml", "testdata/batch/failing.teeth.yaml", "testdata/batch/interplay.teeth.yaml",
			"testdata/sound/overlap.teeth.yaml", "testdata/sound/custom-parameters.teeth.yaml"}
		// An isolated run mostly waits for reloads, so each has a server of its own.
		alone := make([]reports.Suite, len(targets))
		var runs sync.WaitGroup
		for i, target := range targets {
			runs.Go(func() {
				defer GinkgoRecover()
				alone[i] = run(suites.Options{Targets: []string{target}, Mutants: reports.AllMutants, Isolate: true}).Suites[0]
			})
		}
		batched := run(suites.Options{Targets: targets, Mutants: reports.AllMutants, Jobs: 1})
		runs.Wait()

		statuses := map[proof.MutantStatus]int{}
		for _, want := range alone {
			got := suiteOf(batched, want.Name)
			Expect(troubles(want)).To(BeEmpty(), want.Name)
			Expect(got.Mutants).To(HaveLen(len(want.Mutants)))
			for i, m := range want.Mutants {
				Expect(got.Mutants[i]).To(Equal(m))
				statuses[m.Status]++
			}
		}
		Expect(statuses).To(And(HaveKey(proof.Caught), HaveKey(proof.Survived), HaveKey(proof.Redundant), HaveKey(proof.Unviable)))
	})

	It("leave none of provenance's alive", func() {
		s := run(suites.Options{Targets: []string{"provenance"}, Mutants: reports.AllMutants}).Suites[0]
		Expect(s.Score).To(HaveValue(BeEquivalentTo(100)))
		Expect(mutantsWith(s, proof.Ignored)).To(ConsistOf(HaveField("Operator", "fail-open")))
	})
})
