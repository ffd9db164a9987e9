package source

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// PositionIn is the line on which the byte at offset of a scalar's text is written.
func (n *Node) PositionIn(offset int) Position {
	line := Node{file: n.file, line: n.line}
	if at, ok := n.locate(offset, true); ok {
		line.line += strings.Count(n.file.text[n.span.start:at], "\n")
	}
	return line.Position()
}

// locate finds an offset of a scalar's text in its file, where only white space
// differs between the two. It lands before any white space there, or with late after it.
func (n *Node) locate(offset int, late bool) (int, bool) {
	if n.file == nil || n.span.start >= n.span.end {
		return 0, false
	}
	raw := n.file.text[n.span.start:n.span.end]
	start, end := 0, len(raw)
	switch raw[0] {
	case '|', '>':
		start = strings.IndexByte(raw, '\n') + 1
	case '"', '\'':
		start, end = 1, end-1
	}
	// Counted from the start, or else from the end, so that an escape or a value on one side does no harm.
	head, tail := squeezed(n.text[:offset]), squeezed(n.text[offset:])
	solid := squeezed(raw[start:end])
	count := len(head)
	if !strings.HasPrefix(solid, head) {
		if count = len(solid) - len(tail); !strings.HasSuffix(solid, tail) {
			return 0, false
		}
	}
	at := start
	for at < end {
		r, width := utf8.DecodeRuneInString(raw[at:])
		if count <= 0 && (!late || !unicode.IsSpace(r)) {
			break
		}
		if at += width; !unicode.IsSpace(r) {
			count -= width
		}
	}
	return n.span.start + at, true
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), "") }

// amend changes only the part of a text that differs, so that its layout stays.
func (s *splicer) amend(before, after *Node, inFlow bool) bool {
	old, wasText := before.value.(string)
	text, isText := after.value.(string)
	if !wasText || !isText {
		return false
	}
	head, tail := 0, 0
	for head < min(len(old), len(text)) && old[head] == text[head] {
		head++
	}
	for tail < min(len(old), len(text))-head && old[len(old)-1-tail] == text[len(text)-1-tail] {
		tail++
	}
	cut, put := old[head:len(old)-tail], text[head:len(text)-tail]
	if head+tail < min(len(old), len(text))/2 || !utf8.ValidString(cut) || strings.Contains(put, "\n") || squeezed(cut) == squeezed(put) {
		return false
	}
	startsInSpace := strings.TrimLeftFunc(old[head:], unicode.IsSpace) != old[head:]
	start, okStart := before.locate(head, !startsInSpace)
	end, okEnd := before.locate(len(old)-tail, strings.TrimRightFunc(cut, unicode.IsSpace) != cut)
	if end = max(start, end); !okStart || !okEnd {
		return false
	}
	// It must still read as that text, and not as YAML of another meaning.
	var check map[string]any
	raw := s.file.text[before.span.start:start] + put + s.file.text[end:before.span.end]
	if yaml.Unmarshal([]byte("k: "+raw), &check) != nil || before.plain && strings.ContainsAny(put, ",[]{}") && inFlow {
		return false
	}
	if got, ok := check["k"].(string); !ok || oldBoolean(got) || before.written == old && squeezed(got) != squeezed(text) {
		return false
	}
	s.splices = append(s.splices, splice{span{start, end}, put})
	return true
}

func oldBoolean(text string) bool {
	_, is := oldBooleans[text]
	return is
}
