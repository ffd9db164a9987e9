package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/compare"
)

// rules is the conformance table: a line for all that are proven or met, and one for each other reason.
func (p *page) rules() {
	all := p.suite.Rules
	for i, r := range all {
		quiet := r.Status == reports.Proven || r.Status == reports.Met
		alike := func(other reports.Rule) bool { return other.Status == r.Status && (quiet || other.Detail == r.Detail) }
		if slices.ContainsFunc(all[:i], alike) {
			continue
		}
		var ids []string
		for _, other := range all[i:] {
			if alike(other) {
				ids = append(ids, other.ID)
			}
		}
		line := fmt.Sprintf("%s: %s", r.Status, strings.Join(ids, " "))
		if !quiet {
			line += "; " + r.Detail
		}
		p.item("rules", reports.Position{}, line)
	}
}

// WriteLosses prints what a later run no longer shows.
func WriteLosses(w io.Writer, losses []compare.Loss) error {
	var p page
	for _, loss := range losses {
		p.suite, p.name = loss.Suite, loss.Suite.Title()
		p.item(string(loss.Result), loss.Position, loss.Text)
	}
	if len(losses) == 0 {
		p.WriteString("nothing has lost its teeth\n")
	}
	_, err := io.WriteString(w, Plain(p.String()))
	return err
}
