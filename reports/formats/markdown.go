package formats

import (
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/compare"
	"github.com/proof-of-teeth/teeth/reports/internal/attention"
	"github.com/proof-of-teeth/teeth/reports/terminal"
)

// A job's summary may have 1 MiB.
const mostRows, mostRunes = 200, 600

var markup = regexp.MustCompile("[!-+\\-./:-@\\[-`{-~]")

// plainText is a user's text on one line, with nothing left that Markdown or HTML would act on.
func plainText(text string) string {
	text = strings.Join(strings.Fields(terminal.Plain(text)), " ")
	if runes := []rune(text); len(runes) > mostRunes {
		text = string(runes[:mostRunes]) + "…"
	}
	return markup.ReplaceAllString(text, `\$0`)
}

type document struct{ strings.Builder }

func (d *document) table(heading string, head []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(&d.Builder, "\n### %s\n\n", plainText(heading))
	for i, row := range slices.Concat([][]string{head}, rows[:min(len(rows), mostRows)]) {
		for _, cell := range row {
			d.WriteString("| " + plainText(cell) + " ")
		}
		if d.WriteString("|\n"); i == 0 {
			d.WriteString(strings.Repeat("| --- ", len(head)) + "|\n")
		}
	}
	if len(rows) > mostRows {
		fmt.Fprintf(&d.Builder, "\nAnd %d more, which are in the evidence.\n", len(rows)-mostRows)
	}
}

func writeMarkdown(w io.Writer, e *reports.Evidence) error {
	var d document
	cases, mutants := attention.Tally(e.Suites...)
	fmt.Fprintf(&d.Builder, "## teeth: %s\n\nCases: %s. Mutants: %s.\n", plainText(string(e.Result)), cases, mutants)
	if e.Shard != nil {
		fmt.Fprintf(&d.Builder, "\nThis is only shard %d of %d.\n", e.Shard.Index, e.Shard.Count)
	}
	var items, differences, suites, gaps [][]string
	for _, item := range attention.All(e) {
		place := ""
		if item.File != "" {
			place = item.String()
		}
		items = append(items, []string{string(item.Severity), item.Heading(), place, item.Detail})
	}
	d.table("Needs attention", []string{"", "what", "where", "why"}, items)
	for _, one := range compare.Versions(e) {
		differences = append(differences, []string{one.Suite.Name, one.Name, strings.Join(one.Fates, "; ")})
	}
	d.table("Differs between versions", []string{"suite", "what", "how"}, differences)
	for _, t := range attention.Conformance(e) {
		var rows [][]string
		for _, rule := range t.Rows {
			row := []string{rule.ID, rule.Text}
			for _, cell := range rule.Cells {
				row = append(row, string(cell.Status))
			}
			rows = append(rows, append(row, rule.Details()))
		}
		d.table("Conformance: "+t.Suite, slices.Concat([]string{"rule", "says"}, t.Versions, []string{"remark"}), rows)
	}
	for _, s := range e.Suites {
		cases, mutants := attention.Tally(s)
		score := ""
		if s.Score != nil {
			score = fmt.Sprint(*s.Score, "%")
		}
		suites = append(suites, []string{s.Name, s.Kubernetes, string(s.Result), cases.String(), mutants.String(), score})
		for _, gap := range s.NotObserved {
			if !slices.ContainsFunc(gaps, func(row []string) bool { return row[0] == gap }) {
				gaps = append(gaps, []string{gap})
			}
		}
	}
	d.table("Suites", []string{"suite", "Kubernetes", "result", "cases", "mutants", "score"}, suites)
	d.table("Not observed", []string{"gap"}, gaps)
	_, err := fmt.Fprintf(w, "%s\n%s\n", &d, plainText(e.Notice))
	return err
}

// WriteSuitePage describes a suite and its rules.
func WriteSuitePage(w io.Writer, o reports.Outline) error {
	cell := strings.NewReplacer("|", `\|`, "<", "&lt;", "\n", " ")
	var d strings.Builder
	fmt.Fprintf(&d, "# %s\n\n%s.\n\nIt has %d cases, and %d sabotages and rule mutants. `teeth list %s --markdown` writes this page from the suite.\n",
		cell.Replace(o.Name), cell.Replace(o.Description), len(o.Cases), len(o.Mutants), o.Folder)
	if len(o.Rules) > 0 {
		d.WriteString("\n| rule | says | enforced by | cases |\n| --- | --- | --- | --- |\n")
	}
	for _, r := range o.Rules {
		var names []string
		for _, label := range r.Policies {
			if name := "`" + path.Base(label) + "`"; !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		cases := fmt.Sprint(len(o.Proves[r.ID]))
		if r.Manual {
			cases = "manual"
		}
		fmt.Fprintf(&d, "| %s | %s | %s | %s |\n", cell.Replace(r.ID), cell.Replace(r.Text), cell.Replace(strings.Join(names, ", ")), cases)
	}
	if len(o.Rules) == 0 {
		d.WriteString("\n")
		for _, name := range o.Cases {
			fmt.Fprintf(&d, "- %s\n", cell.Replace(name))
		}
	}
	_, err := io.WriteString(w, terminal.Plain(d.String()))
	return err
}
