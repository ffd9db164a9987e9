package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/proof"
)

const boxWidth, boxHeight, columnGap, rowGap, labelRunes = 170, 46, 56, 14, 21

// graph is a workflow's jobs in columns, each to the right of those that it needs.
type graph struct {
	Width, Height int
	Boxes         []box
	Edges         []edge
}

type box struct {
	X, Y           int
	ID, Label, Say string
	Result         proof.JobResult
	// Leaks marks a job in the story of the shortest leak.
	Leaks bool
}

type edge struct {
	Path  string
	Leaks bool
}

func drawGraph(gate *proof.Gate) (g graph) {
	var leak proof.Leak
	if len(gate.Leaks) > 0 {
		leak = gate.Leaks[0]
	}
	column, filled, boxes := map[string]int{}, map[int]int{}, map[string]box{}
	for _, job := range gate.Jobs {
		for _, need := range job.Needs {
			column[job.ID] = max(column[job.ID], column[need]+1)
		}
		b := box{
			X: 2 + column[job.ID]*(boxWidth+columnGap), Y: 2 + filled[column[job.ID]]*(boxHeight+rowGap), ID: job.ID, Label: job.ID,
			Result: cmp.Or(leak.Results[job.ID], job.Result), Leaks: slices.ContainsFunc(leak.Links, func(l proof.Link) bool { return l.Job == job.ID }),
		}
		if runes := []rune(job.ID); len(runes) > labelRunes {
			b.Label = string(runes[:labelRunes-1]) + "…"
		}
		var words []string
		for _, role := range job.Roles {
			words = append(words, string(role))
		}
		if b.Result != "" {
			words = append(words, string(b.Result))
		}
		b.Say = strings.Join(words, " · ")
		filled[column[job.ID]]++
		boxes[job.ID], g.Boxes = b, append(g.Boxes, b)
		g.Width, g.Height = max(g.Width, b.X+boxWidth+2), max(g.Height, b.Y+boxHeight+2)
		for _, need := range job.Needs {
			from := boxes[need]
			x, y, toY := from.X+boxWidth, from.Y+boxHeight/2, b.Y+boxHeight/2
			g.Edges = append(g.Edges, edge{fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x, y, x+columnGap/2, y, b.X-columnGap/2, toY, b.X, toY), from.Leaks && b.Leaks})
		}
	}
	return g
}
