// Package e2efeatures turns suites into the features of e2e-framework.
package e2efeatures

import (
	"context"
	"testing"

	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/proof-of-teeth/teeth/suites"
	"github.com/proof-of-teeth/teeth/suites/internal/specs"
)

// New returns a feature for each suite, with an assessment for each case, each sabotage and each rule mutant.
// They are proven on disposable clusters of their own; the environment's cluster is not touched.
func New(options suites.Options) (all []features.Feature) {
	loaded, err := specs.Load(options)
	if err != nil {
		loaded = []specs.Suite{{Name: "teeth", Specs: []specs.Spec{{Name: "loads", Outcome: func(context.Context) specs.Outcome { return specs.Outcome{Failure: err.Error()} }}}}}
	}
	for _, suite := range loaded {
		feature := features.New(suite.Name).WithLabel("type", "teeth")
		for _, spec := range suite.Specs {
			feature.Assess(spec.Name, func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
				// A fatal failure would keep the framework from the feature's other assessments.
				if o := spec.Outcome(ctx); o.Failure != "" {
					t.Error(o.Failure)
				} else if o.Skip != "" {
					t.Log("skipped:", o.Skip)
				}
				return ctx
			})
		}
		all = append(all, feature.Feature())
	}
	return all
}
