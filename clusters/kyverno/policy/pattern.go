package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/mutants/structure"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// The anchors of a key in a pattern.
const (
	conditional = ""
	optional    = "="
	addIfAbsent = "+"
	global      = "<"
	negation    = "X"
)

var anchored = regexp.MustCompile(`^([=+<^X]?)\((.+)\)$`)

// anchorOf splits a key. A key without an anchor is plain.
func anchorOf(key string) (anchor, name string, plain bool) {
	if m := anchored.FindStringSubmatch(key); m != nil {
		return m[1], m[2], false
	}
	return "", key, true
}

// certain is the fields that the objects which a pattern is mostly about cannot lack.
var certain = []string{"spec", "metadata", "template", "jobTemplate", "containers", "name", "image"}

// eachField visits each field of each map in a pattern, and says whether it has company that checks something.
func eachField(policy *source.Node, root source.Path, visit func(at source.Path, key string, value *source.Node, accompanied bool)) {
	policy.At(root).Walk(func(below source.Path, n *source.Node) {
		for _, f := range n.Entries() {
			accompanied := slices.ContainsFunc(n.Fields, func(other source.Field) bool { return other.Key != f.Key && !idle(other) })
			if !idle(f) {
				visit(slices.Concat(root, below).Key(f.Key.Text()), f.Key.Text(), f.Value, accompanied)
			}
		}
	})
}

// idle is true of `name: "*"`, which only says that each item of a list is meant.
func idle(f source.Field) bool {
	_, name, _ := anchorOf(f.Key.Text())
	return name == "name" && (f.Value.Text() == "*" || f.Value.Text() == "?*")
}

// rename gives the field at a path another key.
func rename(s *structure.Changes, operator string, at source.Path, key, context string) {
	s.Add(operator, at, nil, context, "be written "+key)
	change := &s.All[len(s.All)-1]
	change.Description = fmt.Sprintf("%s can be written %s", at, key)
	change.Edits = append(change.Edits, source.Edit{Path: at[:len(at)-1].Key(key), Value: s.Policy.At(at)})
}

func weakenPattern(s *structure.Changes, root source.Path, context string) {
	eachField(s.Policy, root, func(at source.Path, key string, value *source.Node, accompanied bool) {
		anchor, name, plain := anchorOf(key)
		switch {
		case accompanied && !plain && (anchor == conditional || anchor == global):
			s.Add("drop-anchor", at, nil, context, "be dropped")
		case accompanied:
			s.Add("drop-field", at, nil, context, "be dropped")
		}
		switch {
		case slices.Contains(certain, name):
		case plain:
			rename(s, "make-optional", at, optional+"("+key+")", context)
		case anchor == optional:
			rename(s, "make-required", at, name, context)
		}
		if value.Shape == source.Scalar && anchor != negation {
			weakenValue(s, at, value, accompanied, context)
		}
	})
}

var bound = regexp.MustCompile(`^([<>]=?)\s*(\S+)$`)

// weakenValue loosens what a single value must be, or takes one of its alternatives away.
func weakenValue(s *structure.Changes, at source.Path, value *source.Node, accompanied bool, context string) {
	text := value.Text()
	if strings.Contains(text, "{{") { // a `|` in there is JMESPath's
		return
	}
	if _, _, plain := anchorOf(at[len(at)-1].Name()); text != "*" && text != "?*" && (plain || !accompanied) {
		s.Add("any-value", at, "*", context, "have any value")
	}
	for _, separator := range []string{"|", "&"} {
		if parts := strings.Split(text, separator); len(parts) > 1 {
			for i, part := range parts {
				rest := strings.TrimSpace(strings.Join(slices.Concat(parts[:i], parts[i+1:]), separator))
				s.Add("drop-alternative", at, rest, context, "leave out "+strconv.Quote(strings.TrimSpace(part)))
			}
			return
		}
	}
	if m := bound.FindStringSubmatch(text); m != nil {
		moved := map[string]string{">": ">=", ">=": ">", "<": "<=", "<=": "<"}[m[1]] + m[2]
		s.Add("move-bound", at, moved, context, "be "+moved)
	}
}

// weakenPatch works on what a mutate rule merges in, and on the data that a generate rule makes.
func weakenPatch(s *structure.Changes, root source.Path, context string) {
	eachField(s.Policy, root, func(at source.Path, key string, _ *source.Node, accompanied bool) {
		anchor, name, plain := anchorOf(key)
		switch {
		case !accompanied, plain && name == "name": // which is how a merge finds an item
		case !plain && (anchor == conditional || anchor == global) && name != "name":
			s.Add("drop-anchor", at, nil, context, "be dropped")
		case plain || anchor == addIfAbsent:
			s.Add("drop-field", at, nil, context, "be dropped")
		}
		if !plain && anchor == addIfAbsent {
			rename(s, "overwrite", at, name, context)
		}
	})
}
