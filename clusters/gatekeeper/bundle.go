package gatekeeper

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// A template of its own for each mutant would cost a CRD each. A bundle is one
// template with the mutants as libraries, whose violations say which they are from.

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
		fmt.Fprintf(&entry, head+" { data.lib.teeth.mutant%d.violation[v] }\n",
			fmt.Sprintf(`{"msg": v.msg, "details": {"mutant": %d, "own": object.get(v, "details", {})}}`, i), i)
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
	own, pairs := slices.Clone(s.plain), map[string]pair{}
	own[slices.IndexFunc(own, func(n *source.Node) bool { return n.Ref() == bundled.Ref() })] = bundled
	for _, constraint := range in(constraints, s.Written) {
		for i, mutant := range mutants {
			if ref := constraint.Ref(); ref.Kind == kindOf(mutant) {
				pairs[fmt.Sprintf("%s/%s/%d", ref.Kind, ref.Name, i)] = pairOf(mutant, constraint)
			}
		}
	}
	return s.round(ctx, own, pairs, func(v record) string {
		var details struct{ Mutant int }
		_ = json.Unmarshal(v.Details, &details) // another template's details may be anything, and its kind is in no key
		return fmt.Sprintf("%s/%s/%d", v.ConstraintKind, v.Constraint, details.Mutant)
	})
}
