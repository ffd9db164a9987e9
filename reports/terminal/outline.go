package terminal

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
)

// WriteSuites prints a line for each suite.
func WriteSuites(w io.Writer, outlines []reports.Outline) error {
	var text strings.Builder
	for _, o := range outlines {
		fmt.Fprintf(&text, "%s\t%s\t%s\t%s\n", o.Name, plural(len(o.Cases), "case"), plural(len(o.Mutants), "mutant"), strings.Join(strings.Fields(o.Description), " "))
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, Plain(text.String())); err != nil {
		return err
	}
	return table.Flush()
}

// WriteMutants prints each mutant with its place, its description and its id.
func WriteMutants(w io.Writer, outlines []reports.Outline, diffs bool) error {
	var p page
	for _, o := range outlines {
		p.name, p.suite = o.Name, &reports.Suite{Volatile: reports.SuiteRun{Folder: o.Folder}}
		for _, m := range o.Mutants {
			lines := []string{m.Description, "id: " + m.ID}
			if m.Level == proof.Sabotage {
				lines = []string{fmt.Sprintf("%q %s", m.ID, m.Description)}
			}
			if m.Status != "" {
				lines = append(lines, fmt.Sprintf("%s: %s", m.Status, m.Detail))
			}
			if diffs {
				lines = append(lines, m.Diff)
			}
			p.item(string(m.Level), m.Position, lines...)
		}
	}
	_, err := io.WriteString(w, Plain(p.String()))
	return err
}
