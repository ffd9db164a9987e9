package mutants

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Sabotage is a weakening that the suite's author wrote, with what it must do.
type Sabotage struct {
	Name string
	// Operator is the key that says how it weakens: replace, delete, edit or stop.
	Operator string
	At       source.Position
	// Policies are the suite's, with the weakening made.
	Policies []*source.Node
	// Stops names a program that is stopped, or is empty.
	Stops string
	Diff  string
	// Tag selects the cases that count. If it is empty, all do.
	Tag string
	// Among lists the cases that count, and Flips those of them that must flip.
	Among, Flips []string
	// Refused means that the policies must not install.
	Refused bool
}

// Description says what the sabotage must do.
func (s Sabotage) Description() string {
	switch {
	case s.Refused:
		return "must not install"
	case len(s.Flips) == 0:
		return "must flip no case"
	}
	return fmt.Sprintf("must flip exactly %d of %d cases", len(s.Flips), len(s.Among))
}

// Counted names the cases that need judging. It is empty if all do.
func (s Sabotage) Counted() []string {
	if s.Tag == "" {
		return nil
	}
	return s.Among
}

// Judge holds the cases that flipped against those that had to.
func (s Sabotage) Judge(flipped []string) (proof.MutantStatus, string) {
	if s.Refused {
		return proof.Survived, "it was meant to be refused, and the server installed it"
	}
	var faults []string
	report := func(what string, names, unless []string) {
		var quoted []string
		for _, name := range names {
			if slices.Contains(s.Among, name) && !slices.Contains(unless, name) {
				quoted = append(quoted, fmt.Sprintf("%q", name))
			}
		}
		if len(quoted) > 0 {
			faults = append(faults, what+": "+strings.Join(quoted, ", "))
		}
	}
	report("should flip and did not", s.Flips, flipped)
	report("flipped and is not named", flipped, s.Flips)
	if len(faults) > 0 {
		return proof.Survived, strings.Join(faults, "\n")
	}
	return proof.Caught, ""
}
