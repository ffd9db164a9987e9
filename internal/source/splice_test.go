package source

import (
	"math/rand/v2"
	"strings"
	"testing"
)

const sample = `# A comment.
kind: Sample   # and another
flow: {a: 1, list: [x, "y", {z: 'it''s'}], last: null}
block:
  text: >-
    folded
    téxt
  literal: |
    one
    two
  empty:
  list:
  - name: first
    ports: [80, 443]
  -   name: second
      nested:
        - - deep
          - deeper
        - plain words
          over two lines
end: "quoted \" text"
`

func parsed(t testing.TB, text string) *Node {
	t.Helper()
	file, err := NewFile("sample.yaml", "sample.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	documents, err := file.Parse(nil)
	if err != nil || len(documents) != 1 {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return documents[0]
}

func TestEditedTextHoldsTheEditedValue(t *testing.T) {
	before := parsed(t, sample)
	values := []any{"word", "two\nlines", "a: b", "no", "", 7, nil, []any{}, []any{"a", 1}, map[string]any{}, map[string]any{"k": []any{"v"}}}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		after := before
		for range 1 + random.IntN(3) {
			var paths []Path
			after.Walk(func(at Path, _ *Node) { paths = append(paths, at) })
			edit := Edit{Path: paths[1+random.IntN(len(paths)-1)], Value: FromValue(values[random.IntN(len(values))])}
			switch target, choice := after.At(edit.Path), random.IntN(3); {
			case choice == 0:
				edit.Value = nil
			case choice == 1 && target.Shape == Map:
				edit.Path = edit.Path.Key("added")
			case choice == 1 && target.Shape == List:
				edit.Path = edit.Path.Index(len(target.Items))
			}
			var err error
			if after, err = edit.Apply(after); err != nil {
				t.Fatal(err)
			}
		}
		text, ok := editedText(before, after)
		if !ok {
			t.Fatalf("no text for %s", after.Compact())
		}
		if !parsed(t, text).Equal(after) {
			t.Fatalf("want %s, got:\n%s", after.Compact(), text)
		}
	}
	if !before.Equal(parsed(t, sample)) {
		t.Error("an edit changed the original")
	}
}

func TestDiffTouchesOnlyTheEditedLine(t *testing.T) {
	before := parsed(t, sample)
	after, err := before.Set(Keys("kind"), FromValue("Other"))
	if err != nil {
		t.Fatal(err)
	}
	if diff := Diff(before, after); !strings.Contains(diff, " # A comment.\n-kind: Sample   # and another\n+kind: Other   # and another\n flow:") {
		t.Error(diff)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{sample, "a: &x {b: 1}\nc: {<<: *x}\n", "kind: Secret\ndata: {a: b}", "a: ${b}\r\n---\n- !!str 1\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := NewFile("f", "f", []byte(text))
		if err != nil {
			return
		}
		documents, _ := file.Parse(Values{"b": FromValue("c")})
		for _, document := range documents {
			if Diff(document, nil) == "" {
				t.Errorf("deleting %s shows no difference", document.Compact())
			}
		}
	})
}
