package source

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Diff shows how after, an edited copy of before, differs from it; a nil after
// is a deletion. The diff is against the author's own text wherever that
// mirrors the edited part, and otherwise against the object as it is sent.
func Diff(before, after *Node) string {
	if part, edited := narrow(before, after); !before.IsSecret() {
		if text, ok := editedText(part, edited); ok {
			return unified(part.file.Name, part.file.Name, part.file.Redacted(), unmask(text))
		}
	}
	name, text := before.Position().File+" (as built)", ""
	if after != nil {
		text = after.Redacted().YAML()
	}
	return unified(name, name, before.Redacted().YAML(), text)
}

// DiffFiles shows how one file differs from another.
func DiffFiles(before, after *File) string {
	return unified(before.Name, after.Name, before.Redacted(), after.Redacted())
}

// DiffValues shows how two values differ, under the given labels.
func DiffValues(wantLabel, gotLabel string, want, got *Node) string {
	return udiff.Unified(wantLabel, gotLabel, want.YAML(), got.YAML())
}

func unified(from, to, before, after string) string {
	ended := func(text string) string {
		if text == "" || strings.HasSuffix(text, "\n") {
			return text
		}
		return text + "\n"
	}
	return udiff.Unified("a/"+from, "b/"+to, ended(before), ended(after))
}

func editedText(before, after *Node) (string, bool) {
	s := splicer{file: before.file}
	switch {
	case before.file == nil, !s.mirrors(before):
		return "", false
	case after == nil:
		s.splices = []splice{{span: span{s.lineStart(before.span.start), min(s.lineEnd(before.span.end)+1, len(s.file.text))}}}
	default:
		s.change(before, after, false)
	}
	if s.failed {
		return "", false
	}
	return s.result(), true
}

// narrow descends through what kustomize assembled to the one part that was edited.
func narrow(before, after *Node) (*Node, *Node) {
	if after == nil || before.span != (span{}) || before.Shape != after.Shape {
		return before, after
	}
	was, is := entries(before), entries(after)
	var changed []int
	for i := range min(len(was), len(is)) {
		if was[i] != is[i] {
			changed = append(changed, i)
		}
	}
	if len(was) != len(is) || len(changed) != 1 || was[changed[0]].Key != is[changed[0]].Key {
		return before, after
	}
	return narrow(was[changed[0]].Value, is[changed[0]].Value)
}
