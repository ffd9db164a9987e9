package source

import (
	"slices"
	"strings"
)

// Ref identifies a Kubernetes object.
type Ref struct{ Group, Kind, Namespace, Name string }

// Ref identifies the object that n is. Namespace is as written, so it may be empty.
func (n *Node) Ref() Ref {
	group, _, grouped := strings.Cut(n.Get("apiVersion").Text(), "/")
	if !grouped {
		group = ""
	}
	metadata := n.Get("metadata")
	return Ref{group, n.Get("kind").Text(), metadata.Get("namespace").Text(), metadata.Get("name").Text()}
}

// Is reports whether n is an object of that group and of one of the kinds.
func (n *Node) Is(group string, kinds ...string) bool {
	ref := n.Ref()
	return ref.Group == group && slices.Contains(kinds, ref.Kind)
}

// Placed is r in the namespace that it goes to, for comparing references.
func (r Ref) Placed() Ref {
	if r.Namespace == "" {
		r.Namespace = "default"
	}
	return r
}

// String is Kind/name, or Kind/namespace/name.
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + "/" + r.Name
	}
	return r.Kind + "/" + r.Namespace + "/" + r.Name
}

// Label names a policy for people: as Kind/name, or by its file if it is no Kubernetes object.
func (n *Node) Label() string {
	if ref := n.Ref(); ref.Kind != "" {
		return ref.String()
	}
	return n.Position().File
}

// Named reports whether text is Kind/name or Kind/namespace/name for r.
func (r Ref) Named(text string) bool {
	kind, name, _ := strings.Cut(text, "/")
	return strings.EqualFold(kind, r.Kind) && (name == r.Name || name == r.Placed().Namespace+"/"+r.Name)
}

// Objects checks that each document is a Kubernetes object, and unpacks lists of them.
func Objects(documents []*Node) ([]*Node, error) {
	var objects []*Node
	for _, n := range documents {
		if strings.HasSuffix(n.Get("kind").Text(), "List") && n.Get("items") != nil && n.Ref().Name == "" {
			items, err := Objects(n.Get("items").Elements())
			if err != nil {
				return nil, err
			}
			objects = append(objects, items...)
			continue
		}
		for _, key := range []string{"apiVersion", "kind"} {
			if n.Get(key).Text() == "" {
				return nil, n.Errorf("give it `apiVersion`, `kind` and `metadata.name`, or take it out of the suite",
					"this is not a Kubernetes object: it has no `%s`", key)
			}
		}
		objects = append(objects, n)
	}
	return objects, nil
}
