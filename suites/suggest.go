package suites

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

// Suggest runs the suites on one version, and then searches for the cases that
// would catch their survivors, and for ways round their rules. A suite that
// fails or is incomplete gets no advice; the evidence says why.
func (p *Plan) Suggest(ctx context.Context) (*reports.Evidence, []reports.Advice) {
	fleet := p.fleet(p.options.Kubernetes[len(p.options.Kubernetes)-1])
	defer fleet.Close()
	return p.suggest(ctx, fleet)
}

func (p *Plan) suggest(ctx context.Context, fleet *clusters.Fleet) (*reports.Evidence, []reports.Advice) {
	evidence := p.Pending()
	evidence.Suites = p.proveAll(ctx, fleet)
	advice, faults := make([]reports.Advice, len(p.suites)), make([]error, len(p.suites))
	var jobs errgroup.Group
	jobs.SetLimit(p.options.Jobs)
	for i, s := range p.suites {
		if entry := evidence.Suites[i]; entry.Result == reports.Pass || entry.Result == reports.Toothless {
			jobs.Go(func() error {
				advice[i], faults[i] = s.advise(ctx, fleet, p.options, entry)
				return nil
			})
		}
	}
	_ = jobs.Wait() // no job returns an error
	conclude(ctx, evidence)
	if err := errors.Join(faults...); err != nil && ctx.Err() == nil {
		evidence.Result, evidence.Reason = reports.Worst(evidence.Result, reports.Incomplete), "the search failed: "+err.Error()
	}
	return evidence, slices.DeleteFunc(advice, func(a reports.Advice) bool { return a.Suite == "" })
}

func (s *suite) advise(ctx context.Context, fleet *clusters.Fleet, options Options, entry reports.Suite) (reports.Advice, error) {
	advice := reports.Advice{Suite: s.name, Folder: s.shown}
	advice.Left = slices.DeleteFunc(slices.Clone(entry.Mutants), func(m reports.Mutant) bool { return m.Status != proof.Survived || m.Level == proof.Sabotage })
	var rows []*source.Node
	for _, part := range s.parts {
		survivors := part.among(options.Mutants, advice.Left)
		if adviser, ok := part.judge.(cases.Adviser); ok && len(survivors) > 0 {
			found, err := adviser.Suggest(ctx, fleet, survivors, func(step string) { options.Progress(s.name + ": " + step) })
			if err != nil {
				return reports.Advice{}, fmt.Errorf("%s: %w", s.name, err)
			}
			rows = append(rows, found...)
		}
		if prober, ok := part.judge.(cases.Prober); ok {
			holes, err := prober.Holes(ctx, fleet)
			if err != nil {
				return reports.Advice{}, fmt.Errorf("%s: %w", s.name, err)
			}
			for _, h := range holes {
				at := s.cases[slices.IndexFunc(s.cases, func(c proof.Case) bool { return c.Name == h.Case })].At
				advice.Holes = append(advice.Holes, reports.Hole{Case: h.Case, Position: at, Way: h.Way, YAML: s.scrubber().Replace(items(h.Row))})
			}
		}
	}
	return advice, s.confirm(ctx, fleet, options, s.nameApart(rows), &advice)
}

// among returns those of the part's mutants that are listed.
func (p *part) among(depth reports.Depth, listed []reports.Mutant) []mutants.Mutant {
	return slices.DeleteFunc(slices.Clone(p.mutants(depth)), func(m mutants.Mutant) bool {
		return !slices.ContainsFunc(listed, func(other reports.Mutant) bool { return other.ID == m.ID })
	})
}

func items(rows ...*source.Node) string {
	return (&source.Node{Shape: source.List, Items: rows}).YAML()
}

// nameApart numbers the names that are taken.
func (s *suite) nameApart(rows []*source.Node) []*source.Node {
	taken := map[string]bool{}
	for _, c := range s.cases {
		taken[c.Name] = true
	}
	for i, row := range rows {
		name := row.Get("name").Text()
		for n := 2; taken[name]; n++ {
			name = fmt.Sprintf("%s (%d)", row.Get("name").Text(), n)
		}
		taken[name] = true
		rows[i], _ = row.Set(source.Keys("name"), source.FromValue(name))
	}
	return rows
}

// withCases is the suite with other cases, read from their text as any case is.
func (s *suite) withCases(text string) (*suite, error) {
	file, err := source.NewFile(s.file, s.root.File().Shown, []byte("cases:\n"+text))
	if err != nil {
		return nil, err
	}
	documents, err := file.Parse(s.values)
	if err != nil {
		return nil, err
	}
	other := &suite{folder: s.folder, name: s.name, root: s.root, policies: s.policies, setup: s.setup, secrets: s.secrets, rules: slices.Clone(s.rules)}
	r := source.Read(documents[0], "a suite", "cases")
	if other.readCases(r); r.Err() == nil {
		other.planStages(r)
	}
	return other, r.Err()
}

// confirm keeps the rows that pass as real cases and catch a survivor that no earlier one does.
func (s *suite) confirm(ctx context.Context, fleet *clusters.Fleet, options Options, rows []*source.Node, advice *reports.Advice) error {
	if len(rows) == 0 {
		return nil
	}
	trial, err := s.withCases(items(rows...))
	if err != nil {
		return err
	}
	p := newProver(trial, fleet, options)
	defer p.bench.close()
	p.baseline(ctx)
	var survivors []mutants.Mutant
	var experiments []*experiment
	for _, part := range trial.parts {
		for _, m := range part.among(options.Mutants, advice.Left) {
			survivors, experiments = append(survivors, m), append(experiments, p.weakened(part, m))
		}
	}
	// A sabotage that counts every case must name each that it flips.
	open := slices.DeleteFunc(slices.Clone(s.sabotages), func(sabotage mutants.Sabotage) bool { return sabotage.Refused || sabotage.Tag != "" })
	for _, sabotage := range open {
		experiments = append(experiments, &experiment{variant: cases.Variant{Policies: sabotage.Policies, Stopped: sabotage.Stops}})
	}
	p.conduct(ctx, "confirming suggestions", experiments)

	for i, c := range p.entry.Cases {
		suggestion, comment := reports.Suggestion{Name: c.Name}, "# Suggested: this is what the policy does today. Check that it is what you meant.\n"
		for k, e := range experiments {
			switch flips := c.Status == proof.Passed && e.seen[c.Name].Status == proof.Failed; {
			case !flips:
			case k >= len(survivors):
				suggestion.Flips = append(suggestion.Flips, open[k-len(survivors)].Name)
			case slices.ContainsFunc(advice.Left, func(m reports.Mutant) bool { return m.ID == survivors[k].ID }):
				advice.Left = slices.DeleteFunc(advice.Left, func(m reports.Mutant) bool { return m.ID == survivors[k].ID })
				if suggestion.Catches = append(suggestion.Catches, survivors[k].ID); len(suggestion.Catches) == 1 {
					comment += fmt.Sprintf("# Without it, %s (%s).\n", strings.Join(strings.Fields(survivors[k].Description), " "), survivors[k].Position())
				}
			}
		}
		if suggestion.YAML = comment + items(rows[i]); len(suggestion.Catches) > 0 {
			advice.Suggestions = append(advice.Suggestions, suggestion)
		}
	}
	return p.bench.lost
}
