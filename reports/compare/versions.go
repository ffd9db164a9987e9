package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
)

// Difference is a case or a mutant that did not fare the same on every version.
type Difference struct {
	Suite *reports.Suite
	Name  string
	reports.Position
	// Fates has "VERSION: what became of it" for each version.
	Fates []string
}

// Versions lists the differences between the entries of each suite.
func Versions(e *reports.Evidence) (all []Difference) {
	entries := map[string][]*reports.Suite{}
	for i := range e.Suites {
		entries[e.Suites[i].Name] = append(entries[e.Suites[i].Name], &e.Suites[i])
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		var seen []*Difference
		byName, fates := map[string]*Difference{}, map[*Difference]map[string]bool{}
		for _, s := range entries[name] {
			note := func(name string, at reports.Position, fate string) {
				if byName[name] == nil {
					byName[name] = &Difference{Suite: s, Name: name, Position: at}
					seen, fates[byName[name]] = append(seen, byName[name]), map[string]bool{}
				}
				d := byName[name]
				d.Fates, fates[d][fate] = append(d.Fates, s.Minor+": "+fate), true
			}
			for _, c := range s.Cases {
				if fate := cmp.Or(string(c.Observed), string(c.Status)); c.Status == proof.Passed || c.Observed == "" {
					note(strconv.Quote(c.Name), c.Position, fate)
				} else {
					note(strconv.Quote(c.Name), c.Position, fmt.Sprintf("%s (%s)", fate, c.Status))
				}
			}
			for _, m := range s.Mutants {
				note("mutant "+m.ID, m.Position, string(m.Status))
			}
		}
		for _, d := range seen {
			if len(fates[d]) > 1 {
				all = append(all, *d)
			}
		}
	}
	return all
}
