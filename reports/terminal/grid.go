package terminal

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports/internal/grid"
)

// drawGrid draws a reachability table, with a row for each target and a numbered column for each source.
func drawGrid(probes []proof.Probe) string {
	g := grid.Of(probes)
	if g == nil {
		return ""
	}
	sources := g.Sources
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(head string, cell func(i int) string) {
		for i := range sources {
			head += "\t" + cell(i)
		}
		_, _ = fmt.Fprintln(table, head)
	}
	row(`to \ from`, func(i int) string { return fmt.Sprint(i + 1) })
	for _, target := range g.Targets {
		row(target, func(i int) string { return cell(g.Cell(sources[i], target)) })
	}
	_ = table.Flush()
	for i, source := range sources {
		fmt.Fprintf(&text, "%d: %s\n", i+1, source)
	}
	return text.String() + "o connected, . blocked, ? unknown, ! not as expected"
}

func cell(p *proof.Probe) string {
	if p == nil {
		return ""
	}
	mark, known := map[proof.Verdict]string{proof.Connected: "o", proof.Blocked: "."}[p.Observed]
	switch {
	case !known:
		return "?"
	case p.Observed != p.Expected:
		return mark + "!"
	}
	return mark
}
