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
	return &reports.Evidence{
		APIVersion: apiVersion, Kind: "Evidence", Result: reports.Incomplete, Reason: "the run has not ended",
		Mutants: p.options.Mutants, MinScore: p.options.MinScore, AllowSkips: p.options.AllowSkips, Since: p.options.Since,
		Teeth: version(), Notice: notice, Suites: []reports.Suite{}, Volatile: reports.Timing{Started: time.Now().UTC()},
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
			proven[i] = prove(ctx, s, fleet, p.options)
			return nil
		})
	}
	_ = jobs.Wait() // no job returns an error
	return proven
}

func conclude(ctx context.Context, e *reports.Evidence) {
	e.Result, e.Reason = reports.Pass, ""
	judged := false
	for _, s := range e.Suites {
		// A suite that was skipped whole never says pass, but --allow-skips lets the others decide the run.
		if anyJudged(s) || !e.AllowSkips {
			e.Result = reports.Worst(e.Result, s.Result)
		}
		judged = judged || anyJudged(s)
	}
	switch {
	case ctx.Err() != nil:
		// Even a failure is only part of the story now.
		e.Result, e.Reason = reports.Incomplete, "the run was stopped: "+context.Cause(ctx).Error()
	case !judged:
		e.Result, e.Reason = reports.Incomplete, "no case was judged at all"
	}
	e.Volatile.Seconds = time.Since(e.Volatile.Started).Seconds()
}

// version is this module's, also when it is a dependency of somebody's tests.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(build.Deps, &build.Main) {
			if module.Path == "github.com/proof-of-teeth/teeth" {
				return module.Version
			}
		}
	}
	return "(devel)"
}
