package gatekeeper

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// A template of its own for each mutant would cost a CRD each. A bundle is one
// template with the mutants as libraries. A request says which of them are to
// run, and each violation which it is from.

// bundleSize keeps a bundle well below what etcd stores.
func bundleSize(template *source.Node) int {
	const mostBytes, mostMutants = 250_000, 64
	return min(1+mostBytes/len(template.Compact()), mostMutants)
}

// bundle takes mutants of one template that differ only in their entry module. It is nil if one does not parse.
func bundle(mutants []*source.Node) *source.Node {
	holder := regoOf(mutants[0])
	libraries, _ := mutants[0].At(holder.Key("libs")).Value().([]any)
	var entry strings.Builder
	entry.WriteString("package bundle\n")
	for i, mutant := range mutants {
		p := programOf(mutant)
		if len(p.modules) == 0 {
			return nil
		}
		libraries = append(libraries, p.modules[0].InPackage(fmt.Sprint("lib.teeth.mutant", i)))
		head := "violation[%s]"
		if p.v1 {
			head = "violation contains %s if"
		}
		fmt.Fprintf(&entry, head+` { input.review.userInfo.extra[%q][_] == "%d"; data.lib.teeth.mutant%[3]d.violation[v] }`+"\n",
			fmt.Sprintf(`{"msg": v.msg, "details": {"mutant": "%d", "own": object.get(v, "details", {})}}`, i), engine.SwitchKey, i)
	}
	bundled, _ := mutants[0].Apply([]source.Edit{ // the holder is a map, or there would be no program
		{Path: holder.Key("rego"), Value: source.FromValue(entry.String())}, {Path: holder.Key("libs"), Value: source.FromValue(libraries)},
	})
	return bundled
}

// hearTemplates hears mutants of one template under the suite's own constraints.
func (s *screening) hearTemplates(ctx context.Context, mutants []*source.Node) (bool, error) {
	bundled := bundle(mutants)
	if bundled == nil {
		return false, nil
	}
	own := slices.Clone(s.plain)
	own[slices.IndexFunc(own, func(n *source.Node) bool { return n.Ref() == bundled.Ref() })] = bundled
	if installed, err := s.put(ctx, own); !installed {
		return false, err
	}
	var switches []string
	for i := range mutants {
		switches = append(switches, fmt.Sprint(i))
	}
	heard := make([]map[string][]record, len(s.Requests))
	for i := range heard {
		heard[i] = map[string][]record{}
		if sound, err := s.listen(ctx, i, kindOf(bundled), switches, heard[i]); !sound {
			return false, err
		}
	}
	for _, constraint := range in(constraints, s.Written) {
		for m, mutant := range mutants {
			if constraint.Ref().Kind == kindOf(mutant) {
				s.file(pairOf(mutant, constraint), constraint, func(i int) []record { return heard[i][switches[m]] })
			}
		}
	}
	return true, nil
}

// listen files the violations of one request under the mutants that it
// switches on. One mutant's failure silences the others, so then it asks each half.
func (s *screening) listen(ctx context.Context, request int, kind string, switches []string, into map[string][]record) (bool, error) {
	violations, sound, err := s.ask(ctx, request, switches...)
	if !sound {
		return false, err
	}
	violations = slices.DeleteFunc(violations, func(v record) bool { return v.ConstraintKind != kind })
	switch half := len(switches) / 2; {
	case half == 0:
		into[switches[0]] = violations
	case slices.ContainsFunc(violations, record.failed):
		if sound, err := s.listen(ctx, request, kind, switches[:half], into); !sound {
			return false, err
		}
		return s.listen(ctx, request, kind, switches[half:], into)
	default:
		for _, v := range violations {
			var details struct{ Mutant string }
			if err := json.Unmarshal(v.Details, &details); err != nil {
				return false, fmt.Errorf("reading the details of a violation: %w", err)
			}
			into[details.Mutant] = append(into[details.Mutant], v)
		}
	}
	return true, nil
}
