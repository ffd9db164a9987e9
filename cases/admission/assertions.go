package admission

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// assert checks `has` and `lacks` on each admitted object. The detail is empty if they hold.
func (c *admissionCase) assert(rulings []ruling) (detail, diff string) {
	if len(c.assertions) == 0 {
		return "", ""
	}
	for _, r := range rulings {
		object := r.response.object
		if r.overruled || !r.admitted(r.response) {
			return fmt.Sprintf("there is no admitted %s to check, for it was %s", r.object.Ref(), r.story()), ""
		}
		if object == nil {
			return fmt.Sprintf("%s exists already, so the server returned no object to check; give it another name", r.object.Ref()), ""
		}
		want, got := &source.Node{Shape: source.Map}, &source.Node{Shape: source.Map}
		var wrong []string
		for _, a := range c.assertions {
			actual := object.At(a.Path)
			if a.Value == nil && actual == nil || a.Value != nil && contains(actual, a.Value) {
				continue
			}
			wrong = append(wrong, a.Path.String())
			expected, shown := a.Value, relevant(actual, a.Value)
			if object.IsSecret() && source.IsSecretPath(a.Path) {
				expected, shown = conceal(expected, ""), conceal(shown, " (other)")
			}
			addEntry(want, a.Path, expected)
			addEntry(got, a.Path, shown)
		}
		if len(wrong) > 0 {
			return fmt.Sprintf("the admitted %s differs at %s", r.object.Ref(), strings.Join(wrong, ", ")),
				source.DiffValues("expected", "admitted", want, got)
		}
	}
	return "", ""
}

func addEntry(to *source.Node, path source.Path, value *source.Node) {
	if value != nil {
		to.Fields = append(to.Fields, source.Field{Key: source.FromValue(path.String()), Value: value})
	}
}

func conceal(value *source.Node, suffix string) *source.Node {
	if value == nil {
		return nil
	}
	return source.FromValue(source.Redaction + suffix)
}

// contains reports whether whole has all of part: a map may have more keys,
// and a list must have the same length and order.
func contains(whole, part *source.Node) bool {
	switch {
	case whole == nil:
		return part.IsNull()
	case whole.Shape != part.Shape:
		return false
	case part.Shape == source.Map:
		return !slices.ContainsFunc(part.Fields, func(f source.Field) bool { return !contains(whole.Get(f.Key.Text()), f.Value) })
	case part.Shape == source.List:
		return slices.EqualFunc(whole.Items, part.Items, contains)
	}
	return whole.Equal(part)
}

// relevant is actual without the keys that expected does not speak of.
func relevant(actual, expected *source.Node) *source.Node {
	if actual == nil || expected == nil || actual.Shape != expected.Shape || actual.Shape == source.Scalar {
		return actual
	}
	shown := &source.Node{Shape: actual.Shape}
	for _, f := range expected.Fields {
		if value := actual.Get(f.Key.Text()); value != nil {
			shown.Fields = append(shown.Fields, source.Field{Key: f.Key, Value: relevant(value, f.Value)})
		}
	}
	for i, item := range actual.Items {
		shown.Items = append(shown.Items, relevant(item, expected.At(source.Path{}.Index(i))))
	}
	return shown
}
