package suites

import (
	"context"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/reports"
)

const notice = "This evidence shows what clusters did in this run. It is no certificate of legal compliance."

// Pending is the evidence of a run that has not ended. Written out before Run,
// it keeps a run that is killed from leaving an earlier pass behind.
func (p *Plan) Pending() *reports.Evidence {
	e := p.options.evidence()
	e.Result, e.Reason, e.Shard, e.Checked = reports.Incomplete, "the run has not ended", p.shard, p.checked
	return e
}

func (o Options) evidence() *reports.Evidence {
	return &reports.Evidence{
		APIVersion: apiVersion, Kind: "Evidence", Mutants: o.Mutants, MinScore: o.MinScore, AllowSkips: o.AllowSkips, Since: o.Since, Only: o.Only,
		Teeth: Version(), Notice: notice, Suites: []reports.Suite{}, Volatile: reports.Timing{Started: time.Now().UTC()},
	}
}

// Run proves the suites. Whatever goes wrong, the end of ctx included, is in
// the evidence, and nothing that Run started is left when it returns.
func (p *Plan) Run(ctx context.Context) *reports.Evidence {
	evidence := p.Pending()
	for _, minor := range p.options.Kubernetes {
		fleet := p.fleet(minor)
		evidence.Suites = append(evidence.Suites, p.proveAll(ctx, fleet)...)
		fleet.Close()
	}
	conclude(ctx, evidence)
	return evidence
}

func (p *Plan) fleet(minor string) *clusters.Fleet {
	return &clusters.Fleet{Store: p.store, Kind: p.kind, Minor: minor, Choice: clusters.Name(p.options.Cluster), Plugin: packets.Plugin(p.options.CNI), Egress: p.options.AllowEgress}
}

func (p *Plan) proveAll(ctx context.Context, fleet *clusters.Fleet) []reports.Suite {
	proven := make([]reports.Suite, len(p.suites))
	var jobs errgroup.Group
	jobs.SetLimit(p.options.Jobs)
	for i, s := range p.suites {
		jobs.Go(func() error {
			proven[i] = prove(ctx, p.on(fleet.Minor, s), fleet, p.options)
			return nil
		})
	}
	_ = jobs.Wait() // no job returns an error
	return proven
}

func conclude(ctx context.Context, e *reports.Evidence) {
	e.Reason = ""
	if e.Conclude(); ctx.Err() != nil {
		// Even a failure is only part of the story now.
		e.Result, e.Reason = reports.Incomplete, "the run was stopped: "+context.Cause(ctx).Error()
	}
	e.Volatile.Seconds = time.Since(e.Volatile.Started).Seconds()
}

// released is set by the linker for an archive, which is built from a checkout.
var released string

// Version is that of teeth, also when it is a dependency of somebody's tests.
func Version() string {
	if released != "" {
		return released
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(build.Deps, &build.Main) {
			if module.Path == "github.com/proof-of-teeth/teeth" {
				return module.Version
			}
		}
	}
	return "(devel)"
}
