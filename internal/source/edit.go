package source

import (
	"errors"
	"fmt"
	"slices"
)

// Edit sets the value at Path, or removes it if Value is nil.
type Edit struct {
	Path  Path
	Value *Node
	// Written is the edit in the suite file, if a person wrote it.
	Written *Node
}

// ErrAbsent means that there is nothing to remove at a path.
var ErrAbsent = errors.New("there is no such field")

// Apply returns n with the edit made.
func (e Edit) Apply(n *Node) (*Node, error) {
	if e.Value == nil {
		return n.Unset(e.Path)
	}
	return n.Set(e.Path, e.Value)
}

// Fault turns an error of Apply into one that points at the edit.
func (e Edit) Fault(err error) error {
	if e.Value == nil {
		return e.Written.Errorf("correct the path, or drop it from `unset`", "cannot unset %s: %v", e.Path, err)
	}
	return e.Written.Errorf("correct the path; an index one past the end of a list appends", "cannot set %s: %v", e.Path, err)
}

// Apply returns n with the edits made in order.
func (n *Node) Apply(edits []Edit) (*Node, error) {
	for _, e := range edits {
		edited, err := e.Apply(n)
		if err != nil && e.Written != nil {
			return nil, e.Fault(err)
		}
		if err != nil {
			return nil, fmt.Errorf("editing %s: %w", e.Path, err)
		}
		n = edited
	}
	return n, nil
}

// Set returns n with value at path. Missing parents are made.
func (n *Node) Set(path Path, value *Node) (*Node, error) { return n.set(path, 0, value) }

func (n *Node) set(path Path, depth int, value *Node) (*Node, error) {
	if depth == len(path) {
		return value, nil
	}
	step, shape := path[depth], List
	if step.by == byKey {
		shape = Map
	}
	if n.IsNull() {
		n = &Node{Shape: shape}
	}
	if n.Shape != shape {
		return nil, fmt.Errorf("%s is %s, not %s", describe(path[:depth]), n.Shape, shape)
	}
	i := n.find(step)
	switch {
	case i < 0 && step.by == byMatch:
		return nil, fmt.Errorf("no item of %s has %s: %s", describe(path[:depth]), step.key, step.equal)
	case i < 0 && step.by == byIndex && step.index > len(n.Items):
		return nil, fmt.Errorf("the length of %s is %d", describe(path[:depth]), len(n.Items))
	}
	child, err := n.At(Path{step}).set(path, depth+1, value)
	if err != nil {
		return nil, err
	}
	edited := n.copy()
	switch {
	case shape == Map && i < 0:
		edited.Fields = append(edited.Fields, Field{FromValue(step.key), child})
	case shape == Map:
		edited.Fields[i].Value = child
	case i < 0:
		edited.Items = append(edited.Items, child)
	default:
		edited.Items[i] = child
	}
	return edited, nil
}

// Unset returns n without the value at path, or ErrAbsent.
func (n *Node) Unset(path Path) (*Node, error) {
	last := len(path) - 1
	parent := n.At(path[:last])
	i := parent.find(path[last])
	if i < 0 {
		return nil, ErrAbsent
	}
	edited := parent.copy()
	if parent.Shape == Map {
		edited.Fields = slices.Delete(edited.Fields, i, i+1)
	} else {
		edited.Items = slices.Delete(edited.Items, i, i+1)
	}
	return n.Set(path[:last], edited)
}

// Without returns n without whichever of the paths it has.
func (n *Node) Without(paths ...Path) *Node {
	for _, path := range paths {
		if edited, err := n.Unset(path); err == nil {
			n = edited
		}
	}
	return n
}

func (n *Node) copy() *Node {
	c := *n
	c.Fields, c.Items = slices.Clone(n.Fields), slices.Clone(n.Items)
	return &c
}

func describe(path Path) string {
	if len(path) == 0 {
		return "the object"
	}
	return path.String()
}

func (s Shape) String() string { return [...]string{"a single value", "a map", "a list"}[s] }
