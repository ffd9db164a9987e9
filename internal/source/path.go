package source

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Path leads from a node to a value below it, as in spec.containers[0].image.
type Path []Step

// Step is one move along a path.
type Step struct {
	by    stepKind
	key   string
	index int
	equal string
}

type stepKind int

const (
	byKey   stepKind = iota
	byIndex          // [0]
	byMatch          // [name=app]: the list item whose key has that text
)

// Keys is the path through nested maps.
func Keys(keys ...string) Path { return Path(nil).Key(keys...) }

// Key extends the path through maps.
func (p Path) Key(keys ...string) Path {
	p = slices.Clip(p)
	for _, key := range keys {
		p = append(p, Step{key: key})
	}
	return p
}

// Index extends the path to an item of a list.
func (p Path) Index(i int) Path { return append(slices.Clip(p), Step{by: byIndex, index: i}) }

// Name is the step's key, and empty for a step into a list.
func (s Step) Name() string {
	if s.by != byKey {
		return ""
	}
	return s.key
}

// Names is the path without its indexes, which unrelated edits change.
func (p Path) Names() string {
	return slices.DeleteFunc(slices.Clone(p), func(s Step) bool { return s.by == byIndex }).String()
}

// Compare orders paths so that the items of a list come in the list's order.
func (p Path) Compare(other Path) int {
	return slices.CompareFunc(p, other, func(a, b Step) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.index, b.index))
	})
}

const bareKey = `[^.\[\]"'\s]+`

var (
	isBareKey = regexp.MustCompile(`^` + bareKey + `$`)
	pathStep  = regexp.MustCompile(`^(?:\.(` + bareKey + `)|\.?\[(?:(\d{1,9})|("(?:[^"\\]|\\.)*")|'([^']*)'|(\w+)=([^\]]+))\])`)
)

func (p Path) String() string {
	var b strings.Builder
	for _, s := range p {
		switch {
		case s.by == byIndex:
			fmt.Fprintf(&b, "[%d]", s.index)
		case s.by == byMatch:
			fmt.Fprintf(&b, "[%s=%s]", s.key, s.equal)
		case isBareKey.MatchString(s.key):
			b.WriteString("." + s.key)
		default:
			fmt.Fprintf(&b, "[%q]", s.key)
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

// ParsePath reads the text of n as a path.
func ParsePath(n *Node) (Path, error) {
	const cure = `write it like spec.containers[0].image, spec.containers[name=app].image or metadata.labels["example.com/team"]`
	var path Path
	for rest := "." + strings.TrimPrefix(n.Text(), "."); rest != ""; {
		m := pathStep.FindStringSubmatch(rest)
		if m == nil {
			return nil, n.Errorf(cure, "%s is not a path", n.Compact())
		}
		rest = rest[len(m[0]):]
		switch {
		case m[2] != "":
			index, _ := strconv.Atoi(m[2]) // nine digits at most
			path = path.Index(index)
		case m[3] != "":
			key, err := strconv.Unquote(m[3])
			if err != nil {
				return nil, n.Errorf(cure, "%s is not a path: %s has a bad escape", n.Compact(), m[3])
			}
			path = path.Key(key)
		case m[5] != "":
			path = append(path, Step{by: byMatch, key: m[5], equal: strings.Trim(m[6], `"'`)})
		default:
			path = path.Key(m[1] + m[4])
		}
	}
	return path, splitLabel(n, path)
}

// splitLabel catches a label or annotation whose dots were read as steps.
// Such a path can never exist, so `unset` and `lacks` would be met by anything.
func splitLabel(n *Node, path Path) error {
	for i := 1; i+2 < len(path); i++ {
		if path[i-1].key == "metadata" && (path[i].key == "labels" || path[i].key == "annotations") {
			return n.Errorf(fmt.Sprintf("write %s", path[:i+1].Key(path[i+1:].String())),
				"the dots in %q are read as steps of the path", path[i+1:].String())
		}
	}
	return nil
}

// At returns the value at path, or nil.
func (n *Node) At(path Path) *Node {
	for _, step := range path {
		i := n.find(step)
		switch {
		case i < 0:
			return nil
		case step.by == byKey:
			n = n.Fields[i].Value
		default:
			n = n.Items[i]
		}
	}
	return n
}

// PositionOf is where the entry at path starts: for a map's entry, its key.
func (n *Node) PositionOf(path Path) Position {
	if last := len(path) - 1; last >= 0 && path[last].by == byKey {
		if f := n.At(path[:last]).Field(path[last].key); f.Key != nil && f.Value.Shape != Scalar {
			return f.Key.Position()
		}
	}
	return n.At(path).Position()
}

// find returns the index of the field or item that step leads to, or -1.
func (n *Node) find(step Step) int {
	switch {
	case step.by == byKey:
		return n.index(step.key)
	case step.by == byMatch:
		return slices.IndexFunc(n.Elements(), func(item *Node) bool { return item.Get(step.key).Text() == step.equal })
	case step.index < len(n.Elements()):
		return step.index
	}
	return -1
}
