//go:build nightly

package suites_test

import (
	"context"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

var _ = Describe("suggestions for the kubescape corpus", Label("nightly"), func() {
	It("give teeth to every rule that can have any, and catch most fine survivors", func() {
		options := suites.Options{Targets: []string{GinkgoT().TempDir()}, Mutants: reports.AllMutants}
		Expect(os.CopyFS(options.Targets[0], os.DirFS(corpus("kubescape")))).To(Succeed())
		plan, err := suites.Load(options)
		Expect(err).NotTo(HaveOccurred())
		before, advice := plan.Suggest(context.Background())
		for _, a := range advice {
			Expect(plan.Write(a)).To(Succeed())
		}
		after := run(options)
		for _, s := range after.Suites {
			if s.Name != "c-0020-2" { // its empty parameters switch its rules off
				Expect(troubles(s)).To(BeEmpty(), s.Name)
			}
		}
		survivors := func(e *reports.Evidence) (n int) {
			for _, s := range e.Suites {
				for _, m := range mutantsWith(s, proof.Survived) {
					if m.Level == proof.Fine {
						n++
					}
				}
			}
			return n
		}
		Expect(survivors(after)).To(BeNumerically("<", survivors(before)*4/10))
	})
})
