package source

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Shape says what a node is.
type Shape int

// The shapes of a node.
const (
	Scalar Shape = iota
	Map
	List
)

// Node is a YAML value and the place where it was written. A node never
// changes: an edit returns a new tree that shares the untouched parts.
//
// The methods that only read accept a nil node, which stands for an absent value.
type Node struct {
	Shape  Shape
	Fields []Field
	Items  []*Node

	value   any    // a scalar as JSON has it
	text    string // a scalar as text
	written string // text, before the suite's values were filled in
	plain   bool   // the scalar has no quotes, so its text decides its type

	file *File
	line int
	span span
	flow bool // written in brackets or braces
	// verbatim means that span holds exactly this node, child for child. It
	// is false for aliases, merged maps and anything that kustomize made.
	verbatim bool
	size     int // the number of nodes in the tree, with aliases expanded
}

// Field is one entry of a map.
type Field struct{ Key, Value *Node }

// Position is where the node starts.
func (n *Node) Position() Position {
	if n == nil || n.file == nil {
		return Position{}
	}
	file, line := n.file.place(n.line)
	return Position{File: file.Name, Line: line}
}

// Text is a scalar's text, and empty for null and for anything else.
func (n *Node) Text() string {
	if n.IsNull() {
		return ""
	}
	return n.text
}

// Written is Text before the suite's values were filled in.
func (n *Node) Written() string {
	if n.IsNull() {
		return ""
	}
	return n.written
}

// IsNull reports whether the value is absent or null.
func (n *Node) IsNull() bool { return n == nil || n.Shape == Scalar && n.value == nil }

// Field returns a map's entry for key, and the zero Field if there is none.
func (n *Node) Field(key string) Field {
	if i := n.index(key); i >= 0 {
		return n.Fields[i]
	}
	return Field{}
}

func (n *Node) index(key string) int {
	if n == nil {
		return -1
	}
	return slices.IndexFunc(n.Fields, func(f Field) bool { return f.Key.text == key })
}

// Get follows keys through nested maps.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		n = n.Field(key).Value
	}
	return n
}

// Entries returns a map's fields.
func (n *Node) Entries() []Field {
	if n == nil {
		return nil
	}
	return n.Fields
}

// Elements returns a list's items.
func (n *Node) Elements() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// Texts returns the text of each item of a list.
func (n *Node) Texts() []string {
	var texts []string
	for _, item := range n.Elements() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Strings returns the text of each value of a map, such as labels.
func (n *Node) Strings() map[string]string {
	texts := map[string]string{}
	for _, f := range n.Entries() {
		texts[f.Key.text] = f.Value.Text()
	}
	return texts
}

// Value converts the tree to the Go values of its JSON form.
func (n *Node) Value() any {
	switch {
	case n == nil:
		return nil
	case n.Shape == Map:
		m := make(map[string]any, len(n.Fields))
		for _, f := range n.Fields {
			m[f.Key.text] = f.Value.Value()
		}
		return m
	case n.Shape == List:
		l := make([]any, len(n.Items))
		for i, item := range n.Items {
			l[i] = item.Value()
		}
		return l
	}
	return n.value
}

// Equal reports whether two trees hold the same value.
func (n *Node) Equal(other *Node) bool {
	return n == other || reflect.DeepEqual(n.Value(), other.Value())
}

// MarshalJSON implements json.Marshaler.
func (n *Node) MarshalJSON() ([]byte, error) { return json.Marshal(n.Value()) }

// Decode fills into, a Go type with JSON tags, from the tree.
func (n *Node) Decode(into any) error {
	data, err := n.MarshalJSON()
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// FromValue builds a tree, written nowhere, from the Go values of a JSON document.
func FromValue(v any) *Node {
	switch v := v.(type) {
	case map[string]any:
		n := &Node{Shape: Map}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			n.Fields = append(n.Fields, Field{FromValue(key), FromValue(v[key])})
		}
		return n
	case []any:
		n := &Node{Shape: List}
		for _, item := range v {
			n.Items = append(n.Items, FromValue(item))
		}
		return n
	case int:
		return FromValue(int64(v))
	}
	text := fmt.Sprint(v)
	return &Node{value: v, text: text, written: text}
}

// FromJSON builds a tree, written nowhere, from JSON text. Whole numbers stay whole.
func FromJSON(text []byte) (*Node, error) {
	var v any
	err := utiljson.Unmarshal(text, &v)
	return FromValue(v), err
}

// Walk visits n and everything below it, parents first.
func (n *Node) Walk(visit func(Path, *Node)) { n.walk(nil, visit) }

func (n *Node) walk(at Path, visit func(Path, *Node)) {
	if n == nil {
		return
	}
	visit(at, n)
	for _, f := range n.Fields {
		f.Value.walk(at.Key(f.Key.text), visit)
	}
	for i, item := range n.Items {
		item.walk(at.Index(i), visit)
	}
}
