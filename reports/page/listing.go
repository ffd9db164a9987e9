package page

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
)

// listing is a policy's file, in runs of lines that each end where something survived.
type listing struct {
	File      string
	Survivors int
	Runs      []run
}

type run struct {
	// Numbers has the number of each line of Text.
	Numbers, Text string
	// Survivors is empty but for a run of one line.
	Survivors []reports.Mutant
}

// listings has the files that mutants were made from.
func listings(s *reports.Suite) (all []listing) {
	mutated, survivors := map[string]bool{}, map[reports.Position][]reports.Mutant{}
	for _, m := range s.Mutants {
		if m.Level == proof.Sabotage {
			continue
		}
		if mutated[m.File] = true; m.Status == proof.Survived {
			survivors[m.Position] = append(survivors[m.Position], m)
		}
	}
	for _, in := range s.Inputs {
		if !mutated[in.File] || in.Text == "" {
			continue
		}
		l := listing{File: s.Locate(in.File)}
		var numbers, text strings.Builder
		flush := func(found []reports.Mutant) {
			if text.Len() > 0 {
				l.Runs, l.Survivors = append(l.Runs, run{numbers.String(), text.String(), found}), l.Survivors+len(found)
			}
			numbers.Reset()
			text.Reset()
		}
		for i, line := range strings.Split(strings.TrimSuffix(in.Text, "\n"), "\n") {
			found := survivors[reports.Position{File: in.File, Line: i + 1}]
			if len(found) > 0 {
				flush(nil)
			}
			fmt.Fprintln(&numbers, i+1)
			// HTML drops a line break at the start of a block, so an empty line is a space.
			if fmt.Fprintln(&text, cmp.Or(line, " ")); len(found) > 0 {
				flush(found)
			}
		}
		flush(nil)
		all = append(all, l)
	}
	return all
}
