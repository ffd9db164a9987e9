package terminal

import (
	"fmt"
	"io"
	"strings"

	"github.com/proof-of-teeth/teeth/reports"
)

// WriteAdvice prints the suggestions, ready to paste unless they have been written, and the possible holes.
func WriteAdvice(w io.Writer, all []reports.Advice, written bool) error {
	var p page
	var suggested, caught, left, holes int
	for _, a := range all {
		p.name, p.suite = a.Suite, &reports.Suite{Volatile: reports.SuiteRun{Folder: a.Folder}}
		ids := map[string]bool{}
		for i, s := range a.Suggestions {
			for _, id := range s.Catches {
				ids[id] = true
			}
			if i == 0 && !written {
				p.item("suggested", reports.Position{}, "add under `cases`:")
			}
			if !written {
				fmt.Fprintf(&p.Builder, "\n  %s\n", strings.ReplaceAll(strings.TrimSpace(s.YAML), "\n", "\n  "))
			}
			for _, sabotage := range s.Flips {
				p.item("", reports.Position{}, fmt.Sprintf("%q belongs under `flips` of sabotage %q", s.Name, sabotage))
			}
		}
		if written && len(a.Suggestions) > 0 {
			p.item("written", reports.Position{}, fmt.Sprintf("%s, catching %s", plural(len(a.Suggestions), "case"), plural(len(ids), "survivor")))
		} else if len(a.Suggestions) > 0 {
			p.WriteString("\n")
		}
		for _, m := range a.Left[:min(len(a.Left), mostShown)] {
			p.item("left", m.Position, m.Description+", and no request was found that shows it", "id: "+m.ID)
		}
		p.holes(a.Holes)
		suggested, caught, left, holes = suggested+len(a.Suggestions), caught+len(ids), left+len(a.Left), holes+len(a.Holes)
	}
	fmt.Fprintf(&p.Builder, "\n%s for %d of %s; %s\n", plural(suggested, "case"), caught, plural(caught+left, "survivor"), plural(holes, "possible hole"))
	if suggested > 0 {
		p.WriteString("A suggestion records what the policy does today. Check that each is what you meant.\n")
	}
	_, err := io.WriteString(w, Plain(p.String()))
	return err
}

// holes shows each way round once, with the first case that it works for.
func (p *page) holes(all []reports.Hole) {
	for i, h := range all {
		alike := func(other reports.Hole) bool { return other.Way == h.Way }
		if count(all[:i], alike) > 0 {
			continue
		}
		subject := fmt.Sprintf("what %q sends", h.Case)
		if more := count(all[i+1:], alike); more > 0 {
			subject += fmt.Sprintf(" (and %s)", plural(more, "more case"))
		}
		p.item("hole?", h.Position, fmt.Sprintf("%s is admitted %s; this case fails until that is closed:", subject, h.Way), h.YAML)
	}
}
