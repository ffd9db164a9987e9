package suites

import (
	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/admission"
	"github.com/proof-of-teeth/teeth/cases/bundle"
	"github.com/proof-of-teeth/teeth/cases/drift"
	"github.com/proof-of-teeth/teeth/cases/network"
	"github.com/proof-of-teeth/teeth/cases/pods"
	"github.com/proof-of-teeth/teeth/cases/release"
	"github.com/proof-of-teeth/teeth/cases/telemetry"
	"github.com/proof-of-teeth/teeth/suites/importers"
	"github.com/proof-of-teeth/teeth/suites/importers/gator"
	"github.com/proof-of-teeth/teeth/suites/importers/kaptest"
	"github.com/proof-of-teeth/teeth/suites/importers/kyverno"
)

// kinds is every kind of case.
var kinds = []*cases.Kind{
	&network.Kind,
	&admission.Kind,
	&bundle.Kind,
	&release.Kind,
	&telemetry.Kind,
	&pods.Kind,
	&drift.Kind,
}

// tools is every tool whose tests are taken as they are.
var tools = []*importers.Importer{
	&gator.Importer,
	&kaptest.Importer,
	&kyverno.Importer,
}
