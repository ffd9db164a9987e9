//go:build conformance

package suites_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

var _ = Describe("telemetry suites", Label("conformance"), func() {
	counted := once(suites.Options{Targets: []string{"telemetry", "testdata/telemetry"}, Mutants: reports.AllMutants})

	It("prove the built-in pipeline with the real Collector", func() {
		s := suiteOf(counted(), "telemetry")
		Expect(troubles(s)).To(BeEmpty())
		Expect(s.Mutants).To(And(HaveLen(7), HaveEach(HaveField("Status", proof.Caught))))
		Expect(mutantOf(s, "a processor setting misspelt").Flipped).To(HaveEach(HaveField("Detail", ContainSubstring("invalid keys: sampling_percent"))))
		Expect(s.Components).To(ConsistOf(HaveField("Version", HavePrefix("v0."))))
	})

	It("count at each exporter by itself, and take no silence for a loss", func() {
		s := suiteOf(counted(), "pipelines")
		Expect(troubles(s)).To(HaveExactElements(
			MatchRegexp(`^sampled is no record: expected kept, but \d+ of 400 traces came out at otlp/sampled$`),
			HavePrefix("another share: expected 40% to 60%"),
			HavePrefix("no receiver: expected lost, but no traces pipeline has an OTLP receiver for http"),
		))
	})
})
