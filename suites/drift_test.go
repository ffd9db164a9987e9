package suites_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/suites"
)

var _ = Describe("drift", func() {
	drifting := once(suites.Options{Targets: []string{"drift", "testdata/drift"}, Jobs: 1})

	It("shows in each digest and revision of the built-in suite", func() {
		Expect(suiteOf(drifting(), "drift").Mutants).To(And(HaveLen(4), HaveEach(HaveField("Status", proof.Caught))))
	})

	DescribeTable("is told from what runs",
		func(name string, status proof.CaseStatus, detail string) {
			Expect(caseOf(suiteOf(drifting(), "argo"), name)).To(And(HaveField("Status", status), HaveField("Detail", ContainSubstring(detail))))
		},
		Entry(nil, "applied", proof.Passed, ""),
		Entry(nil, "compared", proof.Failed, "the release has new, the cluster old\nArgo CD has compared the release's revision, and has not applied it"),
		Entry(nil, "an unknown container", proof.Failed, "the image of proxy: the release has nothing"),
		Entry(nil, "no pods", proof.CaseError, "nothing to compare"),
	)
})
