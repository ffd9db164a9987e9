// Package ginkgospecs turns suites into Ginkgo specs.
package ginkgospecs

import (
	"github.com/onsi/ginkgo/v2"

	"github.com/proof-of-teeth/teeth/suites"
	"github.com/proof-of-teeth/teeth/suites/internal/specs"
)

// Describe declares a spec for each case, each sabotage and each rule mutant. They run in one process, since they share one run.
func Describe(text string, options suites.Options) bool {
	return ginkgo.Describe(text, ginkgo.Offset(1), ginkgo.Ordered, ginkgo.ContinueOnFailure, func() {
		all, err := specs.Load(options)
		if err != nil {
			ginkgo.It("loads", func() { ginkgo.Fail(err.Error()) })
		}
		for _, suite := range all {
			ginkgo.Context(suite.Name, func() {
				for _, spec := range suite.Specs {
					ginkgo.It(spec.Name, func(ctx ginkgo.SpecContext) {
						if o := spec.Outcome(ctx); o.Failure != "" {
							ginkgo.Fail(o.Failure)
						} else if o.Skip != "" {
							ginkgo.Skip(o.Skip)
						}
					})
				}
			})
		}
	})
}
