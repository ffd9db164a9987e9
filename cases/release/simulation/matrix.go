package simulation

import (
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
)

// mostLegs is GitHub's limit.
const mostLegs = 256

// leg is one combination of a matrix, or the whole of a job that has none.
type leg struct {
	matrix value
	// shown are the values that name its check.
	shown []string
	// computed means that it stands for legs that are not known.
	computed bool
}

// expand returns at least one leg, and whether the matrix is one that GitHub refuses.
func (p *playing) expand() (legs []leg, invalid truth) {
	if p.Job.Matrix == nil {
		return []leg{{}}, no
	}
	unknown := expression.Unknown{Name: strings.ToLower(p.Job.Path) + ".matrix"}
	standIn := []leg{{matrix: unknown, shown: []string{"…"}, computed: true}}
	matrix, err := p.Job.Matrix.Evaluate(p.scope(nil))
	x := expansion{Facts: p.Facts, unknown: unknown, invalid: expression.Known(err != nil)}
	switch matrix := p.Resolve(matrix).(type) {
	case *expression.Object:
		legs = x.combine(matrix)
	case expression.Unknown:
		legs = standIn
	case expression.Open:
		x.invalid = truth{Question: matrix.Question}
	}
	if x.invalid == no && (len(legs) == 0 || len(legs) > mostLegs) {
		x.invalid = yes
	}
	if x.invalid != no {
		return standIn, x.invalid
	}
	if slices.ContainsFunc(legs, func(l leg) bool { return l.computed }) {
		p.simulator.assume(p.Job.Matrix.Node.Position(), "the computed matrix of "+p.Job.String()+" is assumed not to be empty")
	}
	return legs, no
}

type expansion struct {
	*expression.Facts
	unknown expression.Unknown
	invalid truth
}

// list returns the items of one key of the matrix, and false if they are not known.
func (x *expansion) list(v value) ([]value, bool) {
	switch v := x.Resolve(v).(type) {
	case *expression.Array:
		return v.Items, true
	case expression.Unknown:
		return nil, false
	case expression.Open:
		x.invalid = x.invalid.Or(truth{Question: v.Question})
	case expression.Null:
	default:
		x.invalid = yes
	}
	return nil, true
}

func (x *expansion) combine(matrix *expression.Object) []leg {
	var legs []leg
	axes := &expression.Object{}
	for _, key := range matrix.Keys() {
		if key == "include" || key == "exclude" {
			continue
		}
		if len(axes.Keys()) == 0 {
			legs = []leg{{matrix: &expression.Object{}}}
		}
		axes.Set(key, expression.Null{})
		items, known := x.list(matrix.Get(key))
		if !known {
			items = []value{x.unknown.Property(key)}
		}
		if len(items) == 0 && x.invalid == no || len(legs)*len(items) > mostLegs*mostLegs {
			x.invalid = yes
			return nil
		}
		var grown []leg
		for _, l := range legs {
			for _, item := range items {
				grown = append(grown, leg{l.matrix.(*expression.Object).Clone().Set(key, item), slices.Concat(l.shown, x.show(item)), l.computed || !known})
			}
		}
		legs = grown
	}
	excluded, _ := x.list(matrix.Get("exclude"))
	legs = slices.DeleteFunc(legs, func(l leg) bool {
		return slices.ContainsFunc(excluded, func(pattern value) bool { return x.fits(l.matrix, pattern) })
	})
	included, known := x.list(matrix.Get("include"))
	if !known {
		return append(legs, leg{matrix: x.unknown, shown: []string{"…"}, computed: true})
	}
	return x.include(legs, axes, included)
}

// include adds each entry to the combinations whose own values it leaves alone, or else as a leg of its own.
func (x *expansion) include(legs []leg, axes *expression.Object, entries []value) []leg {
	original := len(legs)
	for _, entry := range entries {
		extra, isObject := entry.(*expression.Object)
		merged := false
		for _, l := range legs[:original] {
			values := l.matrix.(*expression.Object)
			if !isObject || slices.ContainsFunc(extra.Keys(), func(key string) bool { return axes.Has(key) && !x.fits(values.Get(key), extra.Get(key)) }) {
				continue
			}
			for _, key := range extra.Keys() {
				values.Set(key, extra.Get(key))
			}
			merged = true
		}
		if !merged {
			legs = append(legs, leg{matrix: entry, shown: x.show(entry), computed: !isObject})
		}
	}
	return legs
}

// fits reports whether v is known to have all that the pattern has.
func (x *expansion) fits(v, pattern value) bool {
	object, isObject := v.(*expression.Object)
	wanted, wantsObject := pattern.(*expression.Object)
	if !isObject || !wantsObject {
		a, knowsA := x.Text(expression.JSON{Of: v})
		b, knowsB := x.Text(expression.JSON{Of: pattern})
		return knowsA && knowsB && (a == b || x.Equal(v, pattern) == yes)
	}
	return !slices.ContainsFunc(wanted.Keys(), func(key string) bool { return !x.fits(object.Get(key), wanted.Get(key)) })
}

func (x *expansion) show(v value) (texts []string) {
	switch v := v.(type) {
	case *expression.Object:
		for _, key := range v.Keys() {
			texts = append(texts, x.show(v.Get(key))...)
		}
	case *expression.Array:
		for _, item := range v.Items {
			texts = append(texts, x.show(item)...)
		}
	default:
		if text := x.Render(v, func(value, bool) string { return "…" }); text != "" {
			texts = []string{text}
		}
	}
	return texts
}
