package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Error is a fault in the user's input, with its place and its cure.
type Error struct {
	File    string
	Line    int
	Problem string
	Cure    string
}

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place = fmt.Sprintf("%s:%d", e.File, e.Line)
	}
	return fmt.Sprintf("%s: %s\n  %s", place, e.Problem, e.Cure)
}

// Errorf reports a problem at n. The cure comes first because it is rarely formatted.
func (n *Node) Errorf(cure, format string, args ...any) error {
	err := &Error{Line: n.line, Problem: fmt.Sprintf(format, args...), Cure: cure}
	if n.file != nil {
		file, line := n.file.place(n.line)
		err.File, err.Line = file.Shown, line
	}
	return err
}

// Choose is the cure for a word that is not among the known ones.
func Choose(word string, known []string) string {
	const mostListed = 20
	if len(known) == 0 {
		return "there is none to choose from; remove it"
	}
	if nearest, near := Nearest(word, known); near || len(known) > mostListed {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use one of: " + strings.Join(known, ", ")
}

// Nearest returns the known word that is most like word, and whether a slip of the hand would explain the difference.
func Nearest(word string, known []string) (nearest string, near bool) {
	if len(known) == 0 {
		return "", false
	}
	distance := func(s string) int { return levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(s)) }
	nearest = slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	return nearest, distance(nearest) <= min(max(1, len(word)/3), 2+len(word)/16)
}
