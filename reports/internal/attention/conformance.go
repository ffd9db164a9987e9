package attention

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/reports"
)

// Table is one suite's rules, with a column for each version.
type Table struct {
	Suite    string
	Versions []string
	Rows     []Row
}

// Row has the rule as each version found it.
type Row struct {
	ID, Text string
	Cells    []reports.Rule
}

// Details are the cells' explanations, each once.
func (r Row) Details() string {
	var all []string
	for _, cell := range r.Cells {
		if cell.Detail != "" && !slices.Contains(all, cell.Detail) {
			all = append(all, cell.Detail)
		}
	}
	return strings.Join(all, "; ")
}

// Conformance has a table for each suite with rules.
func Conformance(e *reports.Evidence) (tables []Table) {
	for _, s := range e.Suites {
		if len(s.Rules) == 0 {
			continue
		}
		i := slices.IndexFunc(tables, func(t Table) bool { return t.Suite == s.Name })
		if i < 0 {
			i, tables = len(tables), append(tables, Table{Suite: s.Name})
			for _, r := range s.Rules {
				tables[i].Rows = append(tables[i].Rows, Row{ID: r.ID, Text: r.Text})
			}
		}
		t := &tables[i]
		t.Versions = append(t.Versions, cmp.Or(s.Kubernetes, "status"))
		for j, row := range t.Rows {
			cell := reports.Rule{Status: reports.NotObserved}
			if k := slices.IndexFunc(s.Rules, func(r reports.Rule) bool { return r.ID == row.ID }); k >= 0 {
				cell = s.Rules[k]
			}
			t.Rows[j].Cells = append(t.Rows[j].Cells, cell)
		}
	}
	return tables
}
