package source

import (
	"slices"
	"strings"
)

// splice puts text in the place of a span.
type splice struct {
	span
	text string
}

// splicer works out the changes to a file's text that turn one tree into its edited copy.
type splicer struct {
	file    *File
	splices []splice
	// failed is set where the text does not mirror the tree.
	failed bool
}

func (s *splicer) result() string {
	text := s.file.masked()
	slices.SortStableFunc(s.splices, func(a, b splice) int { return a.start - b.start })
	var b strings.Builder
	at := 0
	for _, sp := range s.splices {
		b.WriteString(text[at:max(at, sp.start)])
		b.WriteString(sp.text)
		at = max(at, sp.end)
	}
	return b.String() + text[at:]
}

func (s *splicer) mirrors(n *Node) bool {
	s.failed = s.failed || !n.verbatim || n.file != s.file
	return !s.failed
}

func (s *splicer) change(before, after *Node, inFlow bool) {
	if before == after || !s.mirrors(before) {
		return
	}
	// An edited copy keeps the span of its original; anything else is a new value.
	if before.Shape == Scalar || after.file != before.file || after.span != before.span {
		s.replace(before, after, inFlow)
		return
	}
	was, is := entries(before), entries(after)
	kept := make([]bool, len(was))
	var added []Field
	for i, entry := range is {
		j := slices.IndexFunc(was, func(old Field) bool { return sameEntry(old, entry) })
		if j < 0 && before.Shape == List && len(was) <= len(is) && i < len(was) {
			j = i
		}
		if j < 0 || kept[j] {
			added = append(added, entry)
			continue
		}
		if len(added) > 0 || slices.Contains(kept[j:], true) { // the order changed
			s.replace(before, after, inFlow)
			return
		}
		kept[j] = true
	}
	if !slices.Contains(kept, true) {
		s.replace(before, after, inFlow)
		return
	}
	next := 0
	for j, old := range was {
		if kept[j] {
			s.change(old.Value, is[next].Value, before.flow)
			next++
		} else {
			s.remove(before, was, j, slices.Contains(kept[j:], true))
		}
	}
	s.add(before, was[len(was)-1], added)
}

// entries lets maps and lists be handled alike: an item is a field without a key.
func entries(n *Node) []Field {
	fields := slices.Clone(n.Fields)
	for _, item := range n.Items {
		fields = append(fields, Field{Value: item})
	}
	return fields
}

func sameEntry(a, b Field) bool {
	if a.Key != nil {
		return a.Key == b.Key
	}
	return a.Value.file == b.Value.file && a.Value.span == b.Value.span
}

func (s *splicer) replace(before, after *Node, inFlow bool) {
	if s.amend(before, after, inFlow) {
		return
	}
	text := after.Compact()
	switch block := before.Shape != Scalar && !before.flow; {
	case block && after.Shape == before.Shape && len(after.Fields)+len(after.Items) > 0:
		text = s.block(after, before.span.start)
	case block:
		// A list may stand in its key's column, where nothing else may: move up beside the key.
		if above := strings.TrimRight(s.file.text[:before.span.start], " \n"); strings.HasSuffix(above, ":") {
			s.splices = append(s.splices, splice{span{len(above), before.span.end}, " " + text})
			return
		}
		text = "  " + text
	case !inFlow && after.Shape == Scalar && strings.Count(after.YAML(), "\n") == 1:
		text = strings.TrimSpace(after.YAML())
	}
	if before.span.start == before.span.end {
		text = " " + text
	}
	s.splices = append(s.splices, splice{before.span, text})
}

// block renders n to stand in the column of the given offset.
func (s *splicer) block(n *Node, at int) string {
	return strings.ReplaceAll(strings.TrimSuffix(n.YAML(), "\n"), "\n", "\n"+s.indent(at))
}

func (s *splicer) lineStart(at int) int { return strings.LastIndexByte(s.file.text[:at], '\n') + 1 }

func (s *splicer) indent(at int) string { return strings.Repeat(" ", at-s.lineStart(at)) }

func (s *splicer) lineEnd(at int) int {
	rest, _, _ := strings.Cut(s.file.text[at:], "\n")
	return at + len(rest)
}

// start is where an entry begins: its key, its dash, or its value.
func (s *splicer) start(parent *Node, entry Field) int {
	switch {
	case !s.mirrors(entry.Value):
		return 0
	case entry.Key != nil:
		return entry.Key.span.start
	case parent.flow:
		return entry.Value.span.start
	}
	above := strings.TrimRight(s.file.text[:entry.Value.span.start], " \n")
	s.failed = s.failed || !strings.HasSuffix(above, "-")
	return max(len(above)-1, 0)
}

func (s *splicer) remove(parent *Node, all []Field, i int, keptFollows bool) {
	start, end := s.start(parent, all[i]), all[i].Value.span.end
	switch {
	case s.failed:
		return
	case !parent.flow && strings.TrimSpace(s.file.text[s.lineStart(start):start]) == "" && (i > 0 && !keptFollows || s.opensLine(parent)):
		start, end = s.lineStart(start)-1, s.lineEnd(end)
		if start < 0 {
			start, end = 0, min(end+1, len(s.file.text))
		}
	case keptFollows:
		end = s.start(parent, all[i+1])
	case s.mirrors(all[i-1].Value):
		start = all[i-1].Value.span.end
	}
	s.splices = append(s.splices, splice{span: span{start, end}})
}

// opensLine reports whether nothing, such as a dash, stands before n on its line.
func (s *splicer) opensLine(n *Node) bool {
	return strings.TrimSpace(s.file.text[s.lineStart(n.span.start):n.span.start]) == ""
}

func (s *splicer) add(parent *Node, last Field, added []Field) {
	if len(added) == 0 || !s.mirrors(last.Value) {
		return
	}
	extra := &Node{Shape: parent.Shape}
	for _, entry := range added {
		if entry.Key != nil {
			extra.Fields = append(extra.Fields, entry)
		} else {
			extra.Items = append(extra.Items, entry.Value)
		}
	}
	at, text := last.Value.span.end, extra.Compact()
	if parent.flow {
		text = ", " + text[1:len(text)-1]
	} else {
		at, text = s.lineEnd(at), "\n"+s.indent(parent.span.start)+s.block(extra, parent.span.start)
	}
	s.splices = append(s.splices, splice{span{at, at}, text})
}
