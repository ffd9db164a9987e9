package source

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// scanner finds where nodes end, which the YAML parser does not say. It is
// shown the nodes in the order in which they are written.
type scanner struct {
	text  string
	lines []int // the offset of each line
	end   int   // the end of the last node seen

	// The last answer of offset, so that a long line is counted once.
	line, column, at int
}

func newScanner(text string) scanner {
	lines := []int{0}
	for i, r := range text {
		// YAML counts these as line breaks too.
		if r == '\n' || r == '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029' {
			lines = append(lines, i+utf8.RuneLen(r))
		}
	}
	return scanner{text: text, lines: lines}
}

func (s *scanner) offset(line, column int) int {
	if line < 1 || line > len(s.lines) {
		return len(s.text)
	}
	if line != s.line || column < s.column {
		s.line, s.column, s.at = line, 1, s.lines[line-1]
	}
	for ; s.column < column && s.at < len(s.text); s.column++ {
		_, width := utf8.DecodeRuneInString(s.text[s.at:])
		s.at += width
	}
	return s.at
}

func (s *scanner) passTo(offset int) int {
	s.end = min(offset, len(s.text))
	return s.end
}

func (s *scanner) open(n *Node) { s.passTo(n.span.start) }

func (s *scanner) close(n *Node) {
	for i := s.end; n.flow && i < len(s.text); i++ {
		if s.text[i] == '#' {
			i = s.endOfLine(i)
		} else if s.text[i] == ']' || s.text[i] == '}' {
			s.passTo(i + 1)
			break
		}
	}
	n.span.end = s.end
}

func (s *scanner) endOfLine(from int) int {
	if i := strings.IndexByte(s.text[from:], '\n'); i >= 0 {
		return from + i
	}
	return len(s.text)
}

func (s *scanner) passScalar(start int, y *yaml.Node) int {
	at := start
	for at < len(s.text) && (s.text[at] == '&' || s.text[at] == '!') { // an anchor or a tag
		rest := strings.TrimLeftFunc(s.text[at:], func(r rune) bool { return !unicode.IsSpace(r) })
		at = len(s.text) - len(strings.TrimLeftFunc(rest, unicode.IsSpace))
	}
	switch {
	case y.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0:
		return s.passTo(s.endOfQuote(at))
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		at = s.endOfLine(at)
	}
	// Without quotes there are no escapes: only white space differs from the value.
	for _, r := range y.Value {
		if !unicode.IsSpace(r) {
			rest := strings.TrimLeftFunc(s.text[at:], unicode.IsSpace)
			_, width := utf8.DecodeRuneInString(rest)
			at = len(s.text) - len(rest) + width
		}
	}
	return s.passTo(at)
}

func (s *scanner) endOfQuote(open int) int {
	for i := open + 1; i < len(s.text); i++ {
		switch quote := s.text[open]; {
		case quote == '"' && s.text[i] == '\\', quote == '\'' && strings.HasPrefix(s.text[i:], "''"):
			i++
		case s.text[i] == quote:
			return i + 1
		}
	}
	return len(s.text)
}
