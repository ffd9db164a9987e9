package suites

import (
	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/admission"
	"github.com/proof-of-teeth/teeth/cases/network"
)

// kinds is every kind of case.
var kinds = []*cases.Kind{
	&network.Kind,
	&admission.Kind,
}
