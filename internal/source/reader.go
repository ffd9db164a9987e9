package source

import (
	"fmt"
	"regexp"
	"slices"
)

// Reader reads a map of a suite file strictly. It keeps the first fault, so
// that a caller can read every key and then ask once.
type Reader struct {
	Node *Node
	what string
	err  *error
}

// Read starts on n, which is what ("a case") and may have only the given keys.
func Read(n *Node, what string, keys ...string) Reader {
	return Reader{err: new(error)}.Enter(n, what, keys...)
}

// Enter starts on a map below the one that r reads. Their faults are kept together.
func (r Reader) Enter(n *Node, what string, keys ...string) Reader {
	if n != nil && n.Shape != Map {
		r.Fail(n.Errorf("write it as `key: value` lines", "%s must be a map, not %s", what, n.Shape))
	}
	for _, f := range n.Entries() {
		if !slices.Contains(keys, f.Key.text) {
			r.Fail(f.Key.Errorf(Choose(f.Key.text, keys), "unknown key %q in %s", f.Key.text, what))
		}
	}
	return Reader{Node: n, what: what, err: r.err}
}

// Err is the first fault.
func (r Reader) Err() error { return *r.err }

// Fail records err, unless it is nil or there is an earlier fault.
func (r Reader) Fail(err error) {
	if *r.err == nil {
		*r.err = err
	}
}

// Has reports whether key is written, even with no value.
func (r Reader) Has(key string) bool { return r.Node.Get(key) != nil }

// Key is the node of the key itself, for errors about it.
func (r Reader) Key(key string) *Node { return r.Node.Field(key).Key }

// Require fails if key is not written. The example shows how to write it.
func (r Reader) Require(key, example string) {
	if r.Node != nil && !r.Has(key) {
		r.Fail(r.Node.Errorf(fmt.Sprintf("add `%s: %s`", key, example), "%s needs `%s`", r.what, key))
	}
}

// OneKey returns the one of keys that is written, and fails if that is not exactly one.
func (r Reader) OneKey(keys ...string) string {
	written := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !r.Has(key) })
	switch len(written) {
	case 0:
		r.Fail(r.Node.Errorf(Choose("", keys), "%s does not say what to do", r.what))
		return ""
	case 1:
	default:
		r.Fail(r.Key(written[1]).Errorf("keep one, and move the other into an entry of its own",
			"%s has both `%s` and `%s`", r.what, written[0], written[1]))
	}
	return written[0]
}

// value returns the value of key if it has the shape, and otherwise nil.
func (r Reader) value(key string, shape Shape, example string) *Node {
	switch n := r.Node.Get(key); {
	case n == nil:
	case n.IsNull():
		r.Fail(r.Key(key).Errorf(fmt.Sprintf("write it like `%s: %s`, or remove the key", key, example), "`%s` has no value", key))
	case n.Shape != shape:
		r.Fail(r.Key(key).Errorf(fmt.Sprintf("write it like `%s: %s`", key, example), "`%s` must be %s, not %s", key, shape, n.Shape))
	default:
		return n
	}
	return nil
}

// Text returns the text under key, which may be left out but not empty.
func (r Reader) Text(key string) string {
	n := r.value(key, Scalar, `"some text"`)
	if n != nil && n.Text() == "" {
		r.Fail(n.Errorf("give it a value, or remove the key", "`%s` is empty", key))
	}
	return n.Text()
}

// Choice returns the text under key, which must be one of choices.
func Choice[T ~string](r Reader, key string, choices ...T) T {
	text := r.Text(key)
	if text != "" && !slices.Contains(choices, T(text)) {
		var known []string
		for _, choice := range choices {
			known = append(known, string(choice))
		}
		r.Fail(r.Node.Get(key).Errorf(Choose(text, known), "`%s` cannot be %q", key, text))
	}
	return T(text)
}

// Pattern returns the regular expression under key, or nil.
func (r Reader) Pattern(key string) *regexp.Regexp {
	text := r.Text(key)
	if text == "" {
		return nil
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		r.Fail(r.Node.Get(key).Errorf(`put a backslash before any of \ . + * ? ( ) [ ] { } | ^ $ that is meant literally`,
			"`%s` is not a regular expression: %v", key, err))
	}
	return pattern
}

// List returns the items under key.
func (r Reader) List(key string) []*Node { return r.value(key, List, "[one, two]").Elements() }

// Words returns the items under key, each of which must be text. A single
// word stands for a list of one.
func (r Reader) Words(key string) []*Node {
	if n := r.Node.Get(key); n.Text() != "" {
		return []*Node{n}
	}
	items := r.List(key)
	for _, item := range items {
		if item.Text() == "" {
			r.Fail(item.Errorf("write text there, in quotes if it holds `: ` or brackets", "an item of `%s` is not text", key))
			return nil
		}
	}
	return items
}

// Texts is Words as strings.
func (r Reader) Texts(key string) []string { return (&Node{Items: r.Words(key)}).Texts() }

// Map returns the entries under key.
func (r Reader) Map(key string) []Field { return r.value(key, Map, "{key: value}").Entries() }

// Edits reads a map of paths to values under setKey, then a list of paths under unsetKey.
func (r Reader) Edits(setKey, unsetKey string) []Edit {
	var edits []Edit
	add := func(written, value *Node) {
		path, err := ParsePath(written)
		r.Fail(err)
		if err == nil {
			edits = append(edits, Edit{Path: path, Value: value, Written: written})
		}
	}
	for _, f := range r.Map(setKey) {
		add(f.Key, f.Value)
	}
	for _, written := range r.Words(unsetKey) {
		add(written, nil)
	}
	return edits
}
