package source

import (
	"slices"
	"strings"
)

// Graft gives each part of built, an object that kustomize made, the place
// where its value was written among the documents that kustomize read. What
// was written nowhere, such as a prefixed name, is placed at fallback.
func Graft(built *Node, read []*Node, fallback *Node) *Node {
	ref := built.Ref()
	var origins []*Node
	for _, n := range read {
		if other := n.Ref(); other.Kind == ref.Kind && other.Name != "" && strings.Contains(ref.Name, other.Name) {
			origins = append(origins, n)
		}
	}
	// The base comes before its patches, and before objects of a like name.
	slices.SortStableFunc(origins, func(a, b *Node) int { return likeness(built, b) - likeness(built, a) })
	return grafter{read}.graft(built, origins, fallback)
}

// likeness counts the scalars that two trees have at the same path.
func likeness(a, b *Node) int {
	count := 0
	a.Walk(func(at Path, n *Node) {
		if other := b.At(at); n.Shape == Scalar && other != nil && n.Equal(other) {
			count++
		}
	})
	return count
}

type grafter struct{ read []*Node }

func (g grafter) graft(built *Node, origins []*Node, fallback *Node) *Node {
	if i := slices.IndexFunc(origins, built.Equal); i >= 0 {
		return origins[i]
	}
	n := built.copy()
	place := fallback
	if built.Shape == Scalar {
		place = g.search(built, fallback)
	} else if len(origins) > 0 {
		place = origins[0]
	}
	n.file, n.line = place.file, place.line
	for i, f := range n.Fields {
		var below []*Node
		for _, origin := range origins {
			if written := origin.Field(f.Key.text); written.Key != nil {
				below = append(below, written.Value)
				if len(below) == 1 {
					n.Fields[i].Key = written.Key
				}
			}
		}
		n.Fields[i].Value = g.graft(f.Value, below, fallback)
		if len(below) == 0 {
			n.Fields[i].Key.file, n.Fields[i].Key.line = n.Fields[i].Value.file, n.Fields[i].Value.line
		}
	}
	for i, item := range n.Items {
		var below []*Node
		for _, origin := range origins {
			below = append(below, origin.Elements()...)
		}
		below = slices.DeleteFunc(below, func(other *Node) bool { return likeness(item, other) == 0 })
		slices.SortStableFunc(below, func(a, b *Node) int { return likeness(item, b) - likeness(item, a) })
		n.Items[i] = g.graft(item, below, fallback)
	}
	if parts := entries(n); len(origins) == 0 && len(parts) > 0 {
		n.file, n.line = parts[0].Value.file, parts[0].Value.line
	}
	return n
}

// search finds a scalar that a JSON patch or an inline patch brought in.
func (g grafter) search(scalar, fallback *Node) *Node {
	found := fallback
	for _, document := range g.read {
		document.Walk(func(at Path, n *Node) {
			switch patch := slices.Contains(at, Step{key: "patch"}); {
			case found != fallback || n.Shape != Scalar || scalar.Text() == "":
			case document.Shape == List && n.Equal(scalar):
				found = n
			case patch && strings.Contains(n.text, scalar.text):
				before, _, _ := strings.Cut(n.file.text[n.span.start:n.span.end], scalar.text)
				found = &Node{file: n.file, line: n.line + strings.Count(before, "\n")}
			}
		})
	}
	return found
}
