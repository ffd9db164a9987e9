package source

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"
)

// TestMain seeds the property tests. -rapid.seed tries another seed.
func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

var words = rapid.SampledFrom([]string{"a", "b", "a.b/c", "0", "x y", `"`, "'", "[", "é", "true", "a=b"})

func values(depth int) *rapid.Generator[any] {
	leaf := rapid.OneOf(words.AsAny(), rapid.Int64().AsAny(), rapid.Bool().AsAny())
	if depth == 0 {
		return leaf
	}
	return rapid.OneOf(leaf, rapid.SliceOfN(values(depth-1), 0, 3).AsAny(), rapid.MapOfN(words, values(depth-1), 0, 3).AsAny())
}

func TestAnEditChangesWhatItsPathNamesAndNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree := FromValue(rapid.MapOfN(words, values(3), 1, 3).Draw(t, "tree"))
		before := tree.Compact()
		var paths []Path
		tree.Walk(func(at Path, _ *Node) { paths = append(paths, at) })
		written := rapid.SampledFrom(paths[1:]).Draw(t, "path").String()
		path, err := ParsePath(FromValue(written))
		if err != nil {
			t.Fatal(err)
		}
		value := FromValue(values(1).Draw(t, "value"))
		edited, err := tree.Set(path, value)
		if err != nil || !edited.At(path).Equal(value) {
			t.Fatalf("%s: got %s, %v", written, edited.Compact(), err)
		}
		if undone, _ := edited.Set(path, tree.At(path)); undone.Compact() != before || tree.Compact() != before {
			t.Fatalf("%s: %s became %s", written, before, undone.Compact())
		}
		if unset, err := edited.Unset(path); err != nil || !unset.Equal(tree.Without(path)) || unset.Equal(edited) {
			t.Fatalf("%s: unset gives %s, %v", written, unset.Compact(), err)
		}
	})
}
