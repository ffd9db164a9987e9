package gatekeeper

import (
	"context"
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Audit starts Gatekeeper's audit for the occasion. A new process is ready
// only when it has every policy, and none lists the whole server every second in between.
func (g *gatekeeper) Audit(ctx context.Context, objects []*source.Node) ([]engine.Report, error) {
	args := []string{"--operation=audit", "--audit-interval=1"}
	if len(in(expansions, g.own)) == 0 { // with them, a constraint also judges kinds that it does not name
		args = append(args, "--audit-match-kind-only")
	} else {
		args = append(args, "--operation=mutation-controller")
	}
	auditor, err := g.launch(ctx, auditPod, args...)
	if auditor != nil {
		defer auditor.Kill()
	}
	if err != nil {
		return nil, err
	}
	// With exclusions, a new process empties its inventory once, 3 s after it starts, and a scan may fall into that moment.
	scans := 1
	if g.inventory.exclusions != nil && slices.ContainsFunc(g.own, readsInventory) {
		scans = 5
	}
	var records []record
	for range scans {
		if records, err = nextScan(ctx, auditor.journal); err != nil {
			return nil, err
		}
	}
	reports := make([]engine.Report, len(objects))
	for i, object := range objects {
		if reports[i], err = g.audited(object, records); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

// nextScan returns the records of the first scan that starts after the call.
func nextScan(ctx context.Context, j *journal) (scan []record, err error) {
	if _, err := j.next(); err != nil {
		return nil, err
	}
	err = world.Await(ctx, "Gatekeeper to audit", func() (bool, error) {
		records, err := j.next()
		for _, r := range records {
			if len(scan) > 0 || r.Event == "audit_started" {
				if scan = append(scan, r); r.Event == "audit_finished" {
					return true, nil
				}
			}
		}
		return false, err
	})
	return scan, err
}

func (g *gatekeeper) audited(object *source.Node, scan []record) (engine.Report, error) {
	resource, err := g.Server.World.Resource(object)
	report, ref := engine.Report{Reached: true}, object.Ref()
	if !slices.ContainsFunc(scan, func(r record) bool { return r.Scan == scan[0].Scan && r.Visited == ref.Kind }) {
		report.Doubt = "Gatekeeper's audit ended before it came to the kind " + ref.Kind
	}
	for _, r := range scan {
		if r.Level == "error" && r.Scan == scan[0].Scan {
			report.Doubt = fmt.Sprintf("Gatekeeper's audit is incomplete: %s: %s", r.Message, r.Error)
		}
		if r.Event != "violation_audited" || r.Group != ref.Group || r.Kind != ref.Kind || r.Name != ref.Name || r.Namespace != resource.Namespace(object) {
			continue
		}
		if constraint := constraintOf(r, g.own); constraint != nil {
			report.Results = append(report.Results, r.result(proof.Records, constraint, templateOf(constraint, g.own)))
		}
	}
	return report, err
}
