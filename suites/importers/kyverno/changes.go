package kyverno

import (
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/suites/importers"
)

// changes is the `has` and `lacks` that a patched resource stands for. A server adds items of its
// own to a Pod's volumes, mounts and tolerations, so those are found by name and not by place.
func changes(before, after *source.Node) (has, lacks *source.Node) {
	set, lacks := importers.Difference(world.Fresh(before), world.Fresh(after))
	if set == nil || !after.Is("", "Pod") {
		return set, lacks
	}
	has = &source.Node{Shape: source.Map}
	for _, f := range set.Fields {
		has.Fields = append(has.Fields, itemized(f.Key.Text(), f.Value)...)
	}
	return has, lacks
}

// identities holds, for each list that the server adds to, the key that tells its items apart.
var identities = map[string]string{"volumes": "name", "volumeMounts": "mountPath", "tolerations": "key"}

// itemized is the assertion of a value at a path, split wherever it holds such a list.
func itemized(path string, value *source.Node) (fields []source.Field) {
	at, err := source.ParsePath(source.FromValue(path))
	grown := false
	value.Walk(func(below source.Path, _ *source.Node) {
		full := slices.Concat(at, below)
		grown = grown || len(full) > 0 && identities[full[len(full)-1].Name()] != ""
	})
	if err != nil || !grown || value.Shape == source.Scalar {
		return []source.Field{{Key: source.FromValue(path), Value: value}}
	}
	for _, f := range value.Entries() {
		fields = append(fields, itemized(at.Key(f.Key.Text()).String(), f.Value)...)
	}
	for i, item := range value.Elements() {
		step := fmt.Sprintf("[%d]", i)
		if key := identities[at[len(at)-1].Name()]; key != "" && item.Get(key) != nil {
			step = fmt.Sprintf("[%s=%s]", key, item.Get(key).Text())
		}
		fields = append(fields, itemized(path+step, item)...)
	}
	return fields
}
