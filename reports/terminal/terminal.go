// Package terminal shows a run to a person: progress while it works, then only what needs attention.
package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/compare"
	"github.com/proof-of-teeth/teeth/reports/internal/attention"
)

const (
	margin = "           "
	// mostShown bounds each suite's survivors; the evidence has them all.
	mostShown = 20
)

// Write prints the report.
func Write(w io.Writer, e *reports.Evidence) error {
	var p page
	for i := range e.Suites {
		s := &e.Suites[i]
		p.suite, p.name = s, s.Title()
		p.cases()
		p.mutants()
		p.rules()
		if e.BelowMinScore(s) {
			p.item("toothless", reports.Position{}, fmt.Sprintf("the score is %v%%, below the %v%% that --min-score asks for", *s.Score, *e.MinScore))
		}
	}
	for _, d := range compare.Versions(e) {
		p.suite, p.name = d.Suite, d.Suite.Name
		p.item("differs", d.Position, d.Name, strings.Join(d.Fates, "; "))
	}
	p.concerns(e.Live)
	if e.Reason != "" {
		fmt.Fprintf(&p.Builder, "%-10s %s\n", reports.Incomplete, e.Reason)
	}
	if p.Len() > 0 {
		p.WriteString("\n")
	}
	p.summary(e)
	_, err := io.WriteString(w, Plain(p.String()))
	return err
}

// Plain replaces the characters with which a user's text could drive the terminal.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

type page struct {
	strings.Builder
	suite *reports.Suite
	name  string
}

func (p *page) place(at reports.Position) string {
	if at.File == "" {
		return ""
	}
	at.File = p.suite.Locate(at.File)
	return at.String() + "  "
}

// item is a headline, and further lines under it. No line of a user's text starts in the first column.
func (p *page) item(label string, at reports.Position, lines ...string) {
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	text := fmt.Sprintf("%-10s %s  %s%s", label, p.name, p.place(at), strings.TrimRight(strings.Join(lines, "\n"), "\n"))
	p.WriteString(strings.ReplaceAll(text, "\n", "\n"+margin) + "\n")
}

func (p *page) cases() {
	all := p.suite.Cases
	for i, c := range all {
		// Cases that were not judged for one reason are one item.
		alike := func(other reports.Case) bool {
			return c.Status != proof.Failed && other.Status == c.Status && other.Detail == c.Detail
		}
		if table := drawGrid(c.Probes); c.Status == proof.Passed && table != "" {
			p.item(string(c.Status), c.Position, c.Name, table)
		}
		if c.Status == proof.Passed && c.Detail != "" {
			p.item(string(c.Observed), c.Position, c.Name, c.Detail)
		}
		if c.Status == proof.Passed && c.Answers != nil && c.Answers.Unaided {
			p.item(string(c.Status), c.Position, fmt.Sprintf("%s, after %.0f s", c.Name, c.Answers.Volatile.SecondsToArrive))
		}
		if c.Status == proof.Passed || slices.ContainsFunc(all[:i], alike) {
			continue
		}
		lines := []string{c.Name, c.Detail}
		if more := count(all[i+1:], alike); more > 0 {
			lines[0] += " and " + plural(more, "more case")
		}
		for _, cause := range c.Causes {
			lines = append(lines, p.place(cause.Position)+cause.Text)
		}
		p.item(string(c.Status), c.Position, append(lines, c.Diff, drawGrid(c.Probes))...)
	}
}

func (p *page) mutants() {
	all, survivors := p.suite.Mutants, 0
	for i, m := range all {
		alike := func(other reports.Mutant) bool { return other.Status == m.Status && other.Detail == m.Detail }
		switch {
		case m.Status == proof.Survived && m.Level == proof.Sabotage:
			p.item("toothless", m.Position, fmt.Sprintf("sabotage %q %s", m.ID, m.Description), m.Detail)
		case m.Status == proof.Survived, m.Status == proof.Redundant:
			if survivors++; survivors <= mostShown {
				p.survivor(m)
			}
		case m.Status == proof.MutantError && !slices.ContainsFunc(all[:i], alike):
			headline := fmt.Sprintf("mutant %q", m.ID)
			if more := count(all[i+1:], alike); more > 0 {
				headline += fmt.Sprintf(" and %d more", more)
			}
			p.item("error", m.Position, headline+" could not be judged", m.Detail)
		case m.Status == proof.Unviable && m.Level != proof.Fine:
			p.item("unviable", m.Position, fmt.Sprintf("mutant %q would not install, so it proves nothing", m.ID), m.Detail)
		}
	}
	if survivors > mostShown {
		p.item("", reports.Position{}, fmt.Sprintf("and %d more like these, listed in the evidence", survivors-mostShown))
	}
}

func (p *page) survivor(m reports.Mutant) {
	label := string(m.Status)
	if m.Status == proof.Survived && m.Level == proof.Rule {
		label = "toothless"
	}
	passed := count(p.suite.Cases, func(c reports.Case) bool { return c.Status == proof.Passed })
	outcome := fmt.Sprintf("all %d cases still pass", passed)
	if passed == 1 {
		outcome = "the only case still passes"
	}
	p.item(label, m.Position, m.Description+" and "+outcome, m.Detail, "id: "+m.ID)
}

func (p *page) summary(e *reports.Evidence) {
	cases, mutants := attention.Tally(e.Suites...)
	fmt.Fprintf(&p.Builder, "%-10s %s; cases: %s; mutants: %s; %.1f s\n", e.Result, plural(len(e.Suites), "suite"), cases, mutants, e.Volatile.Seconds)
	if e.Shard != nil {
		fmt.Fprintf(&p.Builder, "%-10s %d of %d; `teeth merge` gives the result of the whole run\n", "shard", e.Shard.Index, e.Shard.Count)
	}
}

func count[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
