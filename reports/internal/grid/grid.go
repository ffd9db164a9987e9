// Package grid lays the probes of a reachability table out.
package grid

import (
	"slices"

	"github.com/proof-of-teeth/teeth/internal/proof"
)

// Grid has a column for each source and a row for each target.
type Grid struct {
	Sources, Targets []string
	cells            map[[2]string]*proof.Probe
}

// Of is nil if none of the probes is a cell of a table.
func Of(probes []proof.Probe) *Grid {
	g := &Grid{cells: map[[2]string]*proof.Probe{}}
	for _, p := range probes {
		if !p.Grid {
			continue
		}
		if !slices.Contains(g.Sources, p.From) {
			g.Sources = append(g.Sources, p.From)
		}
		if !slices.Contains(g.Targets, p.Target()) {
			g.Targets = append(g.Targets, p.Target())
		}
		// Of a Service's backends, one that is wrong decides the cell.
		if at := [2]string{p.From, p.Target()}; g.cells[at] == nil || p.Observed != p.Expected {
			g.cells[at] = &p
		}
	}
	if len(g.cells) == 0 {
		return nil
	}
	slices.Sort(g.Targets)
	return g
}

// Cell is nil for a pair that was not probed.
func (g *Grid) Cell(source, target string) *proof.Probe { return g.cells[[2]string{source, target}] }
