package suites

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

// twinVersion is the cluster's own minor version where that is pinned and no other was asked for.
func (p *Plan) twinVersion(reported string) string {
	for _, minor := range components.KubernetesVersions {
		if strings.HasPrefix(reported, "v"+minor+".") && !p.versionAsked {
			return minor
		}
	}
	return p.options.Kubernetes[len(p.options.Kubernetes)-1]
}

// mutateTwin tries the mutants of the cluster's own policies on a disposable copy, once that is seen to judge alike.
func (v *certifier) mutateTwin(ctx context.Context, of *part, copy func(context.Context) (*cases.Twin, error)) {
	err := permitted(ctx, v.on.Cluster, of.judge.(cases.Copier).IntendsCopy(ctx, v.on))
	var twin *cases.Twin
	if err == nil {
		twin, err = copy(ctx)
	}
	if err == nil {
		err = v.proveTwin(ctx, of.kind, twin)
	}
	if err == nil {
		return
	}
	v.notObserved("no mutant of the cluster's %s policies was tried: %v", of.kind.Name, err)
	if !errors.As(err, new(*cases.Skip)) || !v.options.AllowSkips {
		v.faults = append(v.faults, fmt.Errorf("%s: no mutant of the cluster's %s policies was tried: %w; --mutants none does without", v.name, of.kind.Name, err))
	}
}

func (v *certifier) proveTwin(ctx context.Context, kind *cases.Kind, twin *cases.Twin) error {
	var text string
	for _, policy := range twin.Policies {
		text += "---\n" + policy.YAML()
	}
	name := "cluster/" + kind.Name + ".yaml"
	file, err := source.NewFile(name, name, []byte(text))
	if err == nil {
		twin.Policies, err = file.Parse(nil)
	}
	if err != nil {
		return err
	}
	v.entry.Inputs = append(v.entry.Inputs, reports.Input{File: name, Digest: file.Digest, Copied: true, Text: file.Redacted()})
	copied := &part{kind: kind, judge: twin.Judge(&twin.Suite)}
	if copied.stages, err = copied.judge.Plan(); err != nil {
		return err
	}
	p := newProver(&suite{folder: v.folder, name: v.name + " (twin)", policies: twin.Policies, cases: twin.Cases, parts: []*part{copied}, ignored: v.ignored}, v.bench.fleet, v.options)
	defer p.bench.close()
	p.baseline(ctx)
	var records []proof.Record
	for _, c := range p.entry.Cases {
		switch records = append(records, c.Record); c.Status {
		case proof.Passed:
		case proof.Skipped:
			return &cases.Skip{Reason: c.Detail}
		default:
			return fmt.Errorf("a disposable twin, which has no webhooks and no Secrets, judges %q otherwise (%s)", c.Name, c.Detail)
		}
	}
	deciding := func(level proof.Level) []mutants.Mutant {
		return slices.DeleteFunc(copied.judge.Mutants(level), func(m mutants.Mutant) bool { return !twin.Decided(m, records) })
	}
	copied.rules, copied.fine = deciding(proof.Rule), func() []mutants.Mutant { return deciding(proof.Fine) }
	p.mutate(ctx)
	v.entry.Mutants = append(v.entry.Mutants, p.entry.Mutants...)
	for _, cluster := range p.bench.clusters {
		v.notObserved("mutants were tried on a twin (%s, Kubernetes %s), and only for the policies that decided a case", cluster.Name, cluster.Kubernetes)
	}
	return nil
}
