package specs

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/suites"
)

func TestAFailedCaseFailsItsSpecAndTheSuites(t *testing.T) {
	g := NewWithT(t)
	all, err := Load(suites.Options{Targets: []string{"../../../reports/testdata/leak.teeth.yaml"}})
	g.Expect(err).NotTo(HaveOccurred())
	var outcomes []Outcome
	for _, spec := range all[0].Specs {
		outcomes = append(outcomes, spec.Outcome(t.Context()))
	}
	g.Expect(outcomes).To(HaveExactElements(
		HaveField("Failure", ContainSubstring("leak.teeth.yaml:6: failed")),
		HaveField("Skip", ContainSubstring("not tried")),
		HaveField("Failure", ContainSubstring("the merge goes through")),
	))
}
