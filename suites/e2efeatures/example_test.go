package e2efeatures_test

import (
	"testing"

	"sigs.k8s.io/e2e-framework/pkg/env"

	"github.com/proof-of-teeth/teeth/suites"
	"github.com/proof-of-teeth/teeth/suites/e2efeatures"
)

func TestRelease(t *testing.T) {
	env.New().Test(t, e2efeatures.New(suites.Options{Targets: []string{"release"}})...)
}
