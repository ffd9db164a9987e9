package source

// PlacedAt returns n with each part that is written nowhere given the place of
// the nearest part above it that is, or else that of at. Errors about it then have a line.
func (n *Node) PlacedAt(at *Node) *Node {
	if n == nil || n.file != nil && n.span != (span{}) {
		return n
	}
	placed := n.copy()
	if n.file == nil {
		placed.file, placed.line = at.file, at.line
	}
	for i, f := range placed.Fields {
		placed.Fields[i] = Field{f.Key.PlacedAt(placed), f.Value.PlacedAt(placed)}
	}
	for i, item := range placed.Items {
		placed.Items[i] = item.PlacedAt(placed)
	}
	return placed
}

// Argument is a word of the command line, as a node whose errors name it.
func Argument(text string) *Node {
	n := FromValue(text)
	n.file = &File{Name: text, Shown: text}
	return n
}
