//go:build conformance

package suites_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

// The whole of each takes minutes, and is `make nightly`'s.
var _ = Describe("the suites of standards", Label("conformance"), func() {
	It("prove a rule that is picked out of them, beside policies for other kinds of case", func() {
		e := run(suites.Options{Targets: []string{"app-contract", "platform-baseline"}, Only: []string{"A4", "A16", "E1"}})
		Expect(e.Suites).To(HaveLen(2))
		for _, s := range e.Suites {
			Expect(troubles(s)).To(BeEmpty(), s.Name)
			Expect(s.Rules).To(HaveEach(HaveField("Status", reports.Proven)), s.Name)
		}
	})
})
