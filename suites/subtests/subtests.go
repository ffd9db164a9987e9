// Package subtests runs suites as the subtests of a plain Go test.
package subtests

import (
	"testing"

	"github.com/proof-of-teeth/teeth/suites"
	"github.com/proof-of-teeth/teeth/suites/internal/specs"
)

// Run proves the suites, with a subtest for each case, each sabotage and each rule mutant.
func Run(t *testing.T, options suites.Options) {
	t.Helper()
	all, err := specs.Load(options)
	if err != nil {
		t.Fatal(err)
	}
	for _, suite := range all {
		t.Run(suite.Name, func(t *testing.T) {
			for _, spec := range suite.Specs {
				t.Run(spec.Name, func(t *testing.T) {
					if o := spec.Outcome(t.Context()); o.Failure != "" {
						t.Fatal(o.Failure)
					} else if o.Skip != "" {
						t.Skip(o.Skip)
					}
				})
			}
		})
	}
}
