//go:build nightly

package suites_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

var _ = Describe("the Gatekeeper library", Label("nightly"), Ordered, func() {
	var evidence *reports.Evidence
	BeforeAll(func() {
		evidence = run(suites.Options{Targets: []string{corpus("gatekeeper")}, Mutants: reports.AllMutants, Jobs: 2})
	})

	It("agrees with its authors wherever a server can be asked, and says why elsewhere", func() {
		all, agreed := casesOf(evidence), 0
		Expect(all).To(HaveLen(130))
		for _, c := range all {
			if c.Status == proof.Passed {
				agreed++
			} else {
				Expect(c).To(And(HaveField("Status", proof.Skipped), HaveField("Detail", MatchRegexp("Duplicate value|does not serve"))))
			}
		}
		Expect(agreed).To(BeNumerically(">=", 0.85*130))
		for _, s := range evidence.Suites {
			Expect(mutantsWith(s, proof.MutantError)).To(BeEmpty(), s.Name)
		}
	})

	It("gives the same results once imported, with each mutant alone", func() {
		dir := filepath.Join(GinkgoT().TempDir(), "library")
		Expect(os.CopyFS(dir, os.DirFS(corpus("gatekeeper")))).To(Succeed())
		Expect(suites.Import([]string{dir})).To(HaveLen(len(evidence.Suites)))
		imported := run(suites.Options{Targets: []string{dir}, Mutants: reports.AllMutants, Isolate: true})
		Expect(imported.Suites).To(HaveLen(len(evidence.Suites)))
		outcomes := func(s reports.Suite) (all [][]string) {
			for _, c := range s.Cases {
				all = append(all, []string{c.Name, string(c.Status), string(c.Observed)})
			}
			for _, m := range s.Mutants {
				all = append(all, append([]string{m.ID, string(m.Status)}, m.CaughtBy...))
			}
			return all
		}
		for _, want := range evidence.Suites {
			Expect(outcomes(suiteOf(imported, want.Name))).To(Equal(outcomes(want)), want.Name)
		}
	})
})
