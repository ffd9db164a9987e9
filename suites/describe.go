package suites

import (
	"cmp"
	"maps"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

// describe adds what an auditor needs to repeat the run: the clusters, the inputs and the gaps.
func (p *prover) describe() {
	heaviest := clusters.Description{Name: clusters.None}
	for _, cluster := range p.bench.clusters {
		if slices.Index(clusters.Names, cluster.Name) > slices.Index(clusters.Names, heaviest.Name) {
			heaviest = cluster
		}
		p.entry.Components = append(p.entry.Components, cluster.Components...)
	}
	slices.SortFunc(p.entry.Components, func(a, b reports.Component) int { return cmp.Compare(a.Name, b.Name) })
	p.entry.Components = slices.Compact(p.entry.Components)
	p.entry.Cluster, p.entry.Kubernetes = string(heaviest.Name), heaviest.Kubernetes
	if len(p.options.Kubernetes) > 1 {
		// Where no server reported one, the entries of the versions must still differ.
		p.entry.Minor = p.bench.fleet.Minor
		p.entry.Kubernetes = cmp.Or(heaviest.Kubernetes, components.Kubernetes(p.entry.Minor).Version)
	}

	p.describeInputs()
	mutated := map[*source.Node]bool{}
	for _, part := range p.parts {
		for _, m := range part.mutants(p.options.Mutants) {
			mutated[m.Policy] = true
		}
	}
	for _, policy := range p.policies {
		if p.options.Mutants != reports.NoMutants && !mutated[policy] {
			p.notObserved("%s is among the policies, but has no generated mutants", policy.Label())
		}
	}
	for _, part := range p.parts {
		for _, gap := range part.judge.NotObserved() {
			p.notObserved("%s", gap)
		}
	}
}

func (p *prover) describeInputs() {
	for _, file := range slices.SortedFunc(maps.Values(p.files), func(a, b *source.File) int { return cmp.Compare(a.Name, b.Name) }) {
		p.entry.Inputs = append(p.entry.Inputs, reports.Input{File: file.Name, Digest: file.Digest, Text: file.Redacted()})
	}
	for _, file := range slices.SortedFunc(slices.Values(p.given), func(a, b *source.File) int { return cmp.Compare(a.Name, b.Name) }) {
		p.entry.Inputs = append(p.entry.Inputs, reports.Input{File: file.Name, Digest: file.Digest, Given: true, Text: file.Redacted()})
	}
	p.entry.Values = map[string]string{}
	for key := range p.values {
		p.entry.Values[key] = p.values.Fill("${" + key + "}")
	}
}
