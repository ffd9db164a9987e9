package suites

import (
	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/admission"
	"github.com/proof-of-teeth/teeth/cases/network"
	"github.com/proof-of-teeth/teeth/cases/release"
	"github.com/proof-of-teeth/teeth/suites/importers"
	"github.com/proof-of-teeth/teeth/suites/importers/gator"
	"github.com/proof-of-teeth/teeth/suites/importers/kaptest"
	"github.com/proof-of-teeth/teeth/suites/importers/kyverno"
)

// kinds is every kind of case.
var kinds = []*cases.Kind{
	&network.Kind,
	&admission.Kind,
	&release.Kind,
}

// tools is every tool whose tests are taken as they are.
var tools = []*importers.Importer{
	&gator.Importer,
	&kaptest.Importer,
	&kyverno.Importer,
}
