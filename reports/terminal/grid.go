package terminal

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/proof-of-teeth/teeth/internal/proof"
)

// grid draws a reachability table, with a row for each target and a numbered column for each source.
func grid(probes []proof.Probe) string {
	var sources, targets []string
	cells := map[[2]string]string{}
	for _, p := range probes {
		if !p.Grid {
			continue
		}
		if !slices.Contains(sources, p.From) {
			sources = append(sources, p.From)
		}
		if !slices.Contains(targets, p.Target()) {
			targets = append(targets, p.Target())
		}
		// Of a Service's backends, one that is wrong decides the cell.
		if at := [2]string{p.From, p.Target()}; cells[at] == "" || p.Observed != p.Expected {
			cells[at] = cell(p)
		}
	}
	if len(cells) == 0 {
		return ""
	}
	slices.Sort(targets)
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(head string, cell func(i int) string) {
		for i := range sources {
			head += "\t" + cell(i)
		}
		_, _ = fmt.Fprintln(table, head)
	}
	row(`to \ from`, func(i int) string { return fmt.Sprint(i + 1) })
	for _, target := range targets {
		row(target, func(i int) string { return cells[[2]string{sources[i], target}] })
	}
	_ = table.Flush()
	for i, source := range sources {
		fmt.Fprintf(&text, "%d: %s\n", i+1, source)
	}
	return text.String() + "o connected, . blocked, ? unknown, ! not as expected"
}

func cell(p proof.Probe) string {
	mark, known := map[proof.Verdict]string{proof.Connected: "o", proof.Blocked: "."}[p.Observed]
	switch {
	case !known:
		return "?"
	case p.Observed != p.Expected:
		return mark + "!"
	}
	return mark
}
