package ginkgospecs_test

import (
	"testing"

	"github.com/onsi/ginkgo/v2"

	"github.com/proof-of-teeth/teeth/suites"
	"github.com/proof-of-teeth/teeth/suites/ginkgospecs"
)

var _ = ginkgospecs.Describe("our policies", suites.Options{Targets: []string{"release"}})

func TestPolicies(t *testing.T) { ginkgo.RunSpecs(t, "policies") }
