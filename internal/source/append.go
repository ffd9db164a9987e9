package source

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
)

// Addition is items for the end of a list that is written in a file.
type Addition struct {
	List *Node
	// Items is block YAML, which may have comments.
	Items string
}

// Append returns the file's bytes with the additions made, and every other byte as it was in raw.
func (f *File) Append(raw []byte, additions ...Addition) ([]byte, error) {
	lineEnd := "\n"
	if bytes.Contains(raw, []byte("\r\n")) {
		lineEnd = "\r\n"
	}
	mark, hasMark := bytes.CutPrefix(raw, []byte("\ufeff"))
	if strings.ReplaceAll(string(mark), "\r\n", "\n") != f.text {
		return nil, errors.New("it has changed since it was read, or is not UTF-8")
	}
	s := splicer{file: f}
	text := f.text
	additions = slices.SortedFunc(slices.Values(additions), func(a, b Addition) int { return cmp.Compare(b.List.span.end, a.List.span.end) })
	for _, a := range additions {
		list := a.List
		if list.span == (span{}) {
			return nil, errors.New("it is another tool's test; `teeth import` makes a suite of it")
		}
		at, put := s.lineEnd(list.span.end), ""
		if list.flow {
			added, err := NewFile("", "", []byte(a.Items))
			if err != nil {
				return nil, err
			}
			items, err := added.Parse(nil)
			if err != nil {
				return nil, err
			}
			// Before the bracket, which is past any comment.
			at, put = list.span.end-1, strings.TrimSuffix(items[0].Compact()[1:], "]")
			if len(list.Items) > 0 && !strings.HasSuffix(strings.TrimSpace(f.text[:at]), ",") {
				put = ", " + put
			}
		} else {
			// The list itself may start at an anchor on the line above.
			first := strings.LastIndexByte(f.text[:max(list.span.start+1, min(list.Items[0].span.start, s.lineEnd(s.lineEnd(list.span.start)+1)))], '-')
			if f.text[list.span.start] == '-' {
				first = list.span.start
			}
			for line := range strings.Lines(a.Items) {
				put += strings.TrimRight("\n"+s.indent(first)+strings.TrimSuffix(line, "\n"), " ")
			}
		}
		text = text[:at] + put + text[at:]
	}
	if text = strings.ReplaceAll(text, "\n", lineEnd); hasMark {
		text = "\ufeff" + text
	}
	return []byte(text), nil
}
