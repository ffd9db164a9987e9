package suites_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

var _ = Describe("a run that is stopped among the mutants", func() {
	It("keeps the evidence so far, and calls no untried mutant caught", func() {
		ctx, stop := context.WithCancel(context.Background())
		defer stop()
		plan, err := suites.Load(suites.Options{Targets: []string{"provenance"}, Isolate: true, Progress: func(step string) {
			if strings.Contains(step, "mutants, 1 of") {
				stop()
			}
		}})
		Expect(err).NotTo(HaveOccurred())
		e := plan.Run(ctx)
		Expect(e.Result).To(Equal(reports.Incomplete))
		Expect(e.Suites[0].Cases).To(HaveEach(HaveField("Status", proof.Passed)))
		Expect(e.Suites[0].Mutants[0].Status).To(Equal(proof.Caught))
		Expect(e.Suites[0].Mutants[1:]).To(HaveEach(HaveField("Status", proof.MutantError)))
	})
})
