package source

import (
	"slices"
	"strings"
	"testing"
)

func TestEdits(t *testing.T) {
	object := parsed(t, `{list: [{name: a, v: 1}], text: x}`)
	for path, want := range map[string]string{
		`list[0].v`:           `{"list":[{"name":"a","v":9}],"text":"x"}`,
		`list[name=a].v`:      `{"list":[{"name":"a","v":9}],"text":"x"}`,
		`list[1]`:             `{"list":[{"name":"a","v":1},9],"text":"x"}`,
		`made[0]["a.b/c"]`:    `{"list":[{"name":"a","v":1}],"made":[{"a.b/c":9}],"text":"x"}`,
		`list[2]`:             "the length of list is 1",
		`list[name=b].v`:      "no item of list has name: b",
		`text.below`:          "text is a single value, not a map",
		`list[0`:              "is not a path",
		`metadata.labels.a.b`: `write metadata.labels["a.b"]`,
	} {
		steps, err := ParsePath(FromValue(path))
		got := object
		if err == nil {
			got, err = object.Set(steps, FromValue(9))
		}
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && got.Compact() != want {
			t.Errorf("%s: want %s, got %s, %v", path, want, got.Compact(), err)
		}
	}
}

func TestScalarsAreReadAsKubectlReadsThem(t *testing.T) {
	got := parsed(t, `[yes, "yes", 010, 1e3, 1.5, 2026-01-02, ~, !!str 1]`).Compact()
	if want := `[true,"yes",8,1000,1.5,"2026-01-02",null,"1"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzPathRoundTrip(f *testing.F) {
	for _, seed := range []string{`a.b[0]`, `a["b.c"]`, `a['b'][name=x]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := ParsePath(FromValue(text))
		if err != nil || slices.ContainsFunc(path, func(s Step) bool { return s.by == byMatch && s.equal == "" }) {
			return
		}
		if again, err := ParsePath(FromValue(path.String())); err != nil || !slices.Equal(again, path) {
			t.Errorf("%q prints as %q, which reads as %q: %v", text, path, again, err)
		}
	})
}
