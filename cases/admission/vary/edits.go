package vary

import "github.com/proof-of-teeth/teeth/internal/source"

// Edits returns the `set` and `unset` that turn one object into another.
func Edits(from, to *source.Node) []source.Edit { return edits(nil, from, to) }

func edits(at source.Path, from, to *source.Node) (all []source.Edit) {
	switch {
	case from == to:
	case to == nil, from == nil, from.Shape != to.Shape, len(to.Items) < len(from.Items), from.Shape == source.Scalar && !from.Equal(to):
		if from == nil && to.Shape == source.Map && len(to.Fields) == 1 { // a longer path reads better than nested maps
			return edits(at.Key(to.Fields[0].Key.Text()), nil, to.Fields[0].Value)
		}
		all = []source.Edit{{Path: at, Value: to}}
	default:
		for _, f := range to.Fields {
			all = append(all, edits(at.Key(f.Key.Text()), from.Get(f.Key.Text()), f.Value)...)
		}
		for _, f := range from.Fields {
			if to.Get(f.Key.Text()) == nil {
				all = append(all, source.Edit{Path: at.Key(f.Key.Text())})
			}
		}
		for i, item := range to.Items {
			all = append(all, edits(at.Index(i), from.At(source.Path{}.Index(i)), item)...)
		}
	}
	return all
}
