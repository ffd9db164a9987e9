package subtests_test

import (
	"testing"

	"github.com/proof-of-teeth/teeth/suites"
	"github.com/proof-of-teeth/teeth/suites/subtests"
)

func TestRelease(t *testing.T) {
	subtests.Run(t, suites.Options{Targets: []string{"release"}})
}
