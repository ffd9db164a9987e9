package importers

import (
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Request is the keys and values, for cases.Row, of the request that turns old
// into object. Without old it is a create, and without object a delete.
func Request(old, object Object) []any {
	switch {
	case old.Node == nil:
		return []any{"create", object.Entry}
	case object.Node == nil:
		return []any{"delete", old.Entry}
	}
	// Offline tests tell the two apart by name; to a server they are one object.
	if name := object.Get("metadata", "name"); name != nil && !name.Equal(old.Get("metadata", "name")) {
		if renamed, err := old.Set(source.Keys("metadata", "name"), name); err == nil {
			old = Inline(renamed)
		}
	}
	set, unset := Difference(old.Node, object.Node)
	return []any{"update", old.Entry, "set", set, "unset", unset}
}

// Difference is the `set` and `unset` that turn one object into another, or
// the `has` and `lacks` that tell them apart. Either is nil if it would be empty.
func Difference(before, after *source.Node) (set, unset *source.Node) {
	var d difference
	d.between(nil, world.Fresh(before), world.Fresh(after))
	if len(d.set) > 0 {
		set = &source.Node{Shape: source.Map, Fields: d.set}
	}
	return set, List(d.unset...)
}

type difference struct {
	set   []source.Field
	unset []*source.Node
}

func (d *difference) between(at source.Path, before, after *source.Node) {
	switch {
	case before.Equal(after):
	case after.IsNull():
		d.unset = append(d.unset, source.FromValue(at.String()))
	case after.Shape == source.Map && before != nil && before.Shape == source.Map:
		for _, f := range after.Fields {
			d.between(at.Key(f.Key.Text()), before.Get(f.Key.Text()), f.Value)
		}
		for _, f := range before.Fields {
			if after.Get(f.Key.Text()) == nil {
				d.between(at.Key(f.Key.Text()), f.Value, nil)
			}
		}
	case after.Shape == source.List && len(before.Elements()) == len(after.Items) && len(after.Items) > 0 && !slices.ContainsFunc(after.Items, (*source.Node).IsNull):
		// Item by item, so that what the server has defaulted in the stored object stays.
		for i, item := range after.Items {
			d.between(at.Index(i), before.Items[i], item)
		}
	default:
		d.set = append(d.set, source.Field{Key: source.FromValue(at.String()), Value: after})
	}
}
